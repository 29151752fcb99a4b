import type { OverloadManager } from '../generated/envoy/config/overload/v3/OverloadManager.js';
import { extension } from './values.js';

const MOST_CONNECTIONS = 100_000;

export function overloadManager(): OverloadManager {
  const connections = extension(
    'envoy.resource_monitors.global_downstream_max_connections',
    'envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig',
    { max_active_downstream_connections: MOST_CONNECTIONS },
  );
  return { resource_monitors: [connections] };
}
