/** Heavy but honest use, none of which the router may take for abuse. memory.test.ts has the uploads. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import WebSocket from 'ws';
import { tally, times } from '../support/client.js';
import { answerWith } from '../support/function-behaviour.js';
import { startH2cPod } from '../support/h2c-pod.js';
import { annotated, fn, guarded, served, trigger } from '../support/manifests.js';
import { memoryOf } from '../support/neighbours.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { exchange, head } from '../support/wire.js';

const [LIMIT_MIB, OPEN, BATCH] = [512, 2000, 100];

async function start(t, metadata = {}, env = {}) {
  const router = await startRouter({
    objects: served('busy', { requestsPerPod: OPEN, functionTimeout: 600 }, metadata),
    env: { FISSION_ENVOY_HEAP_MIB: LIMIT_MIB * 0.75, ...env },
  });
  t.after(() => router.stop());
  return router;
}

/** `open` makes one stream, and gives a function that sends a text on it and returns the echo. */
async function allEcho(router, open) {
  const streams = [];
  while (streams.length < OPEN)
    streams.push(...(await Promise.all(times(BATCH, () => open(streams.length)))));
  assert.deepEqual(tally(await Promise.all(streams.map((echo) => echo('hello')))), { hello: OPEN });
  assert.ok(memoryOf(router).peakMib() < LIMIT_MIB);
}

for (const workers of [1, 8]) {
  test(`2,000 gRPC streams stay open at 512Mi, with ${workers} workers`, async (t) => {
    const router = await start(t, annotated({ protocol: 'h2c' }), { FISSION_ENVOY_WORKERS: workers });
    const pod = await startH2cPod(t, ({ stream }) => {
      stream.on('error', () => {}).respond({ 'content-type': 'application/grpc' });
      stream.pipe(stream);
    });
    router.executor.overrides.set('busy', () => pod.address);
    const sessions = times(OPEN / BATCH, () =>
      http2.connect(`http://127.0.0.1:${router.port}`).on('error', () => {}),
    );
    t.after(() => sessions.forEach((session) => session.destroy()));
    await allEcho(router, async (opened) => {
      const stream = sessions[opened / BATCH].request({
        ':method': 'POST',
        ':path': '/busy',
        'content-type': 'application/grpc',
      });
      const [reply] = await once(
        stream.on('error', () => {}),
        'response',
      );
      assert.equal(reply['grpc-message'], undefined);
      return async (text) => stream.write(text) && String(await once(stream, 'data'));
    });
  });
}

test('2,000 WebSockets stay open at 512Mi', async (t) => {
  const router = await start(t);
  await allEcho(router, async () => {
    const socket = new WebSocket(`ws://127.0.0.1:${router.port}/busy`).on('error', () => {});
    t.after(() => socket.terminate());
    await once(socket, 'open');
    return async (text) => socket.send(text) ?? String((await once(socket, 'message'))[0]);
  });
});

test('2,000 handshakes that wait for one cold start at 512Mi all open', async (t) => {
  const router = await start(t);
  const resume = router.executor.pause('busy');
  const outcomes = [];
  while (outcomes.length < OPEN) {
    for (const socket of times(BATCH, () => new WebSocket(`ws://127.0.0.1:${router.port}/busy`))) {
      t.after(() => socket.terminate());
      outcomes.push(
        once(socket, 'open').then(
          () => 'open',
          ({ message }) => message,
        ),
      );
    }
    await until(
      async () => (await router.stat('^http\\.public\\.downstream_cx_upgrades_total$')) >= outcomes.length,
    );
  }
  resume();
  assert.deepEqual(tally(await Promise.all(outcomes)), { open: OPEN });
});

