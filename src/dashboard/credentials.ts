/** A dead letter is stored whole, so that it can be sent again. The page hides what its name marks as a credential. */
import { REDACTED } from '../recorder/redaction.js';

const CREDENTIAL =
  /(?<!idempotency|dedup)[-_]key$|^(api)?key$|^sig$|token|secret|passw|signature|credential|session|jwt|auth(?!or$)/i;

/** `secret` has more names, in lower case. */
export function shownHeaders(
  headers: Record<string, string>,
  secret: ReadonlySet<string>,
): Record<string, string> {
  const isSecret = (name: string): boolean => secret.has(name.toLowerCase()) || CREDENTIAL.test(name);
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, isSecret(name) ? REDACTED : value]),
  );
}

/** Takes a path with its query. */
export function shownTarget(target: string): string {
  return target.replace(/(?<=[?&])([^?&=]+)=[^&]*/g, (pair, name: string) =>
    CREDENTIAL.test(name) ? `${name}=${REDACTED}` : pair,
  );
}
