import type { Server } from '@grpc/grpc-js';
import type { ControlPlane } from '../control-plane/control-plane.js';
import type { HostPort } from '../host-port.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import type { RecordCounts } from '../recorder/write-queue.js';
import type { Logger } from '../telemetry/logger.js';
import { startMetricsServer } from '../telemetry/metrics-server.js';
import { Metrics } from '../telemetry/metrics.js';
import { dumpState } from '../telemetry/state-dump.js';
import type { Environment } from './settings/environment.js';

export interface TelemetryOptions {
  env: Environment;
  address: HostPort;
  plane: ControlPlane;
  isReady: () => boolean;
  watches: () => WatchState[];
  records?: RecordCounts;
  log: Logger;
}

export interface Telemetry {
  services: { addTo(server: Server): void }[];
  stop(): Promise<void>;
}

export async function startTelemetry({
  address,
  plane,
  isReady,
  watches,
  records,
  log,
}: TelemetryOptions): Promise<Telemetry> {
  const metrics = new Metrics(plane, watches, records);
  const server = await startMetricsServer(address, () => metrics.text(), isReady, log);
  process.on('SIGUSR2', () => dumpState(plane, watches(), log));
  return {
    services: [metrics.stats],
    stop() {
      metrics.stats.close();
      return server.stop();
    },
  };
}
