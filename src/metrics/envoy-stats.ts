import { EventEmitter } from 'node:events';
import type { Server } from '@grpc/grpc-js';
import { forEachInSlices } from '../lib/time-slices.js';
import { ClientStreams } from '../xds/client-streams.js';
import { decode, serviceDefinition, type Decoded } from '../xds/protobuf.js';

/** How long a disconnected Envoy's counters are remembered. If it returns within this time, they are not added twice. */
const REMEMBER_MS = 3_600_000;
const NEW_ENVOY_SECONDS = 30;

type Flush = Decoded<'envoy.service.metrics.v3.StreamMetricsMessage'>;
type Stream = AsyncIterable<Flush>;

/** Stats by name, as of one flush. */
export type Values = ReadonlyMap<string, number>;

/** By how much each counter has grown. */
export type Growth = Values;

interface Reporter {
  counters: Values;
  gauges: Values;
  /** By how much each counter has grown since the flush before, if it has. */
  growth: Values;
  stream: Stream;
  /** Set once the stream has ended. */
  forget?: NodeJS.Timeout;
}

/** Receives each Envoy's stats, and adds up their counters so that the totals never fall. */
export class EnvoyStats extends EventEmitter<{ report: []; baseline: []; growth: [Growth] }> {
  private readonly sums = new Map<string, number>();
  /** By node id. */
  private readonly reporters = new Map<string, Reporter>();
  private readonly streams = new ClientStreams();

  addTo(server: Server): void {
    server.addService(serviceDefinition('envoy.service.metrics.v3.MetricsService'), {
      StreamMetrics: this.streams.handler<Flush>((stream) => this.read(stream)),
    });
  }

  close(): void {
    this.streams.close();
  }

  /** Each counter's sum over all Envoys, past and present. A counter stays here when Envoy drops it. */
  get totals(): Values {
    return this.sums;
  }

  /** The last flush of each Envoy that is connected, by node id. */
  current(): Map<string, Pick<Reporter, 'counters' | 'gauges' | 'growth'>> {
    return new Map([...this.reporters].filter(([, { forget }]) => !forget));
  }

  /** Drops a total that is of no more use, unless an Envoy still has the counter. */
  release(name: string): void {
    if (![...this.reporters.values()].some(({ counters }) => counters.has(name))) this.sums.delete(name);
  }

  private async read(stream: Stream): Promise<void> {
    let envoy = '';
    try {
      for await (const flush of stream) {
        envoy = flush.identifier?.node?.id ?? envoy;
        await this.take(envoy, stream, flush);
      }
    } finally {
      const reporter = this.reporters.get(envoy);
      if (reporter?.stream === stream)
        reporter.forget = setTimeout(() => this.reporters.delete(envoy), REMEMBER_MS).unref();
    }
  }

  private async take(envoy: string, stream: Stream, flush: Flush): Promise<void> {
    const [counters, gauges] = [new Map<string, number>(), new Map<string, number>()];
    await forEachInSlices(flush.envoy_metrics, (bytes) => {
      const { name, metric } = decode('envoy.service.metrics.v3.MetricFamily', bytes);
      if (metric[0]?.counter) counters.set(name, metric[0].counter.value);
      else if (metric[0]?.gauge) gauges.set(name, metric[0].gauge.value);
    });

    const last = this.reporters.get(envoy);
    const uptime = (values: Values): number => values.get('server.uptime') ?? 0;
    const earlier = last && uptime(gauges) >= uptime(last.gauges) ? last.counters : undefined;
    clearTimeout(last?.forget);
    const reporter = { counters, gauges, growth: last?.growth ?? new Map<string, number>(), stream };
    this.reporters.set(envoy, reporter);
    const growth = new Map<string, number>();
    await forEachInSlices(counters, ([name, value]) => {
      const before = earlier?.get(name) ?? 0;
      if (value !== before) growth.set(name, value > before ? value - before : value);
    });
    // The sums change without a pause in between, so that no scrape has the errors of one flush and the calls of another.
    for (const [name, more] of growth) this.sums.set(name, (this.sums.get(name) ?? 0) + more);
    // The first flush of an Envoy that has outlived a control plane holds all that it has ever counted.
    if (earlier || uptime(gauges) <= NEW_ENVOY_SECONDS) this.emit('growth', (reporter.growth = growth));
    else this.emit('baseline');
    this.emit('report');
  }
}
