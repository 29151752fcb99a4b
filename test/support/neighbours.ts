/** A router with functions to abuse, and a bystander who keeps calling others. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import { memoryBudget } from '../../src/envoy/memory.js';
import { READINESS_SECONDS } from '../../src/swap/probes.js';
import { times } from './client.js';
import { rotateCertificates } from './edge.js';
import { answerWith } from './function-behaviour.js';
import { keyFolder } from './keys.js';
import { annotated, fn, guarded, served, trigger } from './manifests.js';
import { freePort, Program } from './program.js';
import { startRouter } from './router.js';
import { scratchFolder } from './scratch.js';
import { until } from './until.js';

const ABUSER = fileURLToPath(new URL('abuser.js', import.meta.url));
const ROOMY = { requestsPerPod: 100_000, functionTimeout: 600 };
const BLOCK = Buffer.alloc(60_000);
const TEXT = randomBytes(100_000).toString('base64');

const NEIGHBOURS = [
  served('warm', { requestsPerPod: 10 }),
  ...['busy-service', 'rare-service'].map((name) => served(name, { type: 'newdeploy' })),
  // Each call to it needs a new pod.
  served('cold', { onceOnly: true }),
  served('narrow', { concurrency: 2, functionTimeout: 600 }),
  ...['wide', 'replies', 'sockets', 'broadcast'].map((name) => served(name, ROOMY)),
  served('quiet', { requestsPerPod: 10, streaming: { idleTimeoutSeconds: 600 } }),
  guarded('limited', { 'max-body': '1Mi' }),
  guarded('secure', { 'require-tls': 'true' }),
  guarded('previewed', { preview: 'true' }),
  guarded('partners', { 'api-keys': 'partners' }),
  ...times(4, (index) => guarded(`hook-${index}`, { webhook: 'github:partners' })),
  fn('text', ROOMY),
  trigger('text', {}, annotated({ compress: 'true' })),
  fn('keyed', ROOMY),
  times(150, (index) =>
    trigger(
      `keyed-${index}`,
      { functionref: { type: 'name', name: 'keyed' } },
      annotated({ 'rate-limit': '9/h', 'rate-limit-by': 'header:x-key' }),
    ),
  ),
];

function replyWithBytes(request, response) {
  const bytes = Number(request.url.split('=')[1]);
  response.writeHead(200, { 'content-type': 'application/octet-stream' });
  Readable.from(times(Math.ceil(bytes / BLOCK.length), () => BLOCK.subarray(0, bytes))).pipe(response);
}

/** Most calls get no reply. The late replies all begin at once, every fourth second. */
function replyIfAsked(request, response) {
  if (request.url.endsWith('?now')) response.end();
  else if (request.url.includes('?late='))
    setTimeout(replyWithBytes, 4000 - (Date.now() % 4000), request, response).unref();
}

/** The headers come at once, and a body that never ends begins with all the others. */
function streamTextLater(_, response) {
  response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
  setTimeout(() => response.write(TEXT), 4000 - (Date.now() % 4000)).unref();
}

/** Waits until the crowd has been admitted, while its sockets still cost little. */
function sendLater(socket) {
  setTimeout(() => times(10, () => socket.send(BLOCK)), 2000).unref();
}

/**
 * `limitMib` is the container's memory limit, of which `swap` gives the heap three quarters. Some kinds of abuse are spread
 * over many `functions`, of which the last `warmFunctions` have a pod.
 */
export async function startNeighbourhood(
  t,
  limitMib,
  { functions = 100, warmFunctions = functions / 2 } = {},
) {
  const many = times(functions, (index) => `many-${index}`);
  const [folder, tlsPort, readinessPort] = [scratchFolder(t), await freePort(), await freePort()];
  rotateCertificates(folder);
  const keys = keyFolder({ partners: { acme: 'acme-secret' } });
  t.after(() => keys.remove());
  const router = await startRouter({
    objects: [NEIGHBOURS, many.map((name) => served(name, ROOMY))],
    args: ['--readiness-port', readinessPort],
    env: {
      FISSION_ENVOY_HEAP_MIB: limitMib * 0.75,
      FISSION_ENVOY_WORKERS: 2,
      FISSION_ENVOY_TLS_PORT: tlsPort,
      FISSION_ENVOY_TLS_DIR: folder,
      FISSION_ENVOY_KEYS_DIR: keys.folder,
    },
  });
  t.after(() => router.stop());
  for (const name of ['narrow', 'wide', ...many]) answerWith(router, name, replyIfAsked);
  router.executor.beforeReply.set('broadcast', (pod) => pod.sockets.on('connection', sendLater));
  answerWith(router, 'replies', replyWithBytes);
  answerWith(router, 'text', streamTextLater);
  answerWith(router, 'keyed', (_, response) => response.end());
  for (const name of ['warm', ...many.slice(-warmFunctions)]) await router.get(`/${name}?now`);
  return Object.assign(router, {
    tlsPort,
    readinessPort,
    functions,
    headerLimits: memoryBudget(limitMib * 0.75 * 2 ** 20).headers,
  });
}

/**
 * How many callers each kind of abuse in abuser.js has: ten times the requests that can be held, in all. A caller who
 * sends or leaves a megabyte has it queued in this machine's kernel too, so of those there are enough for two heaps.
 */
