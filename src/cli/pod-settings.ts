/** Reads a pod's settings as the control plane will, so that one which would stop it stops the swap instead. */
import { isIP } from 'node:net';
import path from 'node:path/posix';
import { mostCertificates } from '../envoy/tls.js';
import { UserError } from '../lib/errors.js';
import { readAsyncSettings } from '../settings/async.js';
import { Environment } from '../settings/environment.js';
import { readKubernetesSettings } from '../settings/kubernetes.js';
import {
  readEnvoyHeapBytes,
  readEnvoyWorkers,
  readLogger,
  readShutdownSettings,
} from '../settings/process.js';
import { readRecordingSettings } from '../settings/recorder.js';
import { readControlPlaneSettings, readDataPlaneSettings, readMetricsAddress } from '../settings/router.js';
import { readStatusPageSettings } from '../settings/status-page.js';
import type { PodSettings } from '../swap/containers.js';
import { podInputs, type PodInputs } from '../swap/pod-inputs.js';
import { routerContainer, type PodSpec } from '../swap/workload.js';
import { DEFAULT_PORTS } from './arguments.js';

const ANY_HOST = '0.0.0.0';

/** For variables whose values only the pod will know. Any other such counts as not set. */
const STAND_INS: Record<string, string> = {
  FISSION_INTERNAL_AUTH_SECRET: 'x'.repeat(64),
  JWT_SIGNING_KEY: 'x'.repeat(64),
  FISSION_ENVOY_PEER_ADDRESS: '127.0.0.1',
  FISSION_ENVOY_TRUSTED_PROXIES: '192.0.2.1',
};

/** The settings that name a file which cannot be read outside the pod. They count as not set. */
export function unknownFiles(inputs: PodInputs): string[] {
  return Object.entries(inputs.variables).flatMap(([name, file]) =>
    /^FISSION_ENVOY_\w+_FILE$/.test(name) && file !== '' && !inputs.knows(file ?? '') ? name : [],
  );
}

export function podVariables(pod: PodSpec, inputs: PodInputs): Record<string, string | undefined> {
  const unknown = unknownFiles(inputs);
  const known = Object.entries(inputs.variables).filter(([name]) => !unknown.includes(name));
  return {
    FISSION_ENVOY_HEAP_MIB: /--heap-mib (\d+)/.exec(routerContainer(pod).command?.join(' ') ?? '')?.[1],
    ...Object.fromEntries(known.map(([name, value]) => [name, value ?? STAND_INS[name]])),
  };
}

export function podEnvironment(pod: PodSpec, inputs = podInputs(pod)): Environment {
  const variables = { KUBERNETES_SERVICE_HOST: 'in-cluster', ...podVariables(pod, inputs) };
  return new Environment({}).with(variables, (file) => inputs.files.get(path.normalize(file)));
}

function portOf(args: string[], flag: keyof typeof DEFAULT_PORTS): number {
  return Number(new RegExp(`-${flag}[ =](\\d+)`).exec(args.join(' '))?.[1] ?? DEFAULT_PORTS[flag]);
}

function read(env: Environment, args: string[]): PodSettings {
  const ports = {
    routerPort: portOf(args, 'routerPort'),
    routerInternalPort: portOf(args, 'routerInternalPort'),
  };
  const dataPlane = readDataPlaneSettings(env, ports, ANY_HOST);
  // A list of peers must hold the pod's own address, which is not known yet.
  const isListed = isIP(env.text('FISSION_ENVOY_PEERS')?.split(',')[0] ?? '') !== 0;
  readControlPlaneSettings(
    isListed ? env.with({ FISSION_ENVOY_PEERS: '' }) : env,
    dataPlane,
    new URL('http://executor'),
  );
  if (dataPlane.takesAsync) {
    const driver = env.text('STATESTORE_DSN') ? {} : { STATESTORE_DRIVER: 'memory' };
    readAsyncSettings(env.with(driver), dataPlane.addresses.internal);
  }
  for (const reader of [readLogger, readKubernetesSettings, readRecordingSettings, readStatusPageSettings])
    reader(env);
  const { delayMs, timeoutMs } = readShutdownSettings(env);
  const metrics = readMetricsAddress(env, ANY_HOST, 8080);
  return {
    workers: readEnvoyWorkers(env),
    drainMs: delayMs + timeoutMs,
    heapMib: env.text('FISSION_ENVOY_HEAP_MIB') ? readEnvoyHeapBytes(env) / 2 ** 20 : undefined,
    publicPort: ports.routerPort,
    metricsPort: [ANY_HOST, '::'].includes(metrics.host) ? metrics.port : undefined,
    tlsPort: dataPlane.tls?.address.port,
    certificates: dataPlane.tls && { folder: dataPlane.tls.folder, most: mostCertificates(dataPlane) },
    isAddressHidden: dataPlane.proxies.isAddressHidden,
  };
}

export function readPodSettings(
  pod: PodSpec,
  warn: (warning: string) => void,
  inputs = podInputs(pod),
): PodSettings {
  const env = podEnvironment(pod, inputs);
  env.warnings.sendTo((warning) => warn(`In the router's pod, ${warning}`));
  try {
    // The filters' file counts even where it cannot be read.
    const hasOperatorFilters = Boolean(inputs.variables.FISSION_ENVOY_FILTERS_FILE);
    return { ...read(env, routerContainer(pod).args ?? []), hasOperatorFilters };
  } catch (error) {
    throw error instanceof UserError ? new UserError(`The router would not start: ${error.message}`) : error;
  }
}
