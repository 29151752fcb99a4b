/** Why a trigger's policies refuse a request, as the metrics and the status page name it. */
export const REFUSALS = [
  'invalid',
  'lookalike',
  'require-tls',
  'allow-from',
  'auth',
  'require-claims',
  'api-keys',
  'webhook',
  'rate-limit',
  'max-body',
] as const;

export type PolicyRefusal = (typeof REFUSALS)[number];
