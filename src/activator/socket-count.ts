import { CLUSTER_SUFFIXES } from '../contract/clusters.js';
import type { LoadReport } from '../xds/load-report.js';

/**
 * Counts each Envoy's WebSockets, so that admission can keep memory for their buffers. Admission sees the counts of one
 * function only. A socket that has closed is counted until the next load report.
 */
export class SocketCount {
  private readonly counts = new Map<string, { open: number; opening: number }>();

  note({ envoy, clusters }: LoadReport): void {
    let open = 0;
    for (const [name, { inProgress }] of clusters)
      if (name.endsWith(CLUSTER_SUFFIXES.sockets)) open += inProgress;
    this.of(envoy).open = open;
  }

  /** Counts a handshake that has its grant. `others` leaves it out, and `end` must be called once it is over. */
  begin(envoy: string): { others: number; end: (isOpen: boolean) => void } {
    const count = this.of(envoy);
    return {
      others: count.open + count.opening++,
      end(isOpen) {
        count.opening--;
        if (isOpen) count.open++;
      },
    };
  }

  forget(envoy: string): void {
    this.counts.delete(envoy);
  }

  private of(envoy: string): { open: number; opening: number } {
    const count = this.counts.get(envoy) ?? { open: 0, opening: 0 };
    this.counts.set(envoy, count);
    return count;
  }
}
