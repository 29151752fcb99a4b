import type { LoginSettings } from '../auth/login.js';
import type { SignatureSettings, UnverifiedLimits } from '../auth/signatures.js';
import type { DataPlaneSettings } from '../envoy/settings.js';
import type { KeySources } from '../fission/key-sets.js';
import { deriveKey } from '../fission/signing.js';
import { UserError } from '../lib/errors.js';
import type { Environment } from './environment.js';
import { readAuthFeature, type AuthFeature } from './feature-file.js';
import { readMemoryBudget } from './memory.js';

/** An upload may wait twice this long for memory, which must be within Envoy's ext_proc message timeout. */
const LONGEST_UPLOAD_MS = 60_000;

export function readLoginSettings(env: Environment): (LoginSettings & AuthFeature) | undefined {
  const feature = env.once(readAuthFeature);
  if (!feature) return undefined;
  const signingKey = env.text('JWT_SIGNING_KEY');
  if (!signingKey) {
    throw new UserError('The feature file turns authentication on, but JWT_SIGNING_KEY is not set.');
  }
  return { ...feature, signingKey, username: env.text('AUTH_USERNAME'), password: env.text('AUTH_PASSWORD') };
}

export function readSignatureSettings(env: Environment): SignatureSettings | undefined {
  const [secret, old] = [
    env.text('FISSION_INTERNAL_AUTH_SECRET'),
    env.text('FISSION_INTERNAL_AUTH_SECRET_OLD'),
  ];
  if (env.isEmpty('FISSION_INTERNAL_AUTH_SECRET')) {
    env.warnings.add(
      'FISSION_INTERNAL_AUTH_SECRET is set but empty, so THE INTERNAL LISTENER IS OPEN: whoever can reach its ' +
        'port can call any function without a signature. Give it a value, or unset it if that is intended.',
    );
  }
  if (!secret) return undefined;
  const mostBytes = readMemoryBudget(env).signedBodyBytes;
  return { secrets: old ? [secret, old] : [secret], mostBytes, ...readUnverifiedLimits(env) };
}

export function readUnverifiedLimits(env: Environment): UnverifiedLimits {
  const uploadTimeoutMs = env.milliseconds('FISSION_ENVOY_UNVERIFIED_TIMEOUT', 30_000);
  if (uploadTimeoutMs > LONGEST_UPLOAD_MS) {
    throw new UserError(`FISSION_ENVOY_UNVERIFIED_TIMEOUT must be ${LONGEST_UPLOAD_MS / 1000}s or less.`);
  }
  return { unverifiedBytes: readMemoryBudget(env).unverifiedBytes, uploadTimeoutMs };
}

export function readKeySources(env: Environment): KeySources | undefined {
  const folder = env.text('FISSION_ENVOY_KEYS_DIR');
  return folder === undefined ? undefined : { folder };
}

/** What Envoy's configuration needs of the login and signature settings. */
export function readAccessSettings(
  env: Environment,
): Pick<DataPlaneSettings, 'jwtSigningKey' | 'loginPath' | 'signatures'> {
  const [login, signing] = [readLoginSettings(env), readSignatureSettings(env)];
  return {
    jwtSigningKey: login?.signingKey,
    loginPath: login?.loginPath,
    signatures: signing && {
      derivedKeys: signing.secrets.map((secret) => deriveKey(secret, 'router-internal').toString('hex')),
      bodyTimeoutMs: signing.uploadTimeoutMs,
    },
  };
}
