import { SCOPES } from '../contract/scopes.js';
import type { FissionFunction, Key } from '../fission/objects.js';
import type { ListenerName, ShardChanges } from '../routing/model.js';
import type { Resource } from '../xds/resource.js';
import { feedResources } from './features/request-feed.js';
import { timersOf } from './features/streaming.js';
import { collectorResources } from './features/tracing.js';
import { shedClusterResource } from './features/shedding.js';
import { holdingListenerResources } from './holding-listener.js';
import { listenerResource } from './listeners.js';
import { missClusterResources } from './miss-clusters.js';
import { functionsResource } from './routes/function-list.js';
import { ListenerRoutes, type ResourceChanges } from './routes/listener-routes.js';
import { scopeResource } from './routes/table.js';
import type { DataPlaneSettings } from './settings.js';

const LISTENERS: ListenerName[] = ['public', 'internal'];

/** Turns changes of the route table into changes of Envoy's resources. The pods' clusters are in clusters.ts. */
export class Configuration {
  readonly routes: Record<ListenerName, ListenerRoutes>;
  private readonly timersByFunction = new Map<Key, string>();

  constructor(private readonly settings: DataPlaneSettings) {
    this.routes = {
      public: new ListenerRoutes('public', settings),
      internal: new ListenerRoutes('internal', settings),
    };
  }

  /** What Envoy needs before there is any trigger. */
  base(): Resource[] {
    return [
      ...missClusterResources(this.settings.memory),
      shedClusterResource(),
      ...collectorResources(this.settings.tracing),
      ...feedResources(),
      ...holdingListenerResources(this.settings),
      ...LISTENERS.map((listener) => listenerResource(listener, this.settings)),
      ...[...LISTENERS, SCOPES.functions].map(scopeResource),
      this.functionsResource(),
    ];
  }

  /** Returns new routes for the internal listener if the set of the functions' streaming timers has changed. */
  noteFunctions(functions: ReadonlyMap<Key, FissionFunction | undefined>): Resource[] {
    let changed = false;
    for (const [key, fn] of functions) {
      const timers = fn && timersOf(fn, this.settings);
      changed ||= timers !== this.timersByFunction.get(key);
      if (timers === undefined) this.timersByFunction.delete(key);
      else this.timersByFunction.set(key, timers);
    }
    return changed ? [this.functionsResource()] : [];
  }

  shards(changes: Record<ListenerName, ShardChanges>): ResourceChanges {
    const all = LISTENERS.map((listener) => this.routes[listener].apply(changes[listener]));
    return { set: all.flatMap(({ set }) => set), remove: all.flatMap(({ remove }) => remove) };
  }

  private functionsResource(): Resource {
    return functionsResource(new Set(this.timersByFunction.values()), this.settings);
  }
}
