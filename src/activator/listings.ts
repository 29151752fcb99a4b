import { poolKeyOf, type PoolKey } from '../fission/admission.js';
import { executorAddressOf } from '../fission/executor-address.js';
import type { FissionFunction, FunctionEndpoints } from '../fission/objects.js';
import { formatHostPort, type HostPort } from '../lib/host-port.js';
import { FORGET_AFTER_MS } from './timings.js';

interface Bar {
  since: number;
  /** The name of the barred pod. It is unknown until a slice lists the address. */
  podName: string | undefined;
}

/** The names of the listed pods, by their addresses as the executor spells them. */
function namesByAddress(endpoints: FunctionEndpoints | undefined): Map<string, string | undefined> {
  return new Map(
    endpoints?.ready.map((pod) => [executorAddressOf(pod), endpoints.names?.get(formatHostPort(pod))]),
  );
}

/**
 * The pods that EndpointSlices list for each function. A slice does not say which generation a pod runs,
 * so the poolmgr pods from before an update are barred: they are ignored until they have left the slice.
 */
export class Listings {
  private readonly endpoints = new Map<PoolKey, FunctionEndpoints>();
  private readonly barred = new Map<PoolKey, Map<string, Bar>>();

  set(key: PoolKey, endpoints: FunctionEndpoints | undefined): void {
    const before = this.endpoints.get(key);
    if (endpoints) this.endpoints.set(key, endpoints);
    else this.endpoints.delete(key);
    const barred = this.barred.get(key);
    if (!barred) return;
    const [oldNames, names] = [namesByAddress(before), namesByAddress(endpoints)];
    for (const [address, bar] of barred) {
      bar.podName ??= names.get(address);
      const isAnotherPod = names.get(address) !== undefined && names.get(address) !== bar.podName;
      // An old pod that was still starting at the update enters its slice late, so it stays barred for a while.
      // After that, an address that enters the slice belongs to a new pod.
      const staysListed = oldNames.has(address) && names.has(address);
      const hasLapsed = !staysListed && performance.now() - bar.since > FORGET_AFTER_MS;
      if (isAnotherPod || hasLapsed) barred.delete(address);
    }
    if (barred.size === 0) this.barred.delete(key);
  }

  /** Bars what is listed now, and these further pods. */
  barPresent(key: PoolKey, unlisted: string[]): void {
    this.bar(key, [...namesByAddress(this.endpoints.get(key)).keys(), ...unlisted]);
  }

  bar(key: PoolKey, addresses: string[]): void {
    if (addresses.length === 0) return;
    const barred = this.barred.get(key) ?? new Map<string, Bar>();
    const names = namesByAddress(this.endpoints.get(key));
    for (const address of addresses)
      barred.set(address, { since: performance.now(), podName: names.get(address) });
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
