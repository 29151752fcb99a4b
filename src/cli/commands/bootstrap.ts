import { randomBytes } from 'node:crypto';
import { bootstrap } from '../../envoy/bootstrap.js';
import type { HostPort } from '../../host-port.js';

export interface BootstrapFlags {
  xdsAddr: HostPort;
  envoyAdminAddr?: HostPort;
}

export function printBootstrap(flags: BootstrapFlags): void {
  const nodeId = `envoy-${randomBytes(4).toString('hex')}`;
  const file = bootstrap({ nodeId, xdsAddress: flags.xdsAddr, adminAddress: flags.envoyAdminAddr });
  process.stdout.write(`${JSON.stringify(file, undefined, 2)}\n`);
}
