import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { AsyncCalls } from '../async/async-calls.js';
import type { ControlPlane, ControlPlaneSettings } from '../control-plane/control-plane.js';
import type { FunctionOutput } from '../dashboard/output.js';
import { RouterState } from '../dashboard/router-state.js';
import { statusApi } from '../dashboard/sections.js';
import { createStatusServer } from '../dashboard/server.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import { messageOf, UserError } from '../lib/errors.js';
import { formatHostPort } from '../lib/host-port.js';
import type { Logger } from '../lib/logger.js';
import type { EnvoyStats } from '../metrics/envoy-stats.js';
import type { Failures } from '../metrics/failures.js';
import type { Environment } from '../settings/environment.js';
import { readSecretHeaders } from '../settings/recorder.js';
import {
  readShowsBodies,
  readStatusPageSettings,
  STATUS_ADDR,
  type StatusPageSettings,
} from '../settings/status-page.js';
import type { Recording } from './recording.js';

export interface StatusPageOptions {
  env: Environment;
  plane: ControlPlane;
  settings: ControlPlaneSettings;
  recording: Recording;
  asyncCalls?: AsyncCalls;
  stats: EnvoyStats;
  failures: Failures;
  watches?: () => WatchState[];
  isDev?: boolean;
  output?: FunctionOutput;
  log: Logger;
}

export interface StatusPage {
  url: string;
  state: RouterState;
  stop(): Promise<void>;
}

/** Listens on a port that is not among `envoyPorts`. Those would seem free, because Envoy starts later. */
async function listen(
  server: Server,
  { address, named }: StatusPageSettings,
  envoyPorts: number[],
): Promise<void> {
  const cause = envoyPorts.includes(address.port)
    ? 'the router takes requests on that port'
    : await once(server.listen(address), 'listening').then(() => undefined, messageOf);
  if (cause === undefined) return;
  if (named) {
    throw new UserError(
      `The status page cannot listen on ${formatHostPort(address)} (${cause}). Set ${STATUS_ADDR} to another address, or to off.`,
    );
  }
  await once(server.listen({ ...address, port: 0 }), 'listening');
}

export async function startStatusPage(options: StatusPageOptions): Promise<StatusPage | undefined> {
  const { env, plane, settings, recording, watches = () => [], isDev = false, output, log } = options;
  const page = readStatusPageSettings(env);
  if (!page) return undefined;
  const { host } = page.address;
  const state = new RouterState();
  const api = statusApi({
    plane,
    settings: settings.dataPlane,
    state,
    watches,
    output,
    stats: options.stats,
    failures: options.failures,
    asyncCalls: options.asyncCalls,
    isDev,
    records: {
      store: recording.store,
      counts: recording.counts,
      secretHeaders: readSecretHeaders(env),
      showsBodies: isDev || readShowsBodies(env),
    },
  });
  const server = createStatusServer(api, host, log);
  const envoyPorts = Object.values(settings.dataPlane.addresses).map(({ port }) => port);
  await listen(server, page, envoyPorts);
  return {
    url: `http://${formatHostPort({ host, port: (server.address() as AddressInfo).port })}/`,
    state,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
