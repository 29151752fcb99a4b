import type { ClusterSpec } from '../envoy/cluster-spec.js';
import type { Clusters } from './context.js';

interface Progress {
  /** The clusters that have changed since `wait` began. */
  changed: Set<string>;
  wait: Promise<unknown>;
}

/** Passes on one pool's changes to its clusters, and tells when an Envoy has them all. */
export class ClusterUpdates {
  private readonly names = new Set<string>();
  private readonly byEnvoy = new Map<string, Progress>();

  constructor(private readonly clusters: Clusters) {}

  put(spec: ClusterSpec): void {
    this.clusters.put(spec);
    this.names.add(spec.name);
    for (const { changed } of this.byEnvoy.values()) changed.add(spec.name);
  }

  remove(name: string): void {
    if (!this.names.delete(name)) return;
    this.clusters.remove(name);
    for (const { changed } of this.byEnvoy.values()) changed.add(name);
  }

  /** The promises settle in the order in which they were asked for, so grants are sent in the order of the queue. */
  allDelivered(envoy: string): Promise<unknown> {
    const progress = this.byEnvoy.get(envoy) ?? { changed: new Set(this.names), wait: Promise.resolve() };
    this.byEnvoy.set(envoy, progress);
    if (progress.changed.size > 0) {
      const waits = [...progress.changed].map((name) => this.clusters.delivered(name, envoy));
      progress.wait = Promise.all([progress.wait, ...waits]).then(() => undefined);
      progress.changed.clear();
    }
    return progress.wait;
  }

  keepOnly(envoys: readonly string[]): void {
    for (const envoy of this.byEnvoy.keys()) if (!envoys.includes(envoy)) this.byEnvoy.delete(envoy);
  }
}
