import { backendCluster, parseBackendCluster } from '../contract/clusters.js';
import { admissionOf, poolKeyOf, poolName, type PoolKey } from '../fission/admission.js';
import type { FissionFunction, FunctionEndpoints } from '../fission/objects.js';
import type { PoolContext } from './context.js';
import { CountedPool } from './counted/counted-pool.js';
import type { HeldRequest } from './held-request.js';
import { LeasedPool } from './leased-pool.js';
import { Listings } from './listings.js';
import { hasNumber, type ExistingClusters } from './pool-clusters.js';
import type { Pool } from './pool.js';
import { SharedPool } from './shared-pool.js';

const POOLS = { counted: CountedPool, leased: LeasedPool, shared: SharedPool };

/** The functions, and a pool for each that has pods or callers. */
export class Pools {
  readonly functions = new Map<PoolKey, FissionFunction>();
  private readonly listings = new Listings();
  /** Closed pools too, until their clusters have drained. */
  readonly byName = new Map<string, Pool>();
  private readonly current = new Map<PoolKey, Pool>();
  /** Slices are not applied until the first Envoy's clusters have been adopted, or their pods would take those numbers. */
  private hasAdopted = false;

  constructor(private readonly context: PoolContext) {}

  get all(): Pool[] {
    return [...this.byName.values()];
  }

  owning(cluster: string): Pool | undefined {
    return this.byName.get(parseBackendCluster(cluster)?.pool ?? '');
  }

  of(fn: FissionFunction): Pool {
    const current = this.current.get(poolKeyOf(fn));
    if (current) return current;
    const pool = this.open(fn);
    pool.list(this.listings.of(fn));
    return pool;
  }

  /** Returns the waiters whose pool has closed. */
  setFunction(key: PoolKey, fn: FissionFunction | undefined): HeldRequest[] {
    const previous = this.functions.get(key);
    const pool = this.current.get(key);
    if (fn) this.functions.set(key, fn);
    else this.functions.delete(key);

    if (!fn) this.listings.unbar(key);
    else if (previous?.executorType === 'poolmgr' && previous.generation !== fn.generation) {
      this.listings.barPresent(key, pool?.view().map(({ address }) => address) ?? []);
    }
    if (pool && fn && pool.name === poolName(fn)) {
      pool.fn = fn;
      pool.advance();
      return [];
    }
    const waiters = pool ? this.close(key, pool) : [];
    this.applyListing(key);
    return waiters;
  }

  setEndpoints(key: PoolKey, endpoints: FunctionEndpoints | undefined): void {
    this.listings.set(key, endpoints);
    this.applyListing(key);
  }

  adopt(existing: ExistingClusters): void {
    this.hasAdopted = true;
    for (const [key, fn] of this.functions) {
      if (existing.size > 0 && hasNumber(existing, backendCluster(poolName(fn), 0)))
        (this.current.get(key) ?? this.open(fn)).adopt(existing);
      this.applyListing(key);
    }
    this.advance();
  }

  advance(): void {
    for (const pool of this.byName.values()) pool.advance();
  }

  /** Forgets the pools of which nothing is left, here or in Envoy. */
  sweep(): void {
    for (const pool of this.byName.values()) {
      const key = poolKeyOf(pool.fn);
      const isCurrent = this.current.get(key) === pool;
      // A shared pool without pods is kept while it has a slice, so that it knows its Service when a pod is listed.
      const awaitsSlice = isCurrent && pool.fn.executorType !== 'poolmgr' && this.listings.of(pool.fn);
      const { backends, calls, clusters, queue } = pool;
      if (awaitsSlice || queue.size + calls.pending + backends.byAddress.size + clusters.all.length > 0)
        continue;
      this.byName.delete(pool.name);
      // A cancelled call may still bring a pod. An open pool would give it a cluster, under its successor's name.
      if (isCurrent) this.close(key, pool);
    }
  }

  private applyListing(key: PoolKey): void {
    const fn = this.functions.get(key);
    if (!fn || !this.hasAdopted) return;
    const ready = this.listings.of(fn);
    const pool = this.current.get(key) ?? (ready?.length ? this.open(fn) : undefined);
    pool?.list(ready);
  }

  private open(fn: FissionFunction): Pool {
    const name = poolName(fn);
    // An annotation can be changed and changed back within one generation. That leads back to a pool whose clusters
    // may still be draining.
    const pool =
      this.byName.get(name) ??
      new POOLS[admissionOf(fn, this.context.settings.sliceCache)](name, fn, this.context);
    pool.open(fn);
    this.byName.set(name, pool);
    this.current.set(poolKeyOf(fn), pool);
    this.context.needReports(name, false);
    return pool;
  }

  private close(key: PoolKey, pool: Pool): HeldRequest[] {
    this.current.delete(key);
    return pool.close((latePod) => {
      if (this.functions.get(key)?.generation !== pool.fn.generation) this.listings.bar(key, [latePod]);
    });
  }
}
