import type { Resources } from './workload.js';

const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

export function amountOf(quantity: unknown): number {
  const [, digits = '', suffix = ''] = /^(.*?)([a-zA-Z]*)$/.exec(String(quantity)) ?? [];
  const scale = BINARY.includes(suffix)
    ? 1024 ** (BINARY.indexOf(suffix) + 1)
    : 1000 ** (DECIMAL.indexOf(suffix) - DECIMAL.indexOf(''));
  return Number((Number(digits) * scale).toPrecision(12));
}

function amounts(quantities: Resources['limits']): Record<string, string> {
  return Object.fromEntries(
    Object.entries(quantities ?? {}).map(([name, text]) => [name, String(amountOf(text))]),
  );
}

/** A form for comparing, since the API server stores a chart's `0.5` as `500m` and `1024Mi` as `1Gi`. */
export function comparable(resources: Resources | null | undefined): Resources {
  return { ...resources, requests: amounts(resources?.requests), limits: amounts(resources?.limits) };
}
