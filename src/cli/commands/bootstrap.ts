import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bootstrap } from '../../envoy/bootstrap.js';
import { secretFiles, type Link } from '../../envoy/control-plane-link.js';
import { messageOf, UserError } from '../../lib/errors.js';
import type { HostPort } from '../../lib/host-port.js';
import type { Environment } from '../../settings/environment.js';
import { readEnvoyHeapBytes } from '../../settings/process.js';
import { anyHost, readHost } from '../../settings/router.js';
import { tlsFilesOf, type TlsFlags } from '../../settings/xds-tls.js';

export interface BootstrapFlags extends TlsFlags {
  xdsAddr: HostPort;
  envoyAdminAddr?: HostPort;
  readinessPort?: number;
  xdsProtocol: 'delta' | 'sotw';
  xdsReplicated?: boolean;
  output?: string;
}

const jsonText = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

function save(path: string, value: unknown): void {
  try {
    writeFileSync(path, jsonText(value));
  } catch (cause) {
    throw new UserError(`Cannot write --output: ${messageOf(cause)}`, { cause });
  }
}

function linkOf(flags: BootstrapFlags): Link {
  const link = { address: flags.xdsAddr, replicated: flags.xdsReplicated ?? false };
  const tls = tlsFilesOf(flags);
  if (!tls) return link;
  if (flags.output === undefined)
    throw new UserError('With mutual TLS, give --output: two more files are written beside it.');
  return { ...link, tls: { ...tls, secretsPrefix: resolve(flags.output) } };
}

export function printBootstrap(flags: BootstrapFlags, env: Environment): void {
  const link = linkOf(flags);
  const file = bootstrap({
    nodeId: `envoy-${randomBytes(4).toString('hex')}`,
    link,
    protocol: flags.xdsProtocol,
    heapBytes: readEnvoyHeapBytes(env),
    adminAddress: flags.envoyAdminAddr,
    readinessAddress: flags.readinessPort
      ? { host: readHost(env, anyHost()), port: flags.readinessPort }
      : undefined,
  });
  for (const [path, secret] of secretFiles(link)) save(path, secret);
  if (flags.output === undefined) process.stdout.write(jsonText(file));
  else save(flags.output, file);
}
