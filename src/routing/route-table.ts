import { isDeepStrictEqual } from 'node:util';
import { keySetFault, type KeySets } from '../fission/key-sets.js';
import type { FissionFunction, Key, Recorder, Trigger } from '../fission/objects.js';
import { MultiMap } from '../lib/multi-map.js';
import { CatchAlls } from './catch-alls.js';
import {
  functionEntries,
  functionKeysOf,
  routerEntries,
  rulesOf,
  shapeOf,
  triggerEntries,
  type Rules,
  type TriggerEntries,
} from './entries.js';
import { GuardedPaths, isWide } from './guarded-paths.js';
import { callersOf, roomFor } from './limit-shares.js';
import type { Entry, ListenerName, TableChanges, Verdict } from './model.js';
import { compareAge, comparePrecedence } from './precedence.js';
import { namedBy, Recorders } from './recorders.js';
import { Rejection } from './rejection.js';
import { Shards } from './shards.js';
import { admitted, refused, sameVerdict } from './verdicts.js';
import { Versions, type VersionChanges } from './versions.js';

/** `undefined` stands for a deletion. */
export interface ObjectChanges extends VersionChanges {
  triggers: ReadonlyMap<Key, Trigger | undefined>;
  functions: ReadonlyMap<Key, FissionFunction | undefined>;
  recorders?: ReadonlyMap<Key, Recorder | undefined>;
  keySets?: KeySets;
}

export interface TableOptions {
  loginPath?: string;
  catchAllLimit?: number;
  /** The names of the OpenID providers. */
  providers?: string[];
  /** Closes the triggers that have `allow-from`. */
  isAddressHidden?: boolean;
  /** Without a trusted proxy, a trigger that has both `allow-from` and an Ingress is closed. */
  trustsProxies?: boolean;
}

interface Row extends TriggerEntries {
  trigger: Trigger;
  /** What the trigger's spec means by itself. A rejection here stays until the spec is edited. */
  rules: Rules | Rejection;
  verdict: Verdict | undefined;
}

function isRecorded({ target }: Entry): boolean {
  return 'recorded' in target;
}

