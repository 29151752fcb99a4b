import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { startBystander } from '../support/bystander.js';
import { send, steadyLoad, tally, times } from '../support/client.js';
import { signed } from '../support/credentials.js';
import { answerWith } from '../support/function-behaviour.js';
import { startH2cPod } from '../support/h2c-pod.js';
import { annotated, served } from '../support/manifests.js';
import { scrape, sum } from '../support/metrics.js';
import { memoryOf } from '../support/neighbours.js';
import { LEVELS, startWithPretendedHeap } from '../support/pretended-heap.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const MIB = 2 ** 20;
/** What `swap` gives Envoy of a 256Mi limit. */
const HEAP_MIB = 192;

const FILLERS = times(300, (index) => `filler-${index}`);
const LONG_REPLY = Buffer.alloc(MIB);

async function start(t, heapMib) {
  const objects = ['uploads', 'other', ...FILLERS].map((name) => served(name, { requestsPerPod: 2000 }));
  const router = await startRouter({ objects, env: { FISSION_ENVOY_HEAP_MIB: String(heapMib) } });
  t.after(() => router.stop());
  await router.get('/other');
  return router;
}

const peakMib = (router) => memoryOf(router).peakMib();

/** Keeps asking another function and both probes. The function that it returns asserts that all were answered. */
async function watchBystanders(t, { port }) {
  const paths = ['/other', '/router-healthz', '/readyz'];
  const callers = paths.map((path) => [path, { port, path, connection: 'kept', pauseMs: 1 }]);
  const bystander = await startBystander(t, Object.fromEntries(callers));
  return async () => {
    const seen = await bystander.stop();
    for (const path of paths) assert.deepEqual(Object.keys(seen[path]), ['200'], JSON.stringify(seen));
  };
}

