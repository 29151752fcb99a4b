import type { RequestRecord } from './record.js';

export const REDACTED = '[redacted]';

export const CREDENTIAL_HEADERS = [
  ...['authorization', 'proxy-authorization', 'cookie', 'set-cookie', 'x-fission-auth-signature'],
  ...['x-api-key', 'x-auth-token', 'x-csrf-token', 'x-xsrf-token', 'x-amz-security-token'],
];

/** `secret` holds names in lower case. */
export function redact(record: RequestRecord, secret: ReadonlySet<string>): RequestRecord {
  const headers = Object.entries(record.headers).map(
    ([name, value]) => [name, secret.has(name.toLowerCase()) ? REDACTED : value] as const,
  );
  return { ...record, headers: Object.fromEntries(headers) };
}
