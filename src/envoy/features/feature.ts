/** What a feature may add to the listeners and to the routes. index.ts lists the features, in order. */
import type { RECORDS } from '../../contract/records.js';
import type { RecordOf } from '../../contract/text-record.js';
import type { FissionFunction, Trigger } from '../../fission/objects.js';
import type { AccessLog } from '../../generated/envoy/config/accesslog/v3/AccessLog.js';
import type { HeaderMutation } from '../../generated/envoy/config/common/mutation_rules/v3/HeaderMutation.js';
import type { HeaderValueOption } from '../../generated/envoy/config/core/v3/HeaderValueOption.js';
import type { Route } from '../../generated/envoy/config/route/v3/Route.js';
import type { RouteMatch } from '../../generated/envoy/config/route/v3/RouteMatch.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type { ResponseMapper } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/ResponseMapper.js';
import type { Entry, ListenerName, RouterRoute } from '../../routing/model.js';
import type { Draft } from '../draft.js';
import type { DataPlaneSettings } from '../settings.js';

export interface ListenerContext {
  listener: ListenerName;
  settings: DataPlaneSettings;
}

/** One way from a trigger to one of its functions. */
export interface RouteContext {
  entry: Entry;
  trigger: Trigger;
  fn: FissionFunction;
  settings: DataPlaneSettings;
}

export type FunctionTarget = Extract<Entry['target'], { kind: 'function' }>;
export type Listing = RecordOf<typeof RECORDS.listing>;

/** A leading route of the root table. It turns the table's filters on, and envoy/prepare.lua has the request matched again. */
export interface Gate {
  name: string;
  match: RouteMatch;
  /** Whether it is for a body of any length, whose signature only the control plane can check. */
  isUnbounded: boolean;
}

export interface Feature {
  /** These run before the first route is matched. */
  earlyMutations?(context: ListenerContext): HeaderMutation[];
  gates?(context: ListenerContext): Gate[];
  /** The optional filters that an unusual request may need, though no route turns them on. */
  behindGates?: string[];
  /**
   * The first match fixes which `disabled` filters exist, and the directory turns on all that a shard's routes do.
   * So a filter must do nothing for a request whose route does not configure it.
   */
  filters?(context: ListenerContext): HttpFilter[];
  localReplies?(context: ListenerContext): ResponseMapper[];
  accessLogs?(context: ListenerContext): AccessLog[];

  /** For every request that is sent to a function. */
  requestHeaders?(context: ListenerContext): HeaderValueOption[];
  /** Routes that go before all others in each list that leads to functions. */
  leadingRoutes?(context: ListenerContext): Route[];
  /** Routes of the public listener that the router answers by itself, and that go before every trigger's. */
  rootRoutes?(settings: DataPlaneSettings): Draft[];
  /** Amends a route to a function, or puts several in its place. */
  route?(draft: Draft, context: RouteContext): Draft | Draft[];
  /** The internal listener has a line for each function in place of a route. This gives the feature's part of it. */
  listing?(target: FunctionTarget, settings: DataPlaneSettings): Listing;
  /** Whether `route` is also for a route that an earlier feature has made answer by itself. */
  amendsReplies?: boolean;
  /** Amends a route that the router answers by itself. */
  routerRoute?(draft: Draft, route: RouterRoute, settings: DataPlaneSettings): Draft;
}
