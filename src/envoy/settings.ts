import type { DialSettings } from '../activator/context.js';
import type { HostPort } from '../host-port.js';
import type { ObservationSettings } from './observation.js';

/** All that shapes Envoy's configuration, apart from Fission's objects. */
export interface DataPlaneSettings {
  addresses: { public: HostPort; internal: HostPort };
  dial: DialSettings;
  tcpKeepAliveMs: number;
  reuseConnections: boolean;
  /** How much of a request's body is kept, so that a failed dial can be retried. */
  retryBufferBytes: number;
  streamIdleMs: number;
  sliceCache: boolean;
  useEncodedPath: boolean;
  structuredErrors: boolean;
  debug: boolean;
  /** The share of new traces that are marked as sampled. */
  sampleRatio: number;
  /** What `/_version` reports. */
  fissionVersion: string;
  observation: ObservationSettings;
}
