import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { SignJWT } from 'jose';
import { deriveKey, signedHeaders } from '../../src/fission/signing.js';
import { SECRET } from './executor.js';

export const SIGNING_KEY = 'a signing key, with "quotes" and 100%';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'features-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
let files = 0;

/** The settings that turn JWT on, with a feature file of this YAML. */
export function jwtEnv(yaml = 'auth: { enabled: true }', encoding = 'base64') {
  const file = path.join(folder, `config-${files++}.yaml`);
  fs.writeFileSync(file, Buffer.from(yaml).toString(encoding));
  return {
    FISSION_ENVOY_FEATURE_FILE: file,
    JWT_SIGNING_KEY: SIGNING_KEY,
    AUTH_USERNAME: 'admin',
    AUTH_PASSWORD: 'open sesame',
  };
}

export async function bearer(claims = {}, { alg = 'HS256', key = SIGNING_KEY } = {}) {
  return `Bearer ${await new SignJWT(claims).setProtectedHeader({ alg }).sign(Buffer.from(key))}`;
}

/** The headers that sign a call to the internal listener. */
export function signed(target, { method = 'GET', body = '', secret = SECRET, nowMs = Date.now() } = {}) {
  return signedHeaders(deriveKey(secret, 'router-internal'), { method, target, body }, nowMs);
}
