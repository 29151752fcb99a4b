import { METHODS } from '../fission/objects.js';
import type { Entry } from './model.js';
import { reaches } from './shards.js';
import { laterTextOf } from './template.js';
import { nodeAt, nodesAlong, type TrieNode } from './trie.js';

/** The hosts for which some entries serve each method. */
class Offers {
  readonly #hostsByMethod = new Map<string, Set<string>>();

  add({ host, methods }: Entry): void {
    for (const method of methods === 'any' ? METHODS : methods)
      this.#hostsByMethod.set(method, (this.#hostsByMethod.get(method) ?? new Set<string>()).add(host));
  }

  exceed({ host, methods }: Entry): boolean {
    if (methods === 'any') return false;
    return [...this.#hostsByMethod].some(
      ([method, hosts]) =>
        !methods.some((own) => own === method) && (!host || hosts.has('') || hosts.has(host)),
    );
  }
}

/** Entries for exactly a node's prefix, those that reach from it into longer paths, and those of longer prefixes. */
type Place = Record<'at' | 'from' | 'below', Offers>;

function newPlace(): Place {
  return { at: new Offers(), from: new Offers(), below: new Offers() };
}

/**
 * The entries that may share a request with a later one which serves a method that they lack. It goes by hosts
 * and literal text alone, so it may name too many, never too few. The time is linear in the entries.
 */
export function yieldingEntries(entries: readonly Entry[]): Set<Entry> {
  const root: TrieNode<Place> = { prefix: '', value: newPlace() };
  const placed = entries.map(
    (entry) => [entry, nodeAt(root, entry.pattern.literalPrefix, newPlace)] as const,
  );
  const yielding = new Set<Entry>();
  for (const [entry, { prefix, value: own }] of placed.reverse()) {
    const above = [...nodesAlong(root, prefix)].slice(0, -1).map(({ value }) => value);
    const rivals = [...above.map(({ from }) => from), own.from];
    if (reaches(entry)) rivals.push(own.below);
    if (laterTextOf(entry.pattern.text).length === 0) rivals.push(own.at);
    if (rivals.some((offers) => offers.exceed(entry))) yielding.add(entry);

    (reaches(entry) ? own.from : own.at).add(entry);
    for (const { below } of above) below.add(entry);
  }
  return yielding;
}
