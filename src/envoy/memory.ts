/** How Envoy's memory is shared out. Every budget is a part of the heap, so one setting sizes them all. */
import { HEADER_LIMITS } from '../contract/limits.js';
import { MOST_SIGNED_BYTES } from '../contract/processors.js';

const KIB = 1024;
const MIB = KIB * KIB;

/** What Envoy needs for a request that waits for a pod, apart from its body. Measured. */
export const HELD_REQUEST_BYTES = 110 * KIB;
/** What a call or a WebSocket takes on top of its usual memory if it stalls, and what it then takes in all. Measured. */
export const STALL_BYTES = 80 * KIB;
export const STALLED_BYTES = 128 * KIB;
/** What Envoy needs for one key of a rate limit and its bucket, measured with the longest key. */
export const RATE_LIMIT_KEY_BYTES = KIB;

/** What Envoy needs for a request's header, however short it is. Measured. */
const HEADER_LINE_BYTES = 500;
/** Envoy and Apache allow this many by default, so clients keep below it. */
const FEWEST_HEADER_LINES = 100;

/** Envoy builds all filters and logs anew for each filter chain. Measured. */
const TLS_CHAIN_BYTES = 1.3 * MIB;
/** The heap that an idle Envoy has in use. Measured. */
const IDLE_BYTES = 27 * MIB;

/** What a connection to a pod buffers in each direction before it stops reading. More makes long bodies no faster. */
export const CONNECTION_BYTES = 32 * KIB;

/** The same, for a client's connection. Envoy reads this much from each in one turn of its loop, and cannot read less. */
const CLIENT_BYTES = 16 * KIB;

/** The same, for a WebSocket's connection to its pod. A socket that stalls keeps its buffers full, and cannot be shed. */
export const SOCKET_BYTES = 8 * KIB;

/** A compressor writes into the buffer that holds a sniffed reply, one slice ahead of what it has read. */
const COMPRESSOR_BYTES = 17 * KIB;

/** What the pipe to the holding listener buffers for each request, as does the connection at each of its ends. */
export const PIPE_BYTES = 8 * KIB;

/** The bytes in use at which each step of shedding begins. docs/reference/resilience.md describes the steps. */
export interface SheddingLevels {
  /** The functions with the most requests are refused, timers begin to shrink, and the largest streams are reset. */
  shedLargest: number;
  shortestTimers: number;
  /** A function may have only one request, unless its requests end quickly. */
  oneEach: number;
  /** An HTTP/2 connection takes no new stream. This stops a flood of them before it has every call refused. */
  goAway: number;
  /** No request goes to a function. */
  refuseAll: number;
  /** New connections wait in the kernel's backlog. This level is above `refuseAll`, so that probes get through while calls are refused. */
  acceptPaused: number;
  /** A connection that sends anything is closed. */
  lastResort: number;
}

/** The numbers of open connections at which each step against a crowd of them begins. */
export interface ConnectionLevels {
  /** A connection is closed after its next reply. */
  noKeepAlive: number;
  shortestTimers: number;
  /** New connections wait in the kernel's backlog. */
  acceptPaused: number;
}

export interface MemoryBudget {
  /** How much of a request's body is kept, so that a failed dial can be retried. */
  retryBytes: number;
  /** The longest reply whose type is sniffed. It is held whole. */
  sniffedBytes: number;
  /** The limits on a request's headers. Envoy holds them whole, in several copies. */
  headers: typeof HEADER_LIMITS;
  shedding: SheddingLevels;
  /** What bodies may take together while their signatures are being checked. */
  unverifiedBytes: number;
  /** The longest body of a signed call. Envoy holds it whole, so it may take a third of the room that an idle Envoy has. */
  signedBodyBytes: number;
  /** Requests that may wait for a pod. */
  heldRequests: number;
  /** The functions whose first call is admitted however short memory is. */
  busyFunctions: number;
  connections: ConnectionLevels;
  /** How long a connection stays open once Envoy has decided to close it, even over HTTP/1. */
  drainMs: number;
  /** The TLS port's filter chains. A certificate has one for each group of peers. */
  tlsChains: number;
  /** Triggers whose path begins with a variable. */
  catchAlls: number;
  /** The keys that all rate limits together remember. */
  rateLimitKeys: number;
}

const clamp = (value: number, least: number, most: number): number =>
  Math.floor(Math.min(Math.max(value, least), most));

