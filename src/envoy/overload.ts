import type { OverloadAction } from '../generated/envoy/config/overload/v3/OverloadAction.js';
import type { OverloadManager } from '../generated/envoy/config/overload/v3/OverloadManager.js';
import { duration, extension } from './values.js';

const MOST_CONNECTIONS = 100_000;
const HEAP = 'envoy.resource_monitors.fixed_heap';

function atShareOfHeap(value: number, action: string): OverloadAction {
  return { name: `envoy.overload_actions.${action}`, triggers: [{ name: HEAP, threshold: { value } }] };
}

/** Has Envoy refuse new requests before it runs out of memory, so that the running ones can finish. */
export function overloadManager(heapBytes: number): OverloadManager {
  return {
    refresh_interval: duration(250),
    resource_monitors: [
      extension(HEAP, 'envoy.extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig', {
        max_heap_size_bytes: heapBytes,
      }),
      extension(
        'envoy.resource_monitors.global_downstream_max_connections',
        'envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig',
        { max_active_downstream_connections: MOST_CONNECTIONS },
      ),
    ],
    actions: [atShareOfHeap(0.8, 'shrink_heap'), atShareOfHeap(0.9, 'stop_accepting_requests')],
  };
}
