/** The route table as plain data: what stands between Fission's objects and Envoy's configuration. */
import type { PoolKey } from '../fission/admission.js';
import type {
  FissionFunction,
  FunctionReference,
  Key,
  Method,
  StickyKey,
  Trigger,
} from '../fission/objects.js';
import type { Rejection } from './rejection.js';

/** RE2 expressions for a path with variables. Each matches the whole path, read as UTF-8. */
export interface Template {
  /** Has no capture group. */
  regex: string;
  /** Whether the slashes of a matching path suffice to find the parameters. */
  plain: boolean;
  /** Each has one capture group, the parameter's value. */
  parameters: { name: string; regex: string }[];
  /** For a subtree: one capture group, which holds what follows the pattern's final `/`. */
  rest?: string;
}

export interface Pattern {
  kind: 'exact' | 'subtree';
  /** As written. A subtree's ends in `/`. */
  text: string;
  /** The text before the first variable: every matching path begins with it. */
  literalPrefix: string;
  template?: Template;
}

/** A trigger's CORS rules as header values. An empty one is not sent. */
export interface Cors {
  origins: string[];
  methods: string;
  headers: string;
  exposeHeaders: string;
  credentials: boolean;
  maxAge: string;
}

/** One of the functions or versions among which a route splits its requests. */
export interface WeightedFunction {
  fn: FissionFunction;
  /** Above 0. */
  weight: number;
  sticky?: StickyKey;
  /** With `sticky`: the address of each pod by the number of its cluster, and `''` for a gap. */
  pods?: string[];
}

export type RouterRoute = 'home' | 'healthz' | 'readyz' | 'version' | 'login';

/** `recorded` says that a Recorder selects it, and `closedBy` why a guarded trigger refuses every request. */
export type Target =
  | {
      kind: 'trigger';
      trigger: Trigger;
      backends: WeightedFunction[];
      /** With `preview`: where each name that a caller may give leads. */
      previews?: ReadonlyMap<string, WeightedFunction[]>;
      /** For a limit by `api-key`: how many buckets its key set asks for. */
      limitRoom?: number;
      cors?: Cors;
      recorded?: true;
      closedBy?: Rejection;
    }
  /** `fn` is the live function, whatever `reference` names. */
  | {
      kind: 'function';
      fn: FissionFunction;
      reference: FunctionReference;
      backends: WeightedFunction[];
      recorded?: true;
    }
  | { kind: 'router'; route: RouterRoute };

/** The paths that an entry refuses, since its function could take them for those of a guarded trigger. */
export interface Lookalikes {
  /** The guarded entries whose paths it refuses in every spelling. */
  of: Entry[];
  /** It also refuses a path whose dot segments could remove any of this many segments at the start. */
  ownSegments: number;
}

/** One way to match a request. Entries never change: an edit makes a new one. */
export interface Entry {
  /** Lower case, or empty for any host. */
  host: string;
  pattern: Pattern;
  /** With the OPTIONS that CORS adds. */
  methods: readonly Method[] | 'any';
  target: Target;
  lookalikes?: Lookalikes;
}

/** A part of the table. A request is matched in the shard with the longest `prefix` that its path begins with. */
export interface Shard {
  /** It changes whenever the shard's range of paths does, so that one update of the directory moves those paths at once. */
  name: string;
  prefix: string;
  /** In order of precedence. They include the entries of shorter prefixes that can match a path of this shard. */
  entries: Entry[];
}

export interface ShardChanges {
  changed: Shard[];
  removed: string[];
  /** The directory gives each shard's name by its prefix, one of which is `''`. It is present only if it has changed. */
  directory?: Map<string, string>;
}

export type Reason =
  | 'RouteAdmitted'
  | 'RouteConflict'
  | 'FunctionNotFound'
  | 'InvalidCorsConfig'
  | 'InvalidPolicy'
  | 'InvalidRouteTemplate'
  | 'MuxBuildFailed';

/** What became of a trigger, in the terms of Fission's status conditions. */
export interface Verdict {
  trigger: Trigger;
  reason: Reason;
  /** It is true for `RouteConflict` too, because the newer trigger still serves the methods that the older one lacks. */
  served: boolean;
  message: string;
  /** Empty for `RouteAdmitted`. */
  remedy: string;
}

export type ListenerName = 'public' | 'internal';

export interface TableChanges {
  /** What is served for each function and version. `undefined` stands for one that has gone. */
  functions: Map<PoolKey, FissionFunction | undefined>;
  shards: Record<ListenerName, ShardChanges>;
  /** `undefined` stands for a deleted trigger. */
  verdicts: Map<Key, Verdict | undefined>;
}
