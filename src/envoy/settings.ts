import type { ClientLimits } from '../contract/limits.js';
import type { DialSettings } from '../fission/dialling.js';
import type { KeySources } from '../fission/key-sets.js';
import type { HostPort } from '../lib/host-port.js';
import type { TableOptions } from '../routing/route-table.js';
import type { ProxySettings } from './client-address.js';
import type { ObservationSettings } from './features/access-log.js';
import type { OperatorFilter } from './features/operator-filters.js';
import type { RecordingSettings } from './features/recording.js';
import type { TracingSettings } from './features/tracing.js';
import type { MemoryBudget } from './memory.js';
import type { Provider } from './policies/oidc.js';
import type { TlsSettings } from './tls.js';

/** All that shapes Envoy's configuration, apart from Fission's objects. */
export interface DataPlaneSettings {
  addresses: { public: HostPort; internal: HostPort };
  tls?: TlsSettings;
  proxies: ProxySettings;
  operatorFilters: OperatorFilter[];
  providers: Provider[];
  /** Absent when there is nowhere to find a key set. */
  keys?: KeySources;
  /** If this is off, an async call is answered with 501. */
  takesAsync: boolean;
  clients: ClientLimits;
  dial: DialSettings;
  tcpKeepAliveMs: number;
  reuseConnections: boolean;
  memory: MemoryBudget;
  streamIdleMs: number;
  sliceCache: boolean;
  useEncodedPath: boolean;
  /** Whether a closed trigger's 503 says why it is closed. */
  explainsFaults?: boolean;
  structuredErrors: boolean;
  debug: boolean;
  /** These two are set when the public listener asks for a JWT. */
  jwtSigningKey?: string;
  loginPath?: string;
  /** Set when the internal listener asks for a signature. The secret itself stays in the control plane. */
  signatures?: { derivedKeys: string[]; bodyTimeoutMs: number };
  tracing: TracingSettings;
  /** What `/_version` reports. */
  fissionVersion: string;
  observation: ObservationSettings;
  /** Absent when records would have nowhere to go. */
  recording?: RecordingSettings;
}

const REDACTED = '[redacted]';

/** The settings with their secrets replaced. They give a configuration of the same shape, which may be shown. */
export function withoutSecrets(settings: DataPlaneSettings): DataPlaneSettings {
  const { jwtSigningKey, signatures, tracing } = settings;
  const collector = tracing.collector && {
    ...tracing.collector,
    headers: tracing.collector.headers.map(({ key }) => ({ key, value: REDACTED })),
  };
  return {
    ...settings,
    jwtSigningKey: jwtSigningKey && REDACTED,
    signatures: signatures && { ...signatures, derivedKeys: signatures.derivedKeys.map(() => REDACTED) },
    tracing: { ...tracing, collector },
    operatorFilters: settings.operatorFilters.map((filter) => ({ ...filter, config: { config: REDACTED } })),
  };
}

export const tableOptions = ({ loginPath, memory, providers, proxies }: DataPlaneSettings): TableOptions => ({
  loginPath,
  catchAllLimit: memory.catchAlls,
  providers: providers.map(({ name }) => name),
  isAddressHidden: proxies.isAddressHidden,
  trustsProxies: proxies.trusted.length > 0,
});