/** Both listeners' routes and each trigger's verdict. A change rebuilds only the entries that it affects. */
export class RouteTable {
  readonly recorders = new Recorders();
  readonly versions = new Versions((key) => this.#functions.get(key));
  /** Grows whenever an entry changes. */
  revision = 0;
  readonly #shards = { public: new Shards('public'), internal: new Shards('internal') };
  readonly #functions = new Map<Key, FissionFunction>();
  readonly #functionEntries = new Map<Key, Entry[]>();
  readonly #rows = new Map<Key, Row>();
  readonly #rowsByFunction = new MultiMap<Row>();
  readonly #guarded = new GuardedPaths();
  readonly #rowsByShape = new MultiMap<Row>();
  /**
   * The rows whose verdict may have changed, by themselves or by shape. An entry's shape is its kind, host and
   * path, and triggers of one shape can conflict.
   */
  readonly #staleRows = new Set<Row>();
  readonly #staleShapes = new Set<string>();

  readonly #catchAlls: CatchAlls<Row>;
  readonly #options: TableOptions;
  #keySets: KeySets = new Map();

  constructor(options: TableOptions) {
    this.#catchAlls = new CatchAlls(options.catchAllLimit ?? Infinity);
    this.#options = options;
    for (const entry of routerEntries(options.loginPath)) this.#shards.public.add(entry);
  }

  /** How many triggers and functions there are. */
  get size(): number {
    return this.#rows.size + this.#functions.size;
  }

  /** The first call returns every shard and both directories. */
  apply(changes: ObjectChanges): TableChanges {
    const { triggers, functions, recorders } = changes;
    const verdicts: TableChanges['verdicts'] = new Map();
    const unbuilt = new Set<Row>();
    const changed = [...(recorders ?? [])].flatMap(([key, recorder]) => this.recorders.set(key, recorder));
    for (const recorder of changed) this.#reselect(recorder, unbuilt);
    if (changes.keySets) this.#setKeySets(changes.keySets, unbuilt);
    const served = new Map(functions);
    const touched = new Set(this.versions.apply(changes));
    for (const key of touched) for (const row of this.#rowsByFunction.get(key)) unbuilt.add(row);
    for (const [key, fn] of functions) {
      if (this.#functions.get(key) === fn) continue;
      this.#setFunction(key, fn, unbuilt);
      touched.add(key);
    }
    for (const key of touched) {
      this.versions.renew(key, served);
      this.#renewFunctionEntries(key);
    }
    for (const [key, trigger] of triggers) {
      const old = this.#rows.get(key);
      if (old?.trigger === trigger) continue;
      if (old) {
        this.#deleteRow(old);
        unbuilt.delete(old);
      }
      if (trigger) unbuilt.add(this.#addRow(trigger, old));
      else verdicts.set(key, undefined);
    }
    for (const key of this.#guarded.takeChanged())
      for (const row of this.#rowsByFunction.get(key)) if (isWide(row.trigger)) unbuilt.add(row);
    for (const row of this.#catchAlls.settle()) unbuilt.add(row);
    for (const row of unbuilt) this.#build(row);
    return this.#flush(verdicts, served);
  }

  /** Builds these functions' entries again, because their pods have changed. */
  renew(keys: Key[]): TableChanges {
    for (const key of keys) this.#renewFunctionEntries(key);
    for (const row of new Set(keys.flatMap((key) => [...this.#rowsByFunction.get(key)]))) this.#build(row);
    return this.#flush(new Map());
  }

  /** Takes out a trigger that Envoy refused, until its generation changes. */
  reject(key: Key, message: string): TableChanges {
    const row = this.#rows.get(key);
    if (row) {
      row.rules = new Rejection(
        'MuxBuildFailed',
        `Envoy refused the route: ${message}`,
        'Correct what Envoy names. Any edit to the spec has the trigger tried again.',
      );
      this.#build(row);
    }
    return this.#flush(new Map());
  }

  *verdicts(): Iterable<Verdict> {
    for (const { verdict } of this.#rows.values()) if (verdict) yield verdict;
  }

  verdictOf(key: Key): Verdict | undefined {
    return this.#rows.get(key)?.verdict;
  }

  /** The whole table in order of precedence. Each call sorts it anew. */
  entries(listener: ListenerName): Entry[] {
    return this.unsortedEntries(listener).sort(comparePrecedence);
  }

  unsortedEntries(listener: ListenerName): Entry[] {
    return this.#shards[listener].entries();
  }

  /** The names of the shards that hold a trigger. */
  shardsOf(key: Key): string[] {
    const entries = this.#rows.get(key)?.entries ?? [];
    return [...new Set(entries.flatMap((entry) => this.#shards.public.namesHolding(entry)))];
  }

  /** Rebuilds only the triggers that this closes or opens, or whose limit needs other room. No route holds a key. */
  #setKeySets(keySets: KeySets, unbuilt: Set<Row>): void {
    for (const row of this.#rows.values()) {
      const { policies } = row.trigger;
      if (!policies) continue;
      const [before, after] = [this.#keySets, keySets].map(
        (sets) => keySetFault(policies, sets)?.message ?? roomFor(callersOf(policies, sets)),
      );
      if (before !== after) unbuilt.add(row);
    }
    this.#keySets = keySets;
  }

  #setFunction(key: Key, fn: FissionFunction | undefined, unbuilt: Set<Row>): void {
    const old = this.#functions.get(key);
    if (fn) this.#functions.set(key, fn);
    else this.#functions.delete(key);
    for (const row of this.#rowsByFunction.get(key)) {
      // A function of weight 0 gets no requests but previews, so only its creation or deletion affects the trigger.
      const isBackend = row.trigger.functions.some(({ name, weight }) => name === fn?.name && weight > 0);
      if (!old || !fn || isBackend || row.trigger.policies?.preview) unbuilt.add(row);
    }
  }

  #renewFunctionEntries(key: Key): void {
    for (const entry of this.#functionEntries.get(key) ?? []) this.#shards.internal.delete(entry);
    const fn = this.#functions.get(key);
    const entries = fn ? functionEntries(fn, this.versions, this.recorders.selectsFunction(key)) : [];
    for (const entry of entries) this.#shards.internal.add(entry);
    // The copy has no spare capacity, which saves memory in a large table.
    if (fn) this.#functionEntries.set(key, entries.slice());
    else this.#functionEntries.delete(key);
  }

  /** After a Recorder has changed, rebuilds those of its triggers and functions that begin or cease to be recorded. */
  #reselect(recorder: Recorder, unbuilt: Set<Row>): void {
    const { triggers, functions } = namedBy(recorder);
    const rows = triggers.flatMap((key) => this.#rows.get(key) ?? []);
    for (const key of functions) {
      rows.push(...this.#rowsByFunction.get(key));
      if (this.#functionEntries.get(key)?.some(isRecorded) === !this.recorders.selectsFunction(key))
        this.#renewFunctionEntries(key);
    }
    for (const row of rows)
      if (row.entries.some(isRecorded) !== this.recorders.selectsTrigger(row.trigger)) unbuilt.add(row);
  }

  #addRow(trigger: Trigger, old: Row | undefined): Row {
    const sameSpec =
      old?.trigger.uid === trigger.uid &&
      old.trigger.generation === trigger.generation &&
      isDeepStrictEqual(old.trigger.policies, trigger.policies);
    const row: Row = {
      trigger,
      rules: sameSpec ? old.rules : rulesOf(trigger),
      entries: [],
      rejection: undefined,
      verdict: undefined,
    };
    this.#rows.set(trigger.key, row);
    this.#catchAlls.add(row);
    this.#guarded.add(trigger);
    for (const key of functionKeysOf(trigger)) this.#rowsByFunction.add(key, row);
    return row;
  }

  #deleteRow(row: Row): void {
    this.#withdraw(row);
    this.#rows.delete(row.trigger.key);
    this.#catchAlls.delete(row);
    this.#guarded.delete(row.trigger);
    for (const key of functionKeysOf(row.trigger)) this.#rowsByFunction.delete(key, row);
  }

  #withdraw(row: Row): void {
    for (const entry of row.entries) {
      const shape = shapeOf(entry);
      this.#shards.public.delete(entry);
      this.#rowsByShape.delete(shape, row);
      this.#staleShapes.add(shape);
    }
  }

  #build(row: Row): void {
    this.#withdraw(row);
    const rules = this.#catchAlls.rejectionOf(row) ?? row.rules;
    const { entries, rejection } =
      rules instanceof Rejection
        ? { entries: [], rejection: rules }
        : triggerEntries(row.trigger, rules, this.versions, {
            ...this.#options,
            keySets: this.#keySets,
            recorded: this.recorders.selectsTrigger(row.trigger),
            guarded: this.#guarded.beside(row.trigger),
          });
    Object.assign(row, { entries, rejection });
    for (const entry of row.entries) {
      const shape = shapeOf(entry);
      this.#shards.public.add(entry);
      this.#rowsByShape.add(shape, row);
      this.#staleShapes.add(shape);
    }
    this.#staleRows.add(row);
  }

  #flush(verdicts: TableChanges['verdicts'], functions: TableChanges['functions'] = new Map()): TableChanges {
    for (const shape of this.#staleShapes)
      for (const row of this.#rowsByShape.get(shape)) this.#staleRows.add(row);
    const owners = new Map<string, Trigger>();
    for (const row of this.#staleRows) {
      const verdict = this.#judge(row, owners);
      if (sameVerdict(row.verdict, verdict)) continue;
      row.verdict = verdict;
      verdicts.set(row.trigger.key, verdict);
    }
    this.#staleShapes.clear();
    this.#staleRows.clear();
    const shards = { public: this.#shards.public.flush(), internal: this.#shards.internal.flush() };
    if (shards.public.changed.length + shards.internal.changed.length > 0) this.revision++;
    return { functions, shards, verdicts };
  }

  /** `owners` remembers the oldest trigger of each shape, so that a crowded shape is searched once. */
  #judge({ trigger, entries, rejection }: Row, owners: Map<string, Trigger>): Verdict {
    if (rejection) return refused(trigger, rejection);
    const ownerOf = (shape: string): Trigger => {
      const known = owners.get(shape);
      if (known) return known;
      let owner = trigger;
      let rivals = 0;
      for (const row of this.#rowsByShape.get(shape)) {
        if (row.trigger === trigger) continue;
        rivals++;
        if (compareAge(row.trigger, owner) < 0) owner = row.trigger;
      }
      if (rivals > 0) owners.set(shape, owner);
      return owner;
    };
    return admitted(trigger, entries.map(shapeOf).map(ownerOf));
  }
}
