import { EventEmitter } from 'node:events';
import { Configuration } from '../envoy/configuration.js';
import type { DataPlaneSettings } from '../envoy/settings.js';
import type { Key } from '../fission/objects.js';
import type { Shard, TableChanges, Verdict } from '../routing/model.js';
import type { ObjectChanges, RouteTable } from '../routing/route-table.js';
import type { AdsServer } from '../xds/ads-server.js';
import type { ResourceCache } from '../xds/cache.js';
import { Bisection } from './bisection.js';

const PUBLIC_LISTENER = { type: 'listener', name: 'public' } as const;

/** Keeps Envoy's routes equal to the route table, and emits each verdict. An admission is emitted only once an Envoy serves the route. */
export class RoutePublisher extends EventEmitter<{ verdict: [Verdict] }> {
  private readonly configuration: Configuration;
  private readonly unconfirmed = new Set<Key>();
  private confirming: NodeJS.Immediate | undefined;

  constructor(
    private readonly table: RouteTable,
    private readonly cache: ResourceCache,
    private readonly ads: AdsServer,
    settings: DataPlaneSettings,
  ) {
    super();
    this.configuration = new Configuration(settings);
    cache.update(this.configuration.base());
    const bisection = new Bisection(cache, ads, settings, (key, message) =>
      this.publish(table.reject(key, message)),
    );
    ads.on('rejected', (envoy, { type, name }) => {
      const shard = (): Shard | undefined => this.configuration.routes.public.shardIn(name);
      if (type === 'routes' && shard()) bisection.investigate(envoy, shard);
    });
    ads.on('accepted', () => this.confirmSoon()).on('holding', () => this.confirmSoon());
  }

  /** Returns the functions and versions that have changed. */
  apply(objects: ObjectChanges): TableChanges['functions'] {
    const changes = this.table.apply(objects);
    this.cache.update(this.configuration.noteFunctions(changes.functions));
    this.publish(changes);
    return changes.functions;
  }

  /** Rebuilds the routes of these functions, because their pods have changed. */
  renew(functions: Key[]): void {
    this.publish(this.table.renew(functions));
  }

  /** False from a change of the trigger until an Envoy has accepted its route. */
  isConfirmed(trigger: Key): boolean {
    return !this.unconfirmed.has(trigger);
  }

  /** Whether an Envoy has accepted the public listener. */
  isListening(): boolean {
    return this.ads.envoys().some(({ id }) => this.ads.holds(PUBLIC_LISTENER, id));
  }

  /** Makes `/readyz` answer 503. */
  goUnready(): void {
    this.cache.update([this.configuration.routes.public.goUnready()]);
  }

  private publish({ shards, verdicts }: TableChanges): void {
    const { set, remove } = this.configuration.shards(shards);
    this.cache.update(set, remove);
    for (const [key, verdict] of verdicts) {
      this.unconfirmed.delete(key);
      if (verdict?.reason === 'RouteAdmitted') this.unconfirmed.add(key);
      else if (verdict) this.emit('verdict', verdict);
    }
    this.confirmSoon();
  }

  private confirmSoon(): void {
    if (this.unconfirmed.size > 0) this.confirming ??= setImmediate(() => this.confirm());
  }

  /** Emits the admissions whose routes an Envoy has accepted. One Envoy is enough, or a stuck one would block them all. */
  private confirm(): void {
    this.confirming = undefined;
    const routes = this.configuration.routes.public;
    for (const { id } of this.ads.envoys()) {
      const holds = (name: string): boolean => this.ads.holds({ type: 'routes', name }, id);
      if (!holds('public') || !this.ads.holds(PUBLIC_LISTENER, id)) continue;
      for (const key of this.unconfirmed) {
        const verdict = this.table.verdictOf(key);
        if (!verdict || !this.table.shardsOf(key).every((shard) => holds(routes.resourceOf(shard)))) continue;
        this.unconfirmed.delete(key);
        this.emit('verdict', verdict);
      }
    }
  }
}
