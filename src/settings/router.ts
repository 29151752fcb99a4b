import { isIP } from 'node:net';
import os from 'node:os';
import type { ControlPlaneSettings } from '../control-plane/control-plane.js';
import type { DataPlaneSettings } from '../envoy/settings.js';
import { UserError } from '../lib/errors.js';
import type { HostPort } from '../lib/host-port.js';
import { readAsyncEnabled } from './async.js';
import {
  readAccessSettings,
  readKeySources,
  readLoginSettings,
  readSignatureSettings,
  readUnverifiedLimits,
} from './authentication.js';
import { readProxySettings, readTlsSettings } from './connections.js';
import { readDial, readKeepAliveMs, readLookupTimeoutMs } from './dialling.js';
import type { Environment } from './environment.js';
import { readSliceCache } from './kubernetes.js';
import { readMemoryBudget } from './memory.js';
import { readObservationSettings } from './observation.js';
import { readProviders } from './oidc.js';
import { readPeerSettings } from './peers.js';
import { readOperatorFilters } from './operator-filters.js';
import { readRecordingSettings, readRedisUrl } from './recorder.js';
import { readTracingSettings } from './tracing.js';

export interface RouterPorts {
  routerPort: number;
  routerInternalPort: number;
}

/** Every interface, with IPv6 if the machine has it, as Go's `:PORT` is. */
export function anyHost(): string {
  const addresses = Object.values(os.networkInterfaces()).flat();
  return addresses.some((address) => address?.family === 'IPv6') ? '::' : '0.0.0.0';
}

/** `host` is for an address that names none, and `usualPort` for when there is no address. */
export function readMetricsAddress(env: Environment, host: string, usualPort: number): HostPort {
  if (env.lenient.flag('FISSION_TEST_EPHEMERAL_SERVERS', false)) return { host, port: 0 };
  return env.address('METRICS_ADDR', host) ?? { host, port: usualPort };
}

/** Where the listeners bind, which is `host` unless FISSION_ENVOY_HOST says otherwise. */
export function readHost(env: Environment, host: string): string {
  return env.read('FISSION_ENVOY_HOST', 'an IP address', (text) => (isIP(text) ? text : undefined)) ?? host;
}

export function readDataPlaneSettings(env: Environment, ports: RouterPorts, host: string): DataPlaneSettings {
  if (ports.routerPort === ports.routerInternalPort) {
    throw new UserError(
      `--routerPort and --routerInternalPort are both ${ports.routerPort}, but must differ.`,
    );
  }
  const bound = readHost(env, host);
  const version = (text: string): string | undefined => (/^[\w.+-]{1,64}$/.test(text) ? text : undefined);
  return {
    addresses: {
      public: { host: bound, port: ports.routerPort },
      internal: { host: bound, port: ports.routerInternalPort },
    },
    tls: readTlsSettings(env, bound, [ports.routerPort, ports.routerInternalPort]),
    proxies: readProxySettings(env),
    operatorFilters: readOperatorFilters(env),
    providers: readProviders(env),
    keys: readKeySources(env),
    takesAsync: readAsyncEnabled(env),
    clients: {
      headersMs: env.milliseconds('FISSION_ENVOY_HEADERS_TIMEOUT', 60_000),
      idleMs: env.milliseconds('FISSION_ENVOY_IDLE_TIMEOUT', 3_600_000),
      stallMs: env.milliseconds('FISSION_ENVOY_STALL_TIMEOUT', 60_000),
    },
    dial: readDial(env),
    tcpKeepAliveMs: readKeepAliveMs(env),
    reuseConnections: !env.flag('ROUTER_ROUND_TRIP_DISABLE_KEEP_ALIVE', false),
    memory: readMemoryBudget(env),
    streamIdleMs: env.milliseconds('ROUTER_STREAM_IDLE_TIMEOUT', 60_000),
    sliceCache: readSliceCache(env),
    useEncodedPath: env.flag('USE_ENCODED_PATH', false),
    structuredErrors: env.lenient.flag('ROUTER_STRUCTURED_ERRORS', true),
    debug: env.flag('DEBUG_ENV', false),
    ...readAccessSettings(env),
    tracing: readTracingSettings(env),
    observation: readObservationSettings(env),
    recording: readRedisUrl(env) && readRecordingSettings(env),
    fissionVersion:
      env.read('FISSION_ENVOY_FISSION_VERSION', 'a version such as v1.27.0', version) ?? 'v1.27.0',
  };
}

export function readControlPlaneSettings(
  env: Environment,
  dataPlane: DataPlaneSettings,
  executorUrl: URL,
): ControlPlaneSettings {
  return {
    dataPlane,
    activator: {
      dial: dataPlane.dial,
      sliceCache: dataPlane.sliceCache,
      endpointBalancing: env.lenient.flag('ROUTER_ENDPOINTSLICE_ENDPOINT_LB', false),
      lookupTimeoutMs: readLookupTimeoutMs(env),
      queueTimeoutMs: env.milliseconds('FISSION_ENVOY_QUEUE_TIMEOUT', 15_000),
      queueLength: env.integer('FISSION_ENVOY_QUEUE_LENGTH', 10_000, 1),
      heldLimit: dataPlane.memory.heldRequests,
    },
    peers: readPeerSettings(env),
    login: readLoginSettings(env),
    signatures: readSignatureSettings(env),
    webhooks: dataPlane.keys && readUnverifiedLimits(env),
    executor: {
      url: executorUrl,
      secret: env.text('FISSION_INTERNAL_AUTH_SECRET'),
      untapTimeoutMs: env.lenient.milliseconds('ROUTER_UNTAP_SERVICE_TIMEOUT', 3_600_000),
    },
  };
}
