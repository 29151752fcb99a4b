import type { KeySets } from './key-sets.js';
import { ALL_KINDS, type KindId, type ObjectOf } from './kinds.js';
import type { FunctionEndpoints, Key, Problem } from './objects.js';

type ChangesByKind = { [Id in KindId]: Map<Key, ObjectOf<Id> | undefined> };

/** What differs since the last batch, with a map for each kind of object. `undefined` stands for a deletion. */
export interface Changes extends ChangesByKind {
  /** By function, with `:version` for a version's. Only Kubernetes has any. */
  endpoints: Map<Key, FunctionEndpoints | undefined>;
  /** Objects and files that could not be read, by file or object. An empty list withdraws the earlier ones. */
  problems: Map<string, Problem[]>;
  /** All of them, if any has changed. */
  keySets?: KeySets;
}

export function noChanges(): Changes {
  const byKind = Object.fromEntries(ALL_KINDS.map(({ id }) => [id, new Map()])) as ChangesByKind;
  return { ...byKind, endpoints: new Map(), problems: new Map() };
}

/** Where Fission's objects come from. */
export interface Source {
  /** Resolves once `onChanges` has had the first complete read, as one batch. Later batches follow until `stop`. */
  start(onChanges: (changes: Changes) => void): Promise<void>;
  stop(): Promise<void>;
  /** Whether `endpoints` can be trusted to list pods. Settled by the time of the first batch. */
  readonly listsEndpoints: boolean;
}
