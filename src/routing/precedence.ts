import type { Trigger } from '../fission/objects.js';
import type { Entry } from './model.js';

export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Oldest first, then by namespace and name. */
export function compareAge(a: Trigger, b: Trigger): number {
  return (
    compareText(a.createdAt, b.createdAt) ||
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name)
  );
}

function tierOf({ host, pattern, target }: Entry): number {
  if (target.kind === 'router') return target.route === 'home' ? 5 : 0;
  return (host === '' ? 3 : 1) + (pattern.kind === 'exact' ? 0 : 1);
}

function subtreeLength({ pattern }: Entry): number {
  return pattern.kind === 'subtree' ? Buffer.byteLength(pattern.text) : 0;
}

/** The order in which one listener's entries are tried. */
export function comparePrecedence(a: Entry, b: Entry): number {
  return (
    tierOf(a) - tierOf(b) ||
    subtreeLength(b) - subtreeLength(a) ||
    (a.target.kind === 'trigger' && b.target.kind === 'trigger'
      ? compareAge(a.target.trigger, b.target.trigger)
      : compareText(a.pattern.text, b.pattern.text))
  );
}
