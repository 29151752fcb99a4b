/** The flags for mutual TLS between Envoy and the control plane. */
import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../errors.js';
import type { TlsFiles } from '../xds/mutual-tls.js';

export interface TlsFlags {
  xdsCert?: string;
  xdsKey?: string;
  xdsCa?: string;
}

export function withTlsFlags(command: Command, owner: string, peer: string): Command {
  return command
    .option('--xds-cert <file>', `for mutual TLS: ${owner} certificate`)
    .option('--xds-key <file>', 'its private key')
    .option('--xds-ca <file>', `the authority that signs ${peer} certificates`);
}

export function tlsFilesOf({ xdsCert, xdsKey, xdsCa }: TlsFlags): TlsFiles | undefined {
  if (xdsCert && xdsKey && xdsCa)
    return { certFile: path.resolve(xdsCert), keyFile: path.resolve(xdsKey), caFile: path.resolve(xdsCa) };
  if (xdsCert ?? xdsKey ?? xdsCa)
    throw new UserError('Mutual TLS needs all of --xds-cert, --xds-key and --xds-ca.');
  return undefined;
}
