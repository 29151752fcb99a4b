/** An HTTPTrigger's policies, from its annotations. A fault does not stop the parser: the trigger must keep its path. */
import { DOMAIN, mistypedAnnotations, POLICY_NAMES } from './annotations.js';
import type { Policies } from './objects.js';
import { NO_POLICY, POLICIES, type PolicyName, type PolicyValue } from './policies.js';

class Fault extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

function parseAll(written: Record<string, string>): Policies {
  const read = <Name extends PolicyName>(name: Name): PolicyValue<Name> | undefined => {
    const [text, policy] = [written[name], POLICIES[name]];
    if (text === undefined) return undefined;
    const value = policy.parse(text) as PolicyValue<Name>;
    if (value !== undefined) return value;
    const message = `${DOMAIN}/${name} cannot be ${JSON.stringify(text.slice(0, 200))}`;
    throw new Fault(message, `Write ${policy.form}.`);
  };
  const needs = (name: PolicyName, other: PolicyName): void => {
    if (written[other] !== undefined) return;
    const message = `${DOMAIN}/${name} needs ${DOMAIN}/${other}`;
    throw new Fault(message, `Add ${other}, or set ${name} to "${NO_POLICY}".`);
  };
  const [claims, rate, by] = [read('require-claims'), read('rate-limit'), read('rate-limit-by')];
  if (claims) needs('require-claims', 'auth');
  if (by) needs('rate-limit-by', 'rate-limit');
  if (by?.source === 'claim') needs('rate-limit-by', 'auth');
  if (by?.source === 'api-key') needs('rate-limit-by', 'api-keys');
  return {
    written,
    auth: read('auth'),
    claims,
    allowFrom: read('allow-from'),
    apiKeys: read('api-keys'),
    webhook: read('webhook'),
    rateLimit: rate && { ...rate, by },
    maxBodyBytes: read('max-body'),
    requiresTls: read('require-tls'),
    compress: read('compress'),
    preview: read('preview'),
    keepResultMs: read('keep-result'),
  };
}

/** YAML reads `true` and `4096` as other than text, and nothing at all as null. */
const textOf = (value: unknown): string =>
  typeof value === 'string' ? value.trim() : JSON.stringify(value ?? undefined) || '';

/** Undefined for a trigger that has none. */
export function parsePolicies(annotations: Record<string, unknown> | undefined): Policies | undefined {
  if (!annotations) return undefined;
  const texts = POLICY_NAMES.filter((name) => `${DOMAIN}/${name}` in annotations)
    .map((name) => [name, textOf(annotations[`${DOMAIN}/${name}`])] as const)
    .filter(([name, text]) => text !== NO_POLICY && POLICIES[name].parse(text) !== false);
  const written = Object.fromEntries(texts);
  const [mistyped] = mistypedAnnotations('HTTPTrigger', annotations);
  if (mistyped) {
    const message = `the annotation ${JSON.stringify(mistyped.annotation)} is unknown`;
    return { written, fault: { message, remedy: mistyped.remedy } };
  }
  try {
    return texts.length > 0 ? parseAll(written) : undefined;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { written, fault: { message: error.message, remedy: error.remedy } };
  }
}

/** The policies that can refuse a request. */
export function guardsOf(policies: Policies | undefined): string[] {
  if (policies?.fault) return ['an invalid policy, which closes it'];
  return POLICY_NAMES.filter((name) => policies?.written[name] && POLICIES[name].role !== 'option');
}
