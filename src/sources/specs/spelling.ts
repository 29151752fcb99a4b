import type { Kind } from './kinds.js';

const COMMON_KEYS = {
  '': 'apiVersion kind metadata spec status',
  metadata: 'annotations creationTimestamp generateName generation labels name namespace resourceVersion uid',
};

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether `slips` insertions, deletions, replacements or swaps can turn one word into the other. */
function isWithin(a: string, b: string, slips: number): boolean {
  if (a === b) return true;
  if (slips === 0 || Math.abs(a.length - b.length) > slips) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const restIsWithin = (fromA: number, fromB: number): boolean =>
    isWithin(a.slice(at + fromA), b.slice(at + fromB), slips - 1);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at];
  return restIsWithin(1, 0) || restIsWithin(0, 1) || restIsWithin(1, 1) || (swapped && restIsWithin(2, 2));
}

/** The known word that `word` was probably meant to be. */
export function likelyMeaning(word: string, known: string[]): string | undefined {
  if (known.includes(word)) return undefined;
  const plain = word.normalize('NFKC').trim().toLowerCase();
  const closeTo = (slips: number): string | undefined =>
    known.find((other) => isWithin(plain, other.toLowerCase(), slips));
  return closeTo(0) ?? closeTo(1) ?? (word.length > 6 ? closeTo(2) : undefined);
}

/** Keys that resemble no known one pass in silence: a newer Fission may know them. */
export function misspeltKeys(object: unknown, kind: Kind): { path: string[]; meant: string }[] {
  return Object.entries({ ...COMMON_KEYS, ...kind.keys }).flatMap(([place, words]) => {
    const path = place ? place.split('.') : [];
    const mapping = path.reduce((value, key) => (isMapping(value) ? value[key] : undefined), object);
    const known = words.split(' ');
    return Object.keys(isMapping(mapping) ? mapping : {}).flatMap((key) => {
      const meant = likelyMeaning(key, known);
      return meant === undefined ? [] : [{ path: [...path, key], meant }];
    });
  });
}
