import type { Method } from '../fission/objects.js';
import type { Entry } from './model.js';

/**
 * The later entries that answer a preflight in place of `entries[index]`, by the method it asks for: those
 * with CORS, of the same kind, host and path, that serve a method which this one lacks.
 */
export function preflightAlternatives(
  entries: readonly Entry[],
  index: number,
): { method: Method; entry: Entry }[] {
  const first = entries[index];
  if (first?.target.kind !== 'trigger' || !first.target.cors) return [];
  const answered = new Set(first.target.trigger.methods);
  const alternatives: { method: Method; entry: Entry }[] = [];
  for (const entry of entries.slice(index + 1)) {
    const { host, pattern, target } = entry;
    if (target.kind !== 'trigger' || !target.cors) continue;
    if (host !== first.host || pattern.kind !== first.pattern.kind || pattern.text !== first.pattern.text)
      continue;
    for (const method of target.trigger.methods) {
      if (!answered.has(method)) alternatives.push({ method, entry });
      answered.add(method);
    }
  }
  return alternatives;
}
