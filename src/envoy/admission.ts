/** How a route hands a request to envoy/admit.lua, which chooses its pod. */
import { MISS_CLUSTER } from '../contract/clusters.js';
import { STEP_HEADERS } from '../contract/headers.js';
import { RECORDS } from '../contract/records.js';
import { writeRecord } from '../contract/text-record.js';
import { poolName, unhookedCap } from '../fission/admission.js';
import type { FissionFunction } from '../fission/objects.js';
import type { RouteAction } from '../generated/envoy/config/route/v3/RouteAction.js';
import type { RouteConfiguration } from '../generated/envoy/config/route/v3/RouteConfiguration.js';
import type { VirtualHost } from '../generated/envoy/config/route/v3/VirtualHost.js';
import { pack, type Packed } from '../xds/protobuf.js';
import { ATTEMPT_COUNT, IS_TIMEOUT_RETRY, RETRY_VIA_HOOK } from './attempts.js';
import { luaScript, type LuaTable } from './lua.js';
import { heldRequestsBelow, STALL_BYTES, STALLED_BYTES, type MemoryBudget } from './memory.js';
import type { DataPlaneSettings } from './settings.js';
import { duration, setHeader } from './values.js';

const ADMISSION = 'admit';

/** Every route configuration has the script, so it is packed once for each set of settings. */
const scripts = new WeakMap<MemoryBudget, Packed>();

export function poolHeader(fn: FissionFunction, { sliceCache }: DataPlaneSettings): string {
  return writeRecord(RECORDS.pool, { name: poolName(fn), cap: unhookedCap(fn, sliceCache) });
}

/**
 * The action of every route to a function. It has no timer: `functionTimeout` is on the pod's cluster, so that the wait
 * for a pod does not count.
 */
export const ADMITTING: RouteAction = {
  cluster_specifier_plugin: ADMISSION,
  timeout: duration(0),
  idle_timeout: duration(0),
  auto_host_rewrite: { value: true },
};

/** What envoy/lib/headroom.lua, heap.lua and in-flight.lua need to know. */
export function headroomSettings(memory: MemoryBudget): LuaTable {
  const { shedding, heldRequests, busyFunctions } = memory;
  const reserveBytes = shedding.oneEach - shedding.shedLargest;
  return {
    shedding_bytes: shedding.shedLargest,
    reserve_bytes: reserveBytes,
    refusing_bytes: shedding.refuseAll,
    stall_bytes: STALL_BYTES,
    stalled_bytes: STALLED_BYTES,
    most_held: Math.max(heldRequests, heldRequestsBelow(shedding.shedLargest)),
    most_functions: busyFunctions,
    // A call that has ended is counted until the next count. This keeps that error near an eighth of the reserve.
    calls_between_counts: Math.floor(reserveBytes / 8 / STALL_BYTES),
  };
}

/** A route configuration whose routes may be `ADMITTING`. It takes `privateHeaders` off each request. */
export function admittingTable(
  host: VirtualHost,
  privateHeaders: string[],
  settings: DataPlaneSettings,
): RouteConfiguration {
  const { memory } = settings;
  const script =
    scripts.get(memory) ??
    pack('envoy.extensions.router.cluster_specifiers.lua.v3.LuaConfig', {
      source_code: luaScript('admit', headroomSettings(memory)),
      default_cluster: MISS_CLUSTER,
    });
  scripts.set(memory, script);
  return {
    cluster_specifier_plugins: [{ extension: { name: ADMISSION, typed_config: script } }],
    virtual_hosts: [
      {
        name: 'functions',
        domains: ['*'],
        ...host,
        retry_policy: RETRY_VIA_HOOK,
        request_body_buffer_limit: { value: settings.memory.retryBytes },
        include_request_attempt_count: true,
        include_is_timeout_retry_header: true,
        request_headers_to_remove: ['x-forwarded-proto', ATTEMPT_COUNT, IS_TIMEOUT_RETRY],
        request_headers_to_add: [
          setHeader('x-forwarded-proto', `%REQ(${STEP_HEADERS.proto})%`),
          ...(host.request_headers_to_add ?? []),
        ],
      },
    ],
    request_headers_to_remove: privateHeaders,
  };
}
