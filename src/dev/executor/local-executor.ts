import { hash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { FunctionOutput } from '../../dashboard/output.js';
import {
  deriveKey,
  isFresh,
  SIGNATURE_HEADER,
  TIMESTAMP_HEADER,
  verifySignature,
} from '../../fission/signing.js';
import { cachePath } from '../../lib/cache-path.js';
import { messageOf } from '../../lib/errors.js';
import type { Logger } from '../../lib/logger.js';
import { Cache } from '../launch/cache.js';
import { Downloads } from '../launch/downloads.js';
import { Tools } from '../launch/tools.js';
import { RecentOutput } from '../recent-output.js';
import { executorApi } from './api.js';
import type { PodContext } from './context.js';
import { HttpError } from './http-error.js';
import { localFunction, type LocalFunction } from './local-function.js';
import { Pods } from './pods.js';
import { prebuild } from './prebuild.js';
import { Relay } from './relay.js';
import { Reloader } from './reloader.js';

const MAX_BODY_BYTES = 16 * 2 ** 20;
const UPKEEP_INTERVAL_MS = 250;

export interface LocalExecutorOptions
  extends Pick<PodContext, 'project'>, Partial<Pick<PodContext, 'catchUp' | 'variables'>> {
  /** Required because a request's body names a command to run, and any program or web page can reach loopback. */
  secret: string;
  /** The limit for the cache of libraries, builds and downloads. */
  cacheBytes?: number;
}

export interface LocalExecutor {
  url: string;
  output: FunctionOutput;
  /** Installs and compiles what the project's functions need, so that no call has to wait for that. */
  prebuild(): Promise<void>;
  stop(): Promise<void>;
}

async function readSignedJson(request: http.IncomingMessage, key: Buffer): Promise<unknown> {
  const { method = '', url: target = '', headers } = request;
  const timestamp = String(headers[TIMESTAMP_HEADER]);
  const signature = String(headers[SIGNATURE_HEADER]);
  if (!isFresh(timestamp)) throw new HttpError(401);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new HttpError(413);
  const body = Buffer.concat(chunks);
  const call = { method, target, bodySha256: hash('sha256', body), timestamp, signature };
  if (!verifySignature([key], call)) throw new HttpError(401);
  try {
    return JSON.parse(body.toString());
  } catch (error) {
    throw new HttpError(400, `the body is not JSON: ${messageOf(error)}`);
  }
}

/** Serves Fission's executor API on a free loopback port, with processes for pods. */
export async function startLocalExecutor(
  {
    secret,
    project,
    catchUp = () => Promise.resolve(),
    variables = {},
    cacheBytes = Infinity,
  }: LocalExecutorOptions,
  log: Logger,
): Promise<LocalExecutor> {
  if (!secret) throw new Error('The local executor needs a secret.');
  const key = deriveKey(secret, 'executor');
  const output = new RecentOutput();
  const cache = new Cache(cachePath('libraries'), cacheBytes);
  const builds = { cache, tools: new Tools(), downloads: new Downloads(cache) };
  const context = { project, catchUp, variables, builds, output, log };
  // All pods of a debugged function share one process, which outlives them so that the debugger stays attached.
  const shared = new Reloader(context, true);
  const startServer = (fn: LocalFunction): Relay => {
    if (project.debugPortFor(fn) !== undefined) return new Relay(fn, shared);
    const reloader = new Reloader(context, false);
    return new Relay(fn, reloader, () => reloader.stop());
  };
  const pods = new Pods(startServer, log);
  const api = executorApi(pods);

  async function answer(request: http.IncomingMessage, callerLeft: AbortSignal): Promise<string> {
    if (request.url === '/healthz' || request.url === '/readyz') return '';
    const body = await readSignedJson(request, key);
    const call = api.get(request.url ?? '');
    if (!call) throw new HttpError(404, 'no such call');
    if (request.method !== 'POST') throw new HttpError(405, 'use POST');
    callerLeft.throwIfAborted();
    return call(body, callerLeft);
  }

  // Idle connections stay open. The router's next call would fail if it were sent just as we closed one.
  const server = http.createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const callerLeft = new AbortController();
    response.once('close', () => callerLeft.abort());
    response.setHeader('content-type', 'text/plain; charset=utf-8');
    answer(request, callerLeft.signal).then(
      (body) => response.end(body),
      (error: unknown) => {
        const message = messageOf(error);
        response.writeHead(error instanceof HttpError ? error.status : 500).end(message && `${message}\n`);
      },
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const upkeep = setInterval(() => {
    pods.stopIdlePods();
    // The function of `--inspect` is kept running, so that a debugger can attach before a request comes.
    const fn = localFunction(project.objects.functions.get(project.debugged?.key ?? ''));
    if (fn) void shared.warm(fn);
  }, UPKEEP_INTERVAL_MS);

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    output,
    prebuild: () => prebuild(context),
    async stop() {
      clearInterval(upkeep);
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      await Promise.all([builds.tools.stop(), pods.stop(), shared.stop()]);
    },
  };
}
