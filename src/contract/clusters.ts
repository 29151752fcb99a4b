/** The names of clusters. Admission finds a pool's clusters by their names alone. */

/** Where admission sends a request for which no pod has capacity. */
export const MISS_CLUSTER = 'miss';

/** The same, for a request that may be answered before all of its body has been sent. */
export const LINGERING_MISS_CLUSTER = 'miss.lingering';

/**
 * A request's route names this while it waits for a grant. Admission names it for a WebSocket's handshake, which then waits
 * where it is. It has no endpoints, and a request reaches it only if the control plane has not answered.
 */
export const UNGRANTED_CLUSTER = 'ungranted';

/** Refuses every request. Admission sends one here when memory is too short for its function to have more. */
export const SHED_CLUSTER = 'shed';

/** No cluster has this name. It is for a request that must be matched again before it goes anywhere. */
export const NO_CLUSTER = 'none';

/** The control plane replica that configures this Envoy. The hook and the other calls of Envoy's workers go there. */
export const REPLICA_CLUSTER = 'control-plane.replica';

export const CLUSTER_SUFFIXES = {
  /** What a request is sent to: it tries the pod's cluster, and after a failure `miss`. */
  attempts: '.attempts',
  /** The same pod again, for WebSockets that do not count against its cap. */
  sockets: '.sockets',
  /** A sentinel: an Envoy that has it passes over the pod. */
  retired: '.retired',
  /** A sentinel: while it exists, every request of the pool goes to the hook. */
  queue: '.queue',
} as const;

export const backendCluster = (pool: string, index: number): string => `${pool}.${index}`;
export const socketsCluster = (cluster: string): string => cluster + CLUSTER_SUFFIXES.sockets;
export const attemptsCluster = (cluster: string): string => cluster + CLUSTER_SUFFIXES.attempts;
export const retiredSentinel = (cluster: string): string => cluster + CLUSTER_SUFFIXES.retired;
export const queueSentinel = (pool: string): string => pool + CLUSTER_SUFFIXES.queue;

export function parseBackendCluster(name: string): { pool: string; index: number } | undefined {
  const [, pool, index] = /^(.+)\.(\d{1,6})$/.exec(name) ?? [];
  return pool === undefined ? undefined : { pool, index: Number(index) };
}
