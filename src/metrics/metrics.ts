import { once } from 'node:events';
import { setImmediate as yieldToEvents, setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import type { AsyncCalls } from '../async/async-calls.js';
import type { ControlPlane } from '../control-plane/control-plane.js';
import { STATS_FLUSH_MS } from '../envoy/stats.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import type { RecordCounts } from '../recorder/write-queue.js';
import { ActivationMetrics } from './activation-metrics.js';
import { controlPlaneMetrics } from './control-plane-metrics.js';
import { envoyMetrics } from './envoy-metrics.js';
import { EnvoyStats } from './envoy-stats.js';
import { policyMetrics } from './policy-metrics.js';
import { recordMetrics } from './record-metrics.js';
import { requestMetrics } from './request-metrics.js';
import { subjectsOf, type Subjects } from './subjects.js';

/** An Envoy tries to reconnect at least twice a second, so this allows it three tries. */
const RECONNECTION_MS = 1500;

const CHUNK_LENGTH = 32 * 1024;

/** Gathers every metric for a scrape. */
export class Metrics {
  readonly stats = new EnvoyStats();
  private readonly registry: Registry;
  private readonly activation: ActivationMetrics;
  private readonly caughtUp: Promise<void>;
  private known?: { revision: number; subjects: Promise<Subjects> };

  constructor(
    private readonly plane: ControlPlane,
    watches: () => WatchState[],
    private readonly records?: RecordCounts,
    private readonly asyncCalls?: AsyncCalls,
  ) {
    this.registry = controlPlaneMetrics(plane, watches);
    this.activation = new ActivationMetrics(plane.activator);
    this.caughtUp = this.catchUp();
  }

  /** Yields the scrape in chunks, so that a large one does not block the event loop. */
  async *text(): AsyncIterable<string> {
    await this.caughtUp;
    const subjects = await this.subjects();
    const families = [
      ...(await requestMetrics(this.stats, subjects)),
      ...(await envoyMetrics(this.stats, subjects)),
      ...(await this.activation.collect(subjects)),
      ...(await policyMetrics(this.stats, this.plane)),
      ...(this.records ? recordMetrics(this.records, this.stats) : []),
    ];
    let chunk = (await this.registry.metrics()) + ((await this.asyncCalls?.metrics()) ?? '');
    for (const family of families) {
      for (const lines of family.lines()) {
        chunk += lines;
        if (chunk.length < CHUNK_LENGTH) continue;
        yield chunk;
        chunk = '';
        await yieldToEvents();
      }
    }
    yield chunk;
  }

  private subjects(): Promise<Subjects> {
    const { table } = this.plane;
    if (this.known?.revision !== table.revision)
      this.known = { revision: table.revision, subjects: subjectsOf(table) };
    return this.known.subjects;
  }

  /** Waits for every Envoy's first stats. A sum over only some of them would look like a counter reset. */
  private async catchUp(): Promise<void> {
    const signal = AbortSignal.timeout(STATS_FLUSH_MS * 1.5 + RECONNECTION_MS);
    const allReported = (): boolean => {
      const [envoys, reported] = [this.plane.ads.envoys(), this.stats.current()];
      return envoys.length > 0 && envoys.every(({ id }) => reported.has(id));
    };
    const untilAllReported = async (): Promise<void> => {
      while (!signal.aborted && !allReported())
        await once(this.stats, 'report', { signal }).catch(() => undefined);
    };
    await untilAllReported();
    // If an Envoy has outlived the last control plane, others may have too, and not yet be connected again.
    const uptimes = [...this.stats.current().values()].map(({ gauges }) => gauges.get('server.uptime') ?? 0);
    if (uptimes.some((seconds) => seconds > process.uptime()))
      await sleep(RECONNECTION_MS).then(untilAllReported);
  }
}