describe('with the heap of a 256Mi container', () => {
  for (const state of ['cold', 'warm']) {
    test(`300 uploads of 1 MiB and 50 of 8 MB to a ${state} function all arrive`, async (t) => {
      const router = await start(t, HEAP_MIB);
      const bodies = [...times(300, () => 0), ...times(50, () => 1)];
      const contents = [randomBytes(MIB), randomBytes(8e6)];
      const digests = contents.map((bytes) => createHash('sha256').update(bytes).digest('hex'));
      if (state === 'warm') await router.get('/uploads');
      const resume = router.executor.pause('uploads');
      const bystandersServed = await watchBystanders(t, router);

      const replies = bodies.map((kind) => router.get('/uploads', { method: 'POST', body: contents[kind] }));
      if (state === 'cold') await until(async () => (await router.hooked()) === bodies.length);
      resume();
      const outcomes = (await Promise.all(replies)).map(({ status, json }, at) =>
        json?.bodySha256 === digests[bodies[at]] ? 'whole' : status,
      );
      await bystandersServed();
      assert.deepEqual(tally(outcomes), { whole: 350 });
      if (process.platform === 'linux') assert.ok(peakMib(router) < 256, `Envoy took ${peakMib(router)} MiB`);
    });
  }

  test('a signed upload arrives, though its length is unknown or above the room for unverified bodies', async (t) => {
    const router = await start(t, HEAP_MIB);
    const target = '/fission-function/uploads';
    for (const [body, framing] of [
      [randomBytes(MIB), { 'transfer-encoding': 'chunked' }],
      [Buffer.alloc(30 * MIB), {}],
    ]) {
      const headers = { ...signed(target, { method: 'POST', body }), ...framing };
      const { json, text } = await send(router.internalPort, target, { method: 'POST', body, headers });
      assert.equal(json?.bodyLength, body.length, text);
    }
  });

  test('a signed upload is not read ahead of a control plane that falls behind', async (t) => {
    const router = await start(t, HEAP_MIB);
    const [path, method, body] = ['/fission-function/uploads', 'POST', Buffer.alloc(39 * MIB)];
    const headers = signed(path, { method, body });
    const received = () => router.stat('^http.internal.downstream_cx_rx_bytes_total$');
    const upload = http.request({ host: '127.0.0.1', port: router.internalPort, path, method, headers });
    upload.write(body.subarray(0, MIB));
    await until(async () => (await received()) > MIB);

    router.process.child.kill('SIGSTOP');
    upload.end(body.subarray(MIB));
    let [before, bytes] = [0, 0];
    await until(
      async () => {
        [before, bytes] = [bytes, await received()];
        return bytes === before;
      },
      { pauseMs: 250 },
    );
    router.process.child.kill('SIGCONT');
    const [response] = await once(upload, 'response');
    assert.equal(JSON.parse(await buffer(response)).bodyLength, body.length);
    assert.ok(bytes < 8 * MIB, `Envoy read ${bytes} bytes`);
  });

  test('a signed body that could never fit gets 413, which names the limit', async (t) => {
    const router = await start(t, HEAP_MIB);
    const [target, method] = ['/fission-function/uploads', 'POST'];
    const call = (body, framing) =>
      send(router.internalPort, target, {
        method,
        body,
        headers: { ...signed(target, { method, body }), ...framing },
      });
    for (const framing of [{}, { 'transfer-encoding': 'chunked' }]) {
      assert.equal((await call(Buffer.alloc(40 * MIB), framing)).json?.bodyLength, 40 * MIB);
      const { status, text } = await call(Buffer.alloc(40 * MIB + 1), framing);
      assert.equal(status, 413);
      assert.match(text, /longer than 41943040 bytes.*FISSION_ENVOY_HEAP_MIB/);
    }
  });

  test('uploads that outgrow the memory are refused, others are served, and all is well once they leave', async (t) => {
    const router = await start(t, HEAP_MIB);
    const resume = router.executor.pause('uploads');
    const bystandersServed = await watchBystanders(t, router);
    const callers = new AbortController();
    setMaxListeners(0, callers.signal);
    t.after(() => callers.abort());
    const upload = { method: 'POST', body: Buffer.alloc(MIB), signal: callers.signal };
    const replies = times(1000, () => router.get('/uploads', upload));

    const refusal = await Promise.any(
      replies.map(async (reply) => ((await reply).status === 503 ? reply : Promise.reject(new Error()))),
    );
    assert.match(refusal.text, /FISSION_ENVOY_HEAP_MIB$/);
    assert.equal(refusal.headers['retry-after'], '1');
    await until(
      async () => sum(await scrape(router), 'fission_invocation_failures_total', { reason: 'overload' }) > 0,
      { pauseMs: 500 },
    );
    await until(() => router.process.logs.some(({ reason }) => reason === 'overload'));
    assert.equal((await router.get('/other', { method: 'POST', body: upload.body })).status, 200);
    await bystandersServed();

    callers.abort();
    await Promise.all(replies);
    resume();
    await router.serves('/uploads', 200, { method: 'POST', body: upload.body });
    if (process.platform === 'linux') assert.ok(peakMib(router) < 256, `Envoy took ${peakMib(router)} MiB`);
  });
});

test('with the smallest heap, signed uploads that follow one another quickly are not taken for a burst', async (t) => {
  const router = await start(t, 96);
  const target = '/fission-function/uploads';
  const call = { method: 'POST', body: 'event' };
  const headers = { ...signed(target, call), 'transfer-encoding': 'chunked' };
  const load = steadyLoad(router.internalPort, target, 4, { ...call, headers });
  t.after(() => load.stop());
  await until(() => load.count() > 2000, { timeoutMs: 50_000 });
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
});

/**
 * Fills the heap by one call at a time. Admission keeps room for ordinary calls to stall, so each of these has huge
 * headers too, and is the first of its function. A crowd that had to wait for its pods would be refused much sooner.
 */
async function heapFiller(t, router) {
  for (const name of FILLERS) {
    answerWith(router, name, ({ headers }, response) => response.end(headers.ballast && LONG_REPLY));
    await router.get(`/${name}`);
  }
  const calls = [];
  const leave = () => calls.forEach((call) => call.destroy());
  t.after(leave);
  function stallOne() {
    const path = `/${FILLERS[calls.length % FILLERS.length]}`;
    const call = http.get({
      port: router.port,
      path,
      agent: false,
      headers: { ballast: 'x'.repeat(30_000) },
    });
    calls.push(call);
    return new Promise((resolve) => call.on('response', resolve).on('error', resolve));
  }
  return { stallOne, leave };
}