export function abuses(limitMib) {
  const heapMib = limitMib * 0.75;
  const crowd = 10 * memoryBudget(heapMib * 2 ** 20).heldRequests;
  const [connections, heavy] = [Math.ceil(crowd / 128), 2 * heapMib];
  return {
    'held crowd': crowd,
    'running crowd': crowd,
    'crowd over many functions': crowd,
    'many short headers over many functions': crowd,
    'held crowd over HTTP/2': connections,
    'repeated headers over HTTP/2': connections,
    'repeated short headers over HTTP/2': connections,
    'unread replies over HTTP/2': connections,
    'unread short replies over TLS': connections,
    'unread long replies': heapMib,
    'unread late replies over many functions': crowd,
    'quick calls before unread late replies': crowd,
    'compressed streams': crowd,
    'unfinished headers': crowd,
    'unfinished headers on open connections': crowd,
    'unfinished headers on silent connections': crowd,
    'huge headers': crowd,
    'huge headers on kept connections': crowd,
    'late bodies over many functions': crowd,
    'late bodies': heavy,
    'uploads that the pod leaves unread': heavy,
    'stalled uploads': heavy,
    'stalled uploads over HTTP/2': Math.ceil(connections / 2),
    'trickled chunks under max-body': heavy,
    'idle connections': crowd,
    'idle connections over HTTP/2': crowd,
    'connections that are kept busy': crowd,
    'unfinished TLS handshakes': crowd,
    'idle connections over TLS': Math.ceil(crowd / 2),
    WebSockets: Math.ceil(crowd / 2),
    'unread WebSockets': 400,
    'WebSockets that stall both ways': 400,
    'WebSockets that stall over many functions': 4 * heavy,
    'refused uploads': heavy,
    'refused uploads that never come': Math.ceil(crowd / 2),
    'refused by policies': 16,
    'guessed API keys': 16,
    'forged webhooks': 64,
    'long forged webhooks': 32,
    'stalled webhooks': 4 * heavy,
    'stalled webhooks on open connections': crowd,
    'stalled internal calls': crowd,
    'stalled internal calls on open connections': crowd,
    'internal uploads that wait': crowd,
    'endless internal uploads': 8,
    'rate limit keys': 16,
  };
}

export function startAbuse(t, { port, tlsPort, internalPort, functions, headerLimits }, kind, callers) {
  const abuser = new Program(process.execPath, [
    ABUSER,
    kind,
    callers,
    headerLimits.kibibytes,
    headerLimits.count,
    '127.0.0.1',
    port,
    tlsPort,
    internalPort,
    functions,
  ]);
  t.after(() => abuser.stop('SIGKILL'));
  return Object.assign(abuser, { outcomes: () => JSON.parse(abuser.stdout.split('\n').at(-2) ?? '{}') });
}

/** The part of Envoy's memory that the kernel cannot take back, which is what gets a container killed. */
export function memoryOf(router) {
  const { pid } = router.process.logs.find(({ msg }) => msg === 'Envoy started');
  const kib = (name) =>
    Number(new RegExp(`${name}:\\s+(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  return { mib: () => kib('RssAnon') / 1024, peakMib: () => (kib('VmHWM') - kib('RssFile')) / 1024 };
}

const probesOf = (port) => ({
  port,
  path: '/readyz',
  connection: 'new',
  pauseMs: 50,
  timeoutMs: READINESS_SECONDS * 1000,
});

/** The bystander's callers. In the first `graceMs` only the kubelet's probes and a load balancer's health checks count. */
export const honestCallers = ({ port, tlsPort, readinessPort }, graceMs) => ({
  warm: { port, path: '/warm', connection: 'kept', pauseMs: 5, graceMs },
  cold: { port, path: '/cold', connection: 'kept', pauseMs: 200, graceMs },
  overHttp2: { port, path: '/warm', connection: 'http2', pauseMs: 50, graceMs },
  newcomer: { port, path: '/warm', connection: 'new', pauseMs: 50, graceMs },
  secure: { port: tlsPort, path: '/warm', connection: 'tls', pauseMs: 200, graceMs },
  healthChecks: probesOf(port),
  probes: probesOf(readinessPort),
});

/** Opens calls that then stay quiet: a stream, one that waits for its first byte, and a WebSocket. `finish` tells how they end. */
export async function openQuietCalls(router) {
  const socket = new WebSocket(`ws://127.0.0.1:${router.port}/warm`);
  await once(socket, 'open');
  const closed = once(socket, 'close').then(() => ['closed']);
  const calls = [
    router.get('/quiet?chunk&hold'),
    router.get('/quiet?hold', { method: 'POST', body: 'prompt' }),
  ];
  const pods = () => router.executor.podsOf('quiet');
  await until(() => pods().flatMap(({ held }) => held).length === calls.length);
  return {
    async finish() {
      for (const pod of pods()) pod.release();
      socket.send('echo');
      const [echo] = await Promise.race([once(socket, 'message'), closed]);
      socket.terminate();
      return [...(await Promise.all(calls)).map(({ error, status }) => error ?? status), String(echo)];
    },
  };
}
