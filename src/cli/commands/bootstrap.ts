import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { bootstrap } from '../../envoy/bootstrap.js';
import { messageOf, UserError } from '../../errors.js';
import type { HostPort } from '../../host-port.js';

export interface BootstrapFlags {
  xdsAddr: HostPort;
  envoyAdminAddr?: HostPort;
  output?: string;
}

function save(path: string, text: string): void {
  try {
    writeFileSync(path, text);
  } catch (cause) {
    throw new UserError(`Cannot write --output: ${messageOf(cause)}`, { cause });
  }
}

export function printBootstrap(flags: BootstrapFlags): void {
  const nodeId = `envoy-${randomBytes(4).toString('hex')}`;
  const file = bootstrap({ nodeId, xdsAddress: flags.xdsAddr, adminAddress: flags.envoyAdminAddr });
  const text = `${JSON.stringify(file, undefined, 2)}\n`;
  if (flags.output === undefined) process.stdout.write(text);
  else save(flags.output, text);
}