test('among 2,000 WebSockets at 512Mi, a long last message arrives although its pod hangs up at once', async (t) => {
  const router = await start(t);
  const last = Buffer.alloc(4e6);
  router.executor.beforeReply.set('busy', ({ sockets }) =>
    sockets.on('connection', (socket, request) => {
      if (request.url.endsWith('?last')) socket.send(last, () => request.socket.end());
    }),
  );
  const connect = (query = '') => {
    const socket = new WebSocket(`ws://127.0.0.1:${router.port}/busy${query}`).on('error', () => {});
    t.after(() => socket.terminate());
    return socket;
  };
  for (let opened = 0; opened < OPEN - BATCH; opened += BATCH)
    await Promise.all(times(BATCH, () => once(connect(), 'open')));
  const lengths = times(20, async () => {
    const socket = connect('?last');
    const [message] = await Promise.race([once(socket, 'message'), once(socket, 'close')]);
    return message.length;
  });
  assert.deepEqual(tally(await Promise.all(lengths)), { [last.length]: 20 });
});

for (const [heapMib, functions] of [
  [96, 300],
  [192, 1000],
])
  test(`with a heap of ${heapMib} MiB, eight callers wake ${functions} functions in turn, and none is refused`, async (t) => {
    const names = times(functions, (index) => `cold-${index}`);
    const router = await startRouter({
      objects: names.map((name) => served(name)),
      env: { FISSION_ENVOY_HEAP_MIB: heapMib },
    });
    t.after(() => router.stop());
    const [left, statuses] = [[...names, ...names], []];
    const call = async () => {
      while (left.length > 0) statuses.push((await router.get(`/${left.shift()}`)).status);
    };
    await Promise.all(times(8, call));
    assert.deepEqual(tally(statuses), { 200: 2 * functions });
  });

test('with a small heap, a reply without a type is compressed whole, whatever its length', async (t) => {
  const router = await startRouter({
    objects: guarded('busy', { compress: 'true' }),
    env: { FISSION_ENVOY_HEAP_MIB: 192 },
  });
  t.after(() => router.stop());
  for (let kib = 1; kib <= 40; kib++) {
    const text = randomBytes(768 * kib).toString('base64');
    answerWith(router, 'busy', (_, response) => response.end(text));
    const { error, headers, bytes } = await router.get('/busy', { headers: { 'accept-encoding': 'gzip' } });
    assert.equal(error, undefined, `${kib} KiB`);
    assert.equal(String(headers['content-encoding'] ? gunzipSync(bytes) : bytes), text);
  }
});

test('with a small heap, streams beyond 27 are sent uncompressed until some have ended', async (t) => {
  const router = await startRouter({
    objects: [fn('busy', { requestsPerPod: 100 }), trigger('busy', {}, annotated({ compress: 'true' }))],
    env: { FISSION_ENVOY_HEAP_MIB: 192 },
  });
  t.after(() => router.stop());
  answerWith(router, 'busy', (_, response) =>
    response.writeHead(200, { 'content-type': 'text/plain' }).write('a'),
  );
  async function open() {
    const call = http.get({ port: router.port, path: '/busy', headers: { 'accept-encoding': 'br' } });
    t.after(() => call.destroy());
    const [{ headers }] = await once(
      call.on('error', () => {}),
      'response',
    );
    return { call, encoding: headers['content-encoding'] ?? 'none' };
  }

  const streams = [];
  while (streams.length < 30) streams.push(await open());
  assert.deepEqual(tally(streams.map(({ encoding }) => encoding)), { br: 27, none: 3 });
  streams[0].call.destroy();
  await until(async () => (await open()).encoding === 'br');
});

test('6 MB that are read at 100 kB/s arrive whole, though that takes many times the stall timeout', async (t) => {
  const router = await start(t, {}, { FISSION_ENVOY_STALL_TIMEOUT: '10s' });
  answerWith(router, 'busy', (_, response) => response.end(Buffer.alloc(6e6)));
  const began = performance.now();
  const pace = (bytes) => Math.max(began + bytes / 100 - performance.now(), 0);
  const { whole, body } = await exchange(router.port, head('GET /busy HTTP/1.1', 'Host: a'), pace);
  assert.deepEqual([whole, body.length], [true, 6e6]);
});
