import type { ApiConfigSource } from '../generated/envoy/config/core/v3/ApiConfigSource.js';
import type { HostPort } from '../lib/host-port.js';
import { encode, toJson } from '../xds/protobuf.js';
import { controlPlaneClusters, type Link } from './control-plane-link.js';
import { PIPE_BYTES } from './memory.js';
import { CONTROL_PLANE_CLUSTER } from './names.js';
import type { Struct } from '../generated/google/protobuf/Struct.js';
import { overloadManager } from './overload.js';
import { readinessListener } from './readiness-listener.js';
import { statsSettings } from './stats.js';
import { duration, extension, FROM_ADS, socketAddress } from './values.js';

export interface BootstrapOptions {
  /** Tells this Envoy from others on the same control plane. */
  nodeId: string;
  link: Link;
  protocol: 'delta' | 'sotw';
  /** Envoy sheds load as the memory that it has in use nears this size. */
  heapBytes: number;
  adminAddress?: HostPort;
  readinessAddress?: HostPort;
}

const BOOTSTRAP = 'envoy.config.bootstrap.v3.Bootstrap';

/**
 * Envoy evicts an unused gRPC client after 50 s, and crashes if a request of the hook's then ends. So it is told never
 * to.
 */
const NEVER_MS = 100 * 365 * 24 * 3_600_000;

function controlPlaneApi(api_type: 'GRPC' | 'DELTA_GRPC'): ApiConfigSource {
  // The default pause grows to 30 s, in which a restarted control plane could publish no pod.
  const retry_policy = { retry_back_off: { base_interval: duration(100), max_interval: duration(500) } };
  return {
    api_type,
    transport_api_version: 'V3',
    set_node_on_first_message_only: true,
    grpc_services: [{ envoy_grpc: { cluster_name: CONTROL_PLANE_CLUSTER, retry_policy } }],
  };
}

const STUCK_WORKER_MS = 25_000;
/** A watchdog wakes its threads twice within its shortest timeout, which by default is 200 ms. */
const SELDOM = { miss_timeout: duration(2000), megamiss_timeout: duration(2000) };

const RUNTIME: Struct = {
  fields: {
    // One read from an HTTP/2 connection can hold 128 requests. They are begun in batches, so that shedding can act.
    // A smaller batch would leave an honest proxy's requests waiting for longer than the shortest timer.
    'http.max_requests_per_io_cycle': { numberValue: 16 },
    // Otherwise each hook stream ends in a reset, and Node drops a connection that has had about 1,000.
    'envoy.reloadable_features.ext_proc_graceful_grpc_close': { boolValue: true },
    // Counts what is in use, not what the allocator has yet to return, so shedding ends with the load.
    'envoy.reloadable_features.fixed_heap_use_allocated': { boolValue: true },
    // Otherwise a GOAWAY for overload admits new streams for seconds more, and the step that closes HTTP/2 closes HTTP/1 too.
    'envoy.reloadable_features.http2_fix_goaway_loadshed_point': { boolValue: false },
    // Envoy's own limit would refuse most templates. The route table limits their size instead.
    're2.max_program_size.error_level': { numberValue: 1_000_000 },
  },
};

/** The file that starts an Envoy, in its JSON form. All else comes from the control plane. */
export function bootstrap(options: BootstrapOptions): object {
  const { nodeId, link, protocol, heapBytes, adminAddress, readinessAddress } = options;
  const bytes = encode(BOOTSTRAP, {
    node: { id: nodeId, cluster: 'fission-router' },
    admin: adminAddress && { address: socketAddress(adminAddress) },
    static_resources: {
      clusters: controlPlaneClusters(link),
      listeners: readinessAddress && [readinessListener(readinessAddress)],
    },
    dynamic_resources: {
      ads_config: controlPlaneApi(protocol === 'delta' ? 'DELTA_GRPC' : 'GRPC'),
      cds_config: FROM_ADS,
      lds_config: FROM_ADS,
    },
    cluster_manager: { load_stats_config: controlPlaneApi('GRPC'), enable_deferred_cluster_creation: true },
    deferred_stat_options: { enable_deferred_creation_stats: true },
    ...statsSettings(),
    bootstrap_extensions: [
      extension(
        'envoy.bootstrap.internal_listener',
        'envoy.extensions.bootstrap.internal_listener.v3.InternalListener',
        { buffer_size_kb: { value: PIPE_BYTES / 1024 } },
      ),
    ],
    grpc_async_client_manager_config: { max_cached_entry_idle_duration: duration(NEVER_MS) },
    // A probe is answered by any one worker, so only a watchdog notices that another is stuck.
    watchdogs: {
      main_thread_watchdog: SELDOM,
      worker_watchdog: { ...SELDOM, kill_timeout: duration(STUCK_WORKER_MS) },
    },
    // Left to itself, the allocator keeps what it has freed for minutes, and that counts against a container's limit.
    // The limit acts only while memory is being taken, so some is also returned every second.
    memory_allocator_manager: {
      soft_memory_limit_bytes: { value: Math.floor(heapBytes / 2) },
      bytes_to_release: Math.floor(heapBytes / 16),
    },
    overload_manager: overloadManager(heapBytes),
    layered_runtime: { layers: [{ name: 'static', static_layer: RUNTIME }] },
  });
  return toJson(BOOTSTRAP, bytes) as object;
}
