import { availableParallelism } from 'node:os';
import { bootstrap } from '../../envoy/bootstrap.js';
import type { DataPlaneSettings } from '../../envoy/settings.js';
import { UserError } from '../../lib/errors.js';
import { formatHostPort, type HostPort } from '../../lib/host-port.js';
import type { Logger } from '../../lib/logger.js';
import { assertPortFree } from '../../lib/ports.js';
import type { Environment } from '../../settings/environment.js';
import { workersFor } from '../../envoy/workers.js';
import { cpuLimit } from '../../lib/cpu-limit.js';
import { readEnvoyHeapBytes, readEnvoyWorkers } from '../../settings/process.js';
import { tlsFilesOf, type TlsFlags } from '../../settings/xds-tls.js';
import type { GrpcServerOptions } from '../../xds/grpc-server.js';
import type { OwnEnvoy } from '../shutdown.js';
import { EnvoyAdmin } from './admin.js';
import { findEnvoy } from './binary.js';
import { startEnvoy } from './process.js';

const FREE_LOOPBACK_PORT = { host: '127.0.0.1', port: 0 };

/** The flags that `serve` and `dev` share, about who runs Envoy and how it finds us. */
export interface EnvoyFlags extends TlsFlags {
  envoy: boolean;
  xdsAddr?: HostPort;
  xdsInsecure?: boolean;
  sidecarAdminAddr?: HostPort;
  /** Only `serve` has this flag. */
  readinessPort?: number;
}

export interface EnvoyPlan {
  xds: GrpcServerOptions;
  /** Resolves with the Envoy that this process must stop on exit, if any: a child or a sidecar. */
  start(xdsAddress: HostPort): Promise<OwnEnvoy | undefined>;
}

function sidecar(address: HostPort): OwnEnvoy {
  const admin = new EnvoyAdmin(() => address);
  return { admin, stop: () => admin.quit() };
}

/** Works out who runs Envoy, and fails now if it cannot be done. */
export async function planEnvoy(
  flags: EnvoyFlags,
  { addresses, tls, operatorFilters }: DataPlaneSettings,
  env: Environment,
  log: Logger,
): Promise<EnvoyPlan> {
  const { xdsAddr, sidecarAdminAddr, readinessPort } = flags;
  const xds = {
    address: xdsAddr ?? FREE_LOOPBACK_PORT,
    insecure: flags.xdsInsecure ?? false,
    tls: tlsFilesOf(flags),
  };
  if (!flags.envoy) {
    if (!xdsAddr)
      throw new UserError('--no-envoy needs --xds-addr HOST:PORT, the address that `bootstrap` is given.');
    if (readinessPort) throw new UserError('With --no-envoy, give --readiness-port to `bootstrap` instead.');
    return { xds, start: () => Promise.resolve(sidecarAdminAddr && sidecar(sidecarAdminAddr)) };
  }
  if (sidecarAdminAddr ?? xds.tls)
    throw new UserError('--sidecar-admin-addr and --xds-cert go with --no-envoy.');
  const workers = readEnvoyWorkers(env) ?? workersFor(cpuLimit(), availableParallelism());
  const heapBytes = readEnvoyHeapBytes(env);
  await assertPortFree(addresses.public, '--routerPort');
  await assertPortFree(addresses.internal, '--routerInternalPort');
  if (tls) await assertPortFree(tls.address, 'FISSION_ENVOY_TLS_PORT');
  const readinessAddress = readinessPort ? { ...addresses.public, port: readinessPort } : undefined;
  if (
    [addresses.public, addresses.internal, tls?.address].some(
      (other) => other && other.port === readinessPort,
    )
  )
    throw new UserError(
      `--readiness-port is ${readinessPort}, but must differ from the router's other ports.`,
    );
  if (readinessAddress) await assertPortFree(readinessAddress, '--readiness-port');
  const binary = await findEnvoy(
    (line) => log.info(line),
    (line) => log.warn(line),
  );

  const start = async (address: HostPort): Promise<OwnEnvoy> => {
    const link = { address, replicated: false };
    const file = bootstrap({
      nodeId: 'local',
      link,
      protocol: 'delta',
      heapBytes,
      adminAddress: FREE_LOOPBACK_PORT,
      readinessAddress,
    });
    const child = await startEnvoy(
      { binary, bootstrap: file, workers, isStrict: operatorFilters.length > 0 },
      log,
    );
    log.info({ pid: child.pid, admin: formatHostPort(child.adminAddress()) }, 'Envoy started');
    return {
      admin: new EnvoyAdmin(() => child.adminAddress()),
      stop: () => child.stop(),
      kill: () => child.kill(),
    };
  };
  return { xds, start };
}
