import type { Http2Server, ServerHttp2Session } from 'node:http2';
import { BlockList, isIPv6 } from 'node:net';
import { promisify } from 'node:util';
import { logVerbosity, setLogVerbosity, Server, ServerCredentials } from '@grpc/grpc-js';
import { messageOf, UserError } from '../lib/errors.js';
import { formatHostPort, type HostPort } from '../lib/host-port.js';
import type { Logger } from '../lib/logger.js';
import { HealthService } from './health-service.js';
import { surviveMassCancellation } from './mass-cancellation.js';
import { MutualTls, type TlsFiles } from './mutual-tls.js';

const STOP_GRACE_MS = 1000;

/**
 * By default a connection's window is no larger than one stream's. A long body then takes all of it, and every other
 * stream waits until that body has ended.
 */
const CONNECTION_WINDOW_BYTES = 16 * 1024 * 1024;

const SERVER_OPTIONS = {
  // An Envoy that reconnects lists every resource it holds.
  'grpc.max_receive_message_length': 128 * 1024 * 1024,
  'grpc.keepalive_time_ms': 30_000,
  'grpc.keepalive_timeout_ms': 20_000,
  'grpc.enable_channelz': 0,
};

export interface GrpcServerOptions {
  /** Port 0 picks a free one. */
  address: HostPort;
  tls?: TlsFiles;
  /** Allows plain text beyond loopback. */
  insecure: boolean;
}

export interface GrpcServer {
  address: HostPort;
  setServing(serving: boolean): void;
  /** Close the services before calling this. Streams that are still open are cut after one second. */
  stop(): Promise<void>;
}

export async function startGrpcServer(
  { address, tls, insecure }: GrpcServerOptions,
  services: { addTo(server: Server): void }[],
  log: Logger,
): Promise<GrpcServer> {
  // If binding fails, grpc-js would print a line of its own beside the error that is thrown here.
  setLogVerbosity(logVerbosity.NONE);
  const target = formatHostPort(address);
  if (!tls && !isLoopback(address.host)) {
    if (!insecure) {
      throw new UserError(
        `--xds-addr ${target} is not a loopback address: give --xds-cert, --xds-key and --xds-ca ` +
          'for mutual TLS, or --xds-insecure to serve it in plain text',
      );
    }
    log.warn({ address: target }, 'xDS is open, in plain text, to anyone who can reach it');
  }

  const mutualTls = tls && (await MutualTls.load(tls, log));
  const server = new Server(SERVER_OPTIONS);
  const health = new HealthService();
  for (const service of [health, ...services]) service.addTo(server);
  const bind = promisify(server.bindAsync.bind(server));
  const port = await bind(target, mutualTls ?? ServerCredentials.createInsecure()).catch((error: unknown) => {
    mutualTls?.close();
    server.forceShutdown();
    const cause = messageOf(error);
    throw new UserError(
      cause.includes('EADDRINUSE')
        ? `${target} is already in use: stop what listens there, or choose another address with --xds-addr`
        : `cannot listen on ${target} (${cause}): choose another address with --xds-addr`,
    );
  });
  onSession(server, (session) => {
    session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
    surviveMassCancellation(session);
  });

  return {
    address: { host: address.host, port },
    setServing: (serving) => health.setServing(serving),
    stop: async () => {
      health.close();
      mutualTls?.close();
      await new Promise<unknown>((resolve) => {
        setTimeout(resolve, STOP_GRACE_MS).unref();
        server.tryShutdown(resolve);
      });
      server.forceShutdown();
    },
  };
}

function onSession(server: Server, listener: (session: ServerHttp2Session) => void): void {
  // grpc-js has no public way to its sessions.
  const { http2Servers } = server as unknown as { http2Servers: Map<Http2Server, unknown> };
  for (const http2Server of http2Servers.keys()) http2Server.on('session', listener);
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return host === 'localhost' || loopback.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}
