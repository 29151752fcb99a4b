import type { Server } from '@grpc/grpc-js';
import type { AsyncCalls } from '../async/async-calls.js';
import type { ControlPlane } from '../control-plane/control-plane.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import type { HostPort } from '../lib/host-port.js';
import type { Logger } from '../lib/logger.js';
import type { EnvoyStats } from '../metrics/envoy-stats.js';
import { Failures } from '../metrics/failures.js';
import { Metrics } from '../metrics/metrics.js';
import { startMetricsServer } from '../metrics/metrics-server.js';
import { dumpState } from '../metrics/state-dump.js';
import type { RecordCounts } from '../recorder/write-queue.js';
import type { Environment } from '../settings/environment.js';

export interface MetricsOptions {
  env: Environment;
  address: HostPort;
  plane: ControlPlane;
  isReady: () => boolean;
  watches: () => WatchState[];
  records?: RecordCounts;
  asyncCalls?: AsyncCalls;
  log: Logger;
}

export interface RunningMetrics {
  stats: EnvoyStats;
  failures: Failures;
  services: { addTo(server: Server): void }[];
  stop(): Promise<void>;
}

export async function startMetrics({
  address,
  plane,
  isReady,
  watches,
  records,
  asyncCalls,
  log,
}: MetricsOptions): Promise<RunningMetrics> {
  const metrics = new Metrics(plane, watches, records, asyncCalls);
  const server = await startMetricsServer(
    address,
    () => metrics.text(),
    isReady,
    () => plane.keys.keyed(),
    log,
  );
  process.on('SIGUSR2', () => dumpState(plane, watches(), log));
  return {
    stats: metrics.stats,
    failures: new Failures(plane, metrics.stats),
    services: [metrics.stats],
    stop() {
      metrics.stats.close();
      return server.stop();
    },
  };
}