function sheddingLevels(heapBytes: number): SheddingLevels {
  // Envoy's code and its allocator's caches lie outside the heap. In a small container they need more than the quarter
  // that is left for them, so there the last level is below the heap's size.
  const lastResort = clamp(1.2 * heapBytes - 52 * MIB, heapBytes * 0.8, heapBytes);
  // A flood on a fast link adds tens of MiB before a step takes effect.
  const margin = Math.min(lastResort / 10 + 30 * MIB, lastResort * 0.45);
  const below = (share: number): number => Math.floor(lastResort - share * margin);
  return {
    shedLargest: below(1),
    shortestTimers: below(0.85),
    oneEach: below(0.6),
    goAway: below(0.4),
    refuseAll: below(0.2),
    acceptPaused: below(0.1),
    lastResort,
  };
}

/**
 * What each open connection may take if all send at once, before any step of shedding can act. Measured. A call that may
 * stall is given more, so calls are refused for want of memory before their number can make a probe's connection wait.
 */
const BUSY_CONNECTION_BYTES = 96 * KIB;

/** How many connections a flood over loopback opens in a millisecond, at most. */
const FLOOD_CONNECTIONS_PER_MS = 10;

function connectionLevels({ refuseAll }: SheddingLevels): ConnectionLevels {
  // An Envoy with few triggers leaves the most room for calls, and is idle with about half the usual memory.
  const most = (refuseAll - IDLE_BYTES / 2) / BUSY_CONNECTION_BYTES;
  const part = (share: number): number => Math.floor(share * most);
  return {
    noKeepAlive: part(0.8),
    shortestTimers: part(0.93),
    acceptPaused: part(1),
  };
}

/**
 * The memory that held requests must leave alone. Half is what Envoy takes when idle. The other half is for a burst of
 * refusals, each of which keeps about 10 KiB until the turn of Envoy's loop ends.
 */
const UNHELD_BYTES = 2 * IDLE_BYTES;

/** How many held requests fit below this level, with a sixth of the room left for everything else. */
export const heldRequestsBelow = (bytes: number): number =>
  Math.floor((Math.max(bytes - UNHELD_BYTES, bytes / 2) * (5 / 6)) / HELD_REQUEST_BYTES);

export function memoryBudget(heapBytes: number): MemoryBudget {
  const shedding = sheddingLevels(heapBytes);
  const connections = connectionLevels(shedding);
  // One request may make Envoy hold this much of its body, and as much of its headers. It is little up to a heap of 192 MiB,
  // so that hundreds of uploads fit, and so that shedding can outrun a burst of headers. It reaches 1 MiB at a heap of 2 GiB.
  const requestBytes = clamp((heapBytes - 128 * MIB) / 1920, CONNECTION_BYTES, MIB);
  return {
    shedding,
    retryBytes: requestBytes,
    sniffedBytes: Math.min(requestBytes - COMPRESSOR_BYTES, 256 * KIB),
    headers: {
      // Envoy doubles an HTTP/1 connection's buffer for headers as it fills, and keeps it. So the limit is a power of two.
      kibibytes: Math.min(2 ** Math.floor(Math.log2(requestBytes / KIB)), HEADER_LIMITS.kibibytes),
      count: clamp(requestBytes / HEADER_LINE_BYTES, FEWEST_HEADER_LINES, HEADER_LIMITS.count),
    },
    unverifiedBytes: Math.floor(heapBytes / 8),
    signedBodyBytes: clamp((shedding.oneEach - IDLE_BYTES) / 3 / MIB, 1, MOST_SIGNED_BYTES / MIB) * MIB,
    heldRequests: heldRequestsBelow(shedding.shedLargest),
    busyFunctions: Math.floor((shedding.goAway - shedding.shedLargest) / STALLED_BYTES),
    catchAlls: Math.floor(heapBytes / (128 * KIB)),
    rateLimitKeys: Math.floor(heapBytes / 8 / RATE_LIMIT_KEY_BYTES),
    connections,
    // A distant HTTP/2 client needs time to learn of a GOAWAY. But in a flood, the connections that wait to be closed must
    // not fill the limit by themselves.
    drainMs: clamp(connections.acceptPaused / FLOOD_CONNECTIONS_PER_MS, 50, 500),
    // Chains get a third of the free memory, because after a change of settings the old ones stay until they have drained.
    tlsChains: Math.max(Math.floor((shedding.shedLargest - IDLE_BYTES) / 3 / TLS_CHAIN_BYTES), 8),
  };
}

/** The most that a stream buffers. */
export const streamBytes = ({ sniffedBytes, retryBytes }: MemoryBudget): number =>
  Math.max(sniffedBytes + COMPRESSOR_BYTES, retryBytes);

/**
 * What a client's connection buffers. Envoy gives a stream the greater of this and `retryBytes`, so it is raised where an
 * operator has set `retryBytes` too low for sniffing.
 */
export const clientBytes = (memory: MemoryBudget): number =>
  Math.max(memory.retryBytes < streamBytes(memory) ? streamBytes(memory) : 0, CLIENT_BYTES);
