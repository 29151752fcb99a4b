import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ControlPlane, type ControlPlaneSettings } from '../control-plane/control-plane.js';
import { bootstrap } from '../envoy/bootstrap.js';
import { UserError } from '../errors.js';
import { formatHostPort, type HostPort } from '../host-port.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import { EnvoyAdmin } from '../local/envoy-admin.js';
import { findEnvoy } from '../local/envoy-binary.js';
import { startEnvoy } from '../local/envoy-process.js';
import { assertPortFree } from '../local/ports.js';
import type { Verdict } from '../routing/model.js';
import type { Source } from '../sources/source.js';
import type { Logger } from '../telemetry/logger.js';
import { startGrpcServer } from '../xds/grpc-server.js';
import { logProblem, problemOf } from './report.js';
import type { Environment } from './settings/environment.js';
import { readEnvoyWorkers, readShutdownSettings } from './settings/process.js';
import { drain, shutdownSignal, type OwnEnvoy } from './shutdown.js';
import { startStatusPage } from './status-page.js';
import { startTelemetry } from './telemetry.js';

const FREE_LOOPBACK_PORT = { host: '127.0.0.1', port: 0 };

/** The flags that `serve` and `dev` share, about who runs Envoy and how it finds us. */
export interface EnvoyFlags {
  envoy: boolean;
  xdsAddr?: HostPort;
  xdsInsecure?: boolean;
  sidecarAdminAddr?: HostPort;
}

export interface RouterOptions {
  env: Environment;
  flags: EnvoyFlags;
  settings: ControlPlaneSettings;
  metricsAddress: HostPort;
  source: Source;
  watches?: () => WatchState[];
  onVerdict?: (verdict: Verdict) => void;
  /** Called once the table is served, or with `--no-envoy` once it is ready to be. */
  onReady?: (plane: ControlPlane, statusUrl: string | undefined) => void;
}

/** Returns the Envoy to run, once it is sure that it can be. */
async function prepareEnvoy({ flags, settings }: RouterOptions, log: Logger): Promise<string | undefined> {
  if (!flags.envoy) {
    if (!flags.xdsAddr)
      throw new UserError('--no-envoy needs --xds-addr HOST:PORT, the address that `bootstrap` is given.');
    return undefined;
  }
  if (flags.sidecarAdminAddr) throw new UserError('--sidecar-admin-addr goes with --no-envoy.');
  await assertPortFree(settings.dataPlane.addresses.public, '--routerPort');
  await assertPortFree(settings.dataPlane.addresses.internal, '--routerInternalPort');
  return findEnvoy((line) => log.info(line));
}

async function runEnvoy(
  binary: string,
  xdsAddress: HostPort,
  workers: number,
  log: Logger,
): Promise<OwnEnvoy> {
  const file = bootstrap({ nodeId: 'local', xdsAddress, adminAddress: FREE_LOOPBACK_PORT });
  const child = await startEnvoy({ binary, bootstrap: file, workers }, log);
  log.info({ pid: child.pid, admin: formatHostPort(child.adminAddress()) }, 'Envoy started');
  return { admin: new EnvoyAdmin(() => child.adminAddress()), stop: () => child.stop() };
}

function sidecar(address: HostPort): OwnEnvoy {
  const admin = new EnvoyAdmin(() => address);
  return { admin, stop: () => admin.quit() };
}

/** Runs the router until SIGINT or SIGTERM, then drains it. */
export async function runRouter(options: RouterOptions, log: Logger): Promise<void> {
  const { env, flags, settings, source } = options;
  const [workers, shutdown] = [readEnvoyWorkers(env), readShutdownSettings(env)];
  const binary = await prepareEnvoy(options, log);

  const plane = new ControlPlane(settings, log);
  plane.routes.on('verdict', (verdict) => {
    if (verdict.reason !== 'RouteAdmitted') logProblem(problemOf(verdict), log);
    options.onVerdict?.(verdict);
  });
  const xds = { address: flags.xdsAddr ?? FREE_LOOPBACK_PORT, insecure: flags.xdsInsecure ?? false };
  let envoy: OwnEnvoy | undefined = flags.sidecarAdminAddr && sidecar(flags.sidecarAdminAddr);
  const { metricsAddress: address, watches = () => [] } = options;
  const telemetry = await startTelemetry({ env, address, plane, admin: () => envoy?.admin, watches, log });
  const statusPage = await startStatusPage({ env, plane, settings, log });
  const grpc = await startGrpcServer(xds, [...plane.services, ...telemetry.services], log);
  const signal = shutdownSignal();
  const stopped = once(signal, 'abort');
  if (binary) envoy = await runEnvoy(binary, grpc.address, workers, log);

  const start = async (): Promise<void> => {
    await source.start((changes) => {
      for (const problems of changes.problems.values())
        for (const problem of problems) logProblem(problem, log);
      plane.apply(changes);
    });
    grpc.setServing(true);
    while (envoy && !signal.aborted && !(await envoy.admin.isLive())) await sleep(20);
    if (signal.aborted) return;
    log.info(
      {
        address: formatHostPort(settings.dataPlane.addresses.public),
        xds: formatHostPort(grpc.address),
        status: statusPage?.url,
      },
      'ready',
    );
    options.onReady?.(plane, statusPage?.url);
  };
  await Promise.race([start(), stopped]);
  await stopped;

  log.info('draining');
  grpc.setServing(false);
  await drain(plane, envoy, shutdown, log);
  plane.close();
  await Promise.all([source.stop(), telemetry.stop(), statusPage?.stop(), grpc.stop()]);
}
