/** What pools need from the world around them. */
import type { Executor } from '../fission/executor.js';
import type { FissionFunction } from '../fission/objects.js';
import type { HostPort } from '../host-port.js';
import type { Logger } from '../telemetry/logger.js';

/** Fission's `ROUTER_ROUND_TRIP_*` ladder. */
export interface DialSettings {
  /** The first dial's limit, and the first pause. */
  timeoutMs: number;
  /** What both are multiplied by after each failure. */
  exponent: number;
  attempts: number;
  /** Failures after which the executor is asked for another address. */
  attemptsPerAddress: number;
}

export interface ActivatorSettings {
  dial: DialSettings;
  /** Off, every poolmgr request takes a slot from the executor. */
  sliceCache: boolean;
  /** Whether newdeploy and container requests go to pods rather than to the Service. */
  endpointBalancing: boolean;
  /** How long callers share one lookup of a Service before another is started. */
  lookupTimeoutMs: number;
  queueTimeoutMs: number;
  /** For one function. */
  queueLength: number;
  /** For all functions together. */
  heldLimit: number;
}

/** Somewhere to send requests. */
export interface Upstream {
  /** Always an IP address, since a DNS cluster would hold back Envoy's ACKs while it warms. */
  address: HostPort;
  /** As the executor spells it; a name for a Service. */
  spelling: string;
}

export type ClusterSpec =
  | { kind: 'marker'; name: string }
  | { kind: 'pod'; name: string; slot: string; fn: FissionFunction; upstream: Upstream }
  | { kind: 'shared'; name: string; slot: string; fn: FissionFunction; upstreams: Upstream[] };

export interface Clusters {
  put(spec: ClusterSpec): void;
  remove(name: string): void;
  /** Settles when that Envoy, or else every Envoy, has the cluster as it now stands, or has had its time. */
  delivered(name: string, envoy?: string): Promise<void>;
}

export interface Network {
  /** The IP address for a name or for itself. */
  resolve(address: HostPort): Promise<HostPort>;
  /** Opens a connection and closes it. Rejects with the system's error. */
  dial(address: HostPort, timeoutMs: number): Promise<void>;
}

export interface PoolContext {
  settings: ActivatorSettings;
  executor: Executor;
  clusters: Clusters;
  network: Network;
  log: Logger;
  /** Learnt from its replies. So it is with Istio, where each new pod deletes the earlier ones. */
  executorGivesNames?: boolean;
  /** Says whether a pool's waiters depend on Envoy's next load report. */
  awaitLoad(pool: string, awaiting: boolean): void;
}
