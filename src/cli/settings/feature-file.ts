/** Fission's feature file: YAML, in base64. */
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';
import { withLowerCaseKeys } from '../../auth/lower-case-keys.js';
import { messageOf, UserError } from '../../errors.js';
import type { Environment } from './environment.js';

const DEFAULT_FILE = '/etc/config/config.yaml';

export interface AuthFeature {
  loginPath: string;
  issuer: string;
  lifetimeSeconds: number;
}

const FEATURES = withLowerCaseKeys({
  auth: withLowerCaseKeys({
    enabled: z.boolean('auth.enabled must be true or false').nullish(),
    authuripath: z
      .string('auth.authUriPath must be text')
      .regex(/^(\/[\w.~/-]*)?$/, 'auth.authUriPath must be a plain path, such as /auth/login')
      .nullish(),
    jwtexpirytime: z.int('auth.jwtExpiryTime must be a whole number of seconds').nonnegative().nullish(),
    jwtissuer: z.string('auth.jwtIssuer must be text').nullish(),
  }).optional(),
});

function parseFeatures(text: string): z.infer<typeof FEATURES> {
  const encoded = text.replace(/\s/g, '');
  if (!z.base64().safeParse(encoded).success) throw new Error('it must be YAML encoded in base64');
  // Go reads YAML 1.1, in which `yes` is true.
  const yaml: unknown = parse(Buffer.from(encoded, 'base64').toString(), {
    version: '1.1',
    prettyErrors: false,
  });
  const { data, error } = FEATURES.safeParse(yaml);
  if (error) throw new Error(error.issues.map(({ message }) => message).join('; '));
  return data;
}

/** Undefined while authentication is off. Only the default file may be absent. */
export function readAuthFeature(env: Environment): AuthFeature | undefined {
  const named = env.text('FISSION_ENVOY_FEATURE_FILE');
  const file = named ?? DEFAULT_FILE;
  try {
    const { auth } = parseFeatures(readFileSync(file, 'utf8'));
    if (!auth?.enabled) return undefined;
    return {
      loginPath: auth.authuripath || '/auth/login',
      issuer: auth.jwtissuer || 'fission',
      lifetimeSeconds: auth.jwtexpirytime || 120,
    };
  } catch (error) {
    if (!named && (error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new UserError(`The feature file ${file} cannot be read: ${messageOf(error)}.`);
  }
}
