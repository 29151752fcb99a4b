/**
 * What Envoy does as its heap fills. From the level `shedLargest`, timers shrink and the streams that buffer most are
 * reset. From `goAway`, HTTP/2 takes no new stream. From `refuseAll`, no request goes to a function. From `acceptPaused`,
 * new connections wait. From `lastResort`, connections are closed. Before all these, envoy/lib/headroom.lua refuses the
 * functions that have the most requests.
 *
 * Open connections can fill the heap within one turn of Envoy's loop, so their number has steps of its own.
 */
import type { OverloadManager } from '../generated/envoy/config/overload/v3/OverloadManager.js';
import type { Trigger } from '../generated/envoy/config/overload/v3/Trigger.js';
import { pack } from '../xds/protobuf.js';
import { memoryBudget, type SheddingLevels } from './memory.js';
import { duration, extension } from './values.js';

const HEAP = 'envoy.resource_monitors.fixed_heap';
const CONNECTIONS = 'envoy.resource_monitors.global_downstream_max_connections';

/** How fast a flood of headers over loopback fills the heap. Measured. */
const FLOOD_BYTES_PER_MS = 1024 * 1024;

/** The least that each timer shrinks to. Most routes turn the timer for an idle stream off. */
const SHORTEST_TIMERS_MS = [
  ['HTTP_DOWNSTREAM_STREAM_IDLE', 20],
  // The end of a reply may need a round trip or two, for the client to widen its window.
  ['HTTP_DOWNSTREAM_STREAM_FLUSH', 500],
  ['TRANSPORT_SOCKET_CONNECT', 500],
  // In a flood one turn of the loop can take half a second, and a new connection's timer counts from that turn's start.
  ['HTTP_DOWNSTREAM_CONNECTION_IDLE', 1000],
] as const;

/**
 * Envoy sorts HTTP/2 streams into eight classes by what they buffer, and resets one more class with each eighth of the
 * action's range. With this setting the first class to go has 256 KiB or more, each further one has half as much, and the
 * last has 2 KiB.
 */
const STREAM_CLASSES = { minimum_account_to_track_power_of_two: 12 };

/**
 * Where the range of resets ends. Admission no longer counts a finished reply that its client leaves unread. The longest
 * such replies, of 32 to 64 KiB, can come fast enough to keep the heap at `goAway`. So their class, at three eighths of
 * the range, must go before that level. A call whose body is a few bytes is at six eighths, which must lie beyond
 * `lastResort`.
 */
function endOfResets({ shedLargest, lastResort }: SheddingLevels): number {
  return shedLargest + 1.4 * (lastResort - shedLargest);
}

export function overloadManager(heapBytes: number): OverloadManager {
  const { shedding, connections } = memoryBudget(heapBytes);
  const { shedLargest, shortestTimers, goAway, acceptPaused, refuseAll, lastResort } = shedding;
  const resetsEnd = endOfResets(shedding);
  // Envoy takes each level as a share of this size, and allows none above it.
  const fullBytes = Math.ceil(Math.max(heapBytes, resetsEnd));
  const from = (bytes: number): Trigger[] => [{ name: HEAP, threshold: { value: bytes / fullBytes } }];
  const between = (least: number, most: number): Trigger[] => [
    { name: HEAP, scaled: { scaling_threshold: least / fullBytes, saturation_threshold: most / fullBytes } },
  ];
  // Envoy would close a connection beyond this number, a probe's too. The pause in accepting comes long before.
  const mostConnections = 2 * connections.acceptPaused;
  const whenOpen = (count: number): Trigger[] => [
    { name: CONNECTIONS, threshold: { value: count / mostConnections } },
  ];
  return {
    // Each reading costs an idle router CPU. So Envoy reads only as often as it must to stop a flood in time.
    refresh_interval: duration(Math.max(Math.floor((lastResort - shedLargest) / FLOOD_BYTES_PER_MS / 5), 5)),
    resource_monitors: [
      extension(HEAP, 'envoy.extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig', {
        max_heap_size_bytes: fullBytes,
      }),
      extension(
        CONNECTIONS,
        'envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig',
        { max_active_downstream_connections: mostConnections },
      ),
    ],
    buffer_factory_config: STREAM_CLASSES,
    actions: [
      {
        name: 'envoy.overload_actions.reduce_timeouts',
        triggers: [...between(shedLargest, shortestTimers), ...whenOpen(connections.shortestTimers)],
        typed_config: pack('envoy.config.overload.v3.ScaleTimersOverloadActionConfig', {
          timer_scale_factors: SHORTEST_TIMERS_MS.map(([timer, least]) => ({
            timer,
            min_timeout: duration(least),
          })),
        }),
      },
      // Envoy resets streams only when this action's value changes. So the value must keep changing beyond the last
      // level.
      { name: 'envoy.overload_actions.reset_high_memory_stream', triggers: between(shedLargest, resetsEnd) },
      // To refuse connections instead would refuse the probes too.
      {
        name: 'envoy.overload_actions.stop_accepting_connections',
        triggers: [...from(acceptPaused), ...whenOpen(connections.acceptPaused)],
      },
      // This action keeps a connection open until `drain_timeout`, even one that envoy/respond.lua would close at once. So
      // it must not begin when memory is short.
      { name: 'envoy.overload_actions.disable_http_keepalive', triggers: whenOpen(connections.noKeepAlive) },
    ],
    loadshed_points: [
      // This point is on the way to a cluster, so the router's own replies, and thus the probes, are spared.
      { name: 'envoy.load_shed_points.http_downstream_filter_check', triggers: from(refuseAll) },
      // A refused stream keeps its memory until the turn of Envoy's loop ends, and a turn can refuse thousands. After a
      // GOAWAY a connection's open streams go on, and its new ones cost nothing.
      { name: 'envoy.load_shed_points.http2_server_go_away_on_dispatch', triggers: from(goAway) },
      // Only these points stop the bytes that an open connection sends before a request's headers are complete.
      { name: 'envoy.load_shed_points.http1_server_abort_dispatch', triggers: from(lastResort) },
      {
        name: 'envoy.load_shed_points.http2_server_go_away_and_close_on_dispatch',
        triggers: from(lastResort),
      },
    ],
  };
}