// Admission often stops a filler just below this level, so here the overload manager is told that the heap is full.
test('near the end of its heap Envoy refuses calls, answers probes, and recovers when memory is free', async (t) => {
  const router = await startWithPretendedHeap(t, { objects: served('other', { requestsPerPod: 10 }) });
  await router.serves('/other');
  const running = router.get('/other?hold');
  const [pod] = router.executor.podsOf('other');
  await until(() => pod.held.length === 1);

  router.pretend(LEVELS.refuseAll + MIB);
  const refusal = await router.serves('/other', 503);
  assert.match(refusal.text, /FISSION_ENVOY_HEAP_MIB$/);
  for (const probe of ['/router-healthz', '/readyz']) assert.equal((await router.get(probe)).status, 200);
  pod.release();
  assert.equal((await running).status, 200);

  router.pretend(0);
  await until(async () => (await router.get('/other')).status === 200, { timeoutMs: 3000 });
});

test('near the end of the heap an HTTP/2 connection takes no new stream, its open one goes on, and that ends with the load', async (t) => {
  const router = await start(t, 64);
  const filler = await heapFiller(t, router);
  const session = http2.connect(`http://127.0.0.1:${router.port}`);
  t.after(() => session.destroy());
  const running = session.request({ ':path': '/other?hold' }).resume();
  const [pod] = router.executor.podsOf('other');
  await until(() => pod.held.length === 1);

  let lastStream;
  session.once('goaway', (_, id) => (lastStream = id));
  await until(
    async () => {
      await filler.stallOne();
      // Envoy looks at its memory only when the connection sends something.
      await new Promise((answered) => session.ping(answered));
      return lastStream !== undefined;
    },
    { timeoutMs: 60_000 },
  );
  assert.equal(lastStream, running.id);
  assert.equal((await router.get('/readyz')).status, 200);
  pod.release();
  const [{ ':status': status }] = await once(running, 'response');
  assert.equal(status, 200);

  filler.leave();
  async function isServedAnew() {
    const fresh = http2.connect(`http://127.0.0.1:${router.port}`);
    t.after(() => fresh.destroy());
    const [headers] = await once(fresh.request({ ':path': '/other' }).resume(), 'response');
    return headers[':status'] === 200;
  }
  await until(isServedAnew, { timeoutMs: 3000 });
});

for (const kind of ['has waited for its pod', 'goes to an h2c pod'])
  test(`with the usual heap, a call that ${kind} buffers little of an unread reply`, async (t) => {
    const isH2c = kind.includes('h2c');
    const objects = served('long', { requestsPerPod: 50 }, annotated(isH2c ? { protocol: 'h2c' } : {}));
    const router = await startRouter({ objects });
    t.after(() => router.stop());
    const block = Buffer.alloc(60_000);
    const reply = (_, response) => Readable.from(times(200, () => block)).pipe(response);
    const allWait = () => until(async () => (await router.hooked()) === 20);
    if (isH2c) {
      const pod = await startH2cPod(t, reply);
      router.executor.overrides.set('long', () => pod.address);
      await router.get('/long');
    } else router.executor.beforeReply.set('long', (pod) => (pod.handler = reply) && allWait());
    const allocatedMib = async () => JSON.parse(await router.admin('/memory')).allocated / MIB;
    const before = await allocatedMib();

    const calls = times(20, () => http.get({ port: router.port, path: '/long', agent: false }));
    t.after(() => calls.forEach((call) => call.on('error', () => {}).destroy()));
    const replies = (await Promise.all(calls.map((call) => once(call, 'response')))).flat();
    const sentBytes = () => router.admin('/stats?filter=^http.public.downstream_cx_tx_bytes_total');
    let sent;
    await until(async () => sent === (sent = await sentBytes()), { pauseMs: 500 });
    const grownMib = (await allocatedMib()) - before;
    assert.ok(grownMib < 10, `20 calls took ${grownMib} MiB`);
    for (const unread of replies) assert.equal((await buffer(unread)).length, 200 * block.length);
  });
