import { poolKeyOf, type PoolKey } from '../fission/admission.js';
import { executorAddressOf } from '../fission/executor-address.js';
import type { FissionFunction, FunctionEndpoints } from '../fission/objects.js';
import type { HostPort } from '../lib/host-port.js';
import { FORGET_AFTER_MS } from './timings.js';

/**
 * The pods that EndpointSlices list for each function. A slice does not say which generation a pod runs,
 * so the poolmgr pods from before an update are barred: they are ignored until they have left the slice.
 */
export class Listings {
  private readonly endpoints = new Map<PoolKey, FunctionEndpoints>();
  private readonly barred = new Map<PoolKey, Map<string, number>>();

  set(key: PoolKey, endpoints: FunctionEndpoints | undefined): void {
    const before = this.endpoints.get(key);
    if (endpoints) this.endpoints.set(key, endpoints);
    else this.endpoints.delete(key);
    const barred = this.barred.get(key);
    if (!barred) return;
    const wasListed = new Set(before?.ready.map(executorAddressOf));
    const isListed = new Set(endpoints?.ready.map(executorAddressOf));
    // An old pod that was still starting at the update enters its slice late, so it stays barred for a while.
    // After that, an address that enters the slice belongs to a new pod.
    for (const [address, at] of barred) {
      const staysListed = wasListed.has(address) && isListed.has(address);
      if (!staysListed && performance.now() - at > FORGET_AFTER_MS) barred.delete(address);
    }
    if (barred.size === 0) this.barred.delete(key);
  }

  /** Bars what is listed now, and these further pods. */
  barPresent(key: PoolKey, unlisted: string[]): void {
    this.bar(key, [...(this.endpoints.get(key)?.ready.map(executorAddressOf) ?? []), ...unlisted]);
  }

  bar(key: PoolKey, addresses: string[]): void {
    if (addresses.length === 0) return;
    const barred = this.barred.get(key) ?? new Map<string, number>();
    for (const address of addresses) barred.set(address, performance.now());
    this.barred.set(key, barred);
  }

  /** For a deleted function. A new function of the same name has another uid, which tells their slices apart. */
  unbar(key: PoolKey): void {
    this.barred.delete(key);
  }

  of(fn: FissionFunction): HostPort[] | undefined {
    const endpoints = this.endpoints.get(poolKeyOf(fn));
    if (!endpoints || (endpoints.functionUid !== '' && endpoints.functionUid !== fn.uid)) return undefined;
    const barred = this.barred.get(poolKeyOf(fn));
    return barred ? endpoints.ready.filter((pod) => !barred.has(executorAddressOf(pod))) : endpoints.ready;
  }
}
