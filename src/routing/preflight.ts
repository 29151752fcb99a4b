import type { Method } from '../fission/objects.js';
import { shapeOf } from './entries.js';
import type { Entry } from './model.js';

interface Alternative {
  method: Method;
  entry: Entry;
}

/**
 * Of the entries with CORS that share a kind, host and path, the first gets every preflight. This gives, for
 * each such first, the later ones that answer in its place, by a method asked for that only they serve.
 */
export function preflightAlternatives(entries: readonly Entry[]): Map<Entry, Alternative[]> {
  const groups = new Map<string, { first: Entry; answered: Set<Method>; later: Alternative[] }>();
  for (const entry of entries) {
    const { target } = entry;
    if (target.kind !== 'trigger' || !target.cors) continue;
    const { methods } = target.trigger;
    const group = groups.get(shapeOf(entry)) ?? { first: entry, answered: new Set(methods), later: [] };
    groups.set(shapeOf(entry), group);
    for (const method of methods) {
      if (!group.answered.has(method)) group.later.push({ method, entry });
      group.answered.add(method);
    }
  }
  return new Map([...groups.values()].map(({ first, later }) => [first, later]));
}
