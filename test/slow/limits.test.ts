import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import { describe, test, after, before } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import WebSocket from 'ws';
import { sendRaw, times } from '../support/client.js';
import { answerWith } from '../support/function-behaviour.js';
import { guarded, served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { chunk, exchange, head, LAST_CHUNK } from '../support/wire.js';

async function start(t, env) {
  const router = await startRouter({
    objects: [served('warm'), served('cold', { requestsPerPod: 1000 })],
    env,
  });
  t.after(() => router.stop());
  return router;
}

test('slow headers and idle connections are ended, but not a slow function', async (t) => {
  const router = await start(t, {
    FISSION_ENVOY_HEADERS_TIMEOUT: '500ms',
    FISSION_ENVOY_IDLE_TIMEOUT: '700ms',
  });
  const [slow, silent, kept, patient] = await Promise.all([
    sendRaw(router.port, 'GET /warm HTTP/1.1\r\nHost: router\r\n'),
    sendRaw(router.port, ''),
    sendRaw(router.port, 'GET /readyz HTTP/1.1\r\nHost: router\r\n\r\n'),
    router.get('/warm?ms=1500'),
  ]);
  assert.match(slow, /^HTTP\/1.1 408 .*FISSION_ENVOY_HEADERS_TIMEOUT$/s);
  assert.equal(silent, '');
  assert.match(kept, /^HTTP\/1.1 200 /);
  assert.equal(patient.status, 200);
});

test('headers just under the limit pass, cold and warm, and too many are refused by name', async (t) => {
  const router = await start(t);
  for (const temperature of ['cold', 'warm']) {
    const { json } = await router.get('/warm', { headers: { big: 'a'.repeat(1_000_000) } });
    assert.equal(json.headers.big.length, 1_000_000, temperature);
  }
  const headers = Object.fromEntries(times(2001, (index) => [`h${index}`, '1']));
  const { status, text } = await router.get('/warm', { headers });
  assert.equal(status, 431);
  assert.match(text, /2000 headers/);
});

describe('with a stall timeout of a second', { concurrency: true }, () => {
  const STALL_MS = 1000;
  /** The URLs of the replies whose connection to the pod has closed. */
  const closedFor = new Set();
  let router;
  before(async () => {
    router = await startRouter({
      env: { FISSION_ENVOY_STALL_TIMEOUT: `${STALL_MS}ms` },
      objects: [
        ...['replies', 'quiet'].map((name) => served(name, { requestsPerPod: 100 })),
        served('brief', { functionTimeout: 1 }),
        guarded('read-first', { 'max-body': '1Ki' }),
        guarded('counted', { 'max-body': '128Mi' }, { functionref: { type: 'name', name: 'brief' } }),
      ],
    });
    answerWith(router, 'replies', ({ url, socket }, response) => {
      socket.on('close', () => closedFor.add(url));
      response.end(Buffer.alloc(Number(url.split('=')[1])));
    });
  });
  after(() => router.stop());

  const get = (target) => head(`GET ${target} HTTP/1.1`, 'Host: a');
  const chunked = (target) => head(`POST ${target} HTTP/1.1`, 'Host: a', 'Transfer-Encoding: chunked');

  test('a body that stops is ended, whether Envoy or a pod waits for it', async () => {
    const [first, counted] = await Promise.all(
      ['/read-first', '/counted'].map((target) => exchange(router.port, `${chunked(target)}1\r\nx\r\n`)),
    );
    assert.match(String(first.body), /^408 .*FISSION_ENVOY_STALL_TIMEOUT/);
    assert.equal(counted.status, 504);
  });

  test('a reply that is not read is ended', async (t) => {
    const socket = net.connect(router.port, '127.0.0.1').pause();
    t.after(() => socket.destroy());
    socket.write(get('/replies?bytes=20000000'));
    await until(() => closedFor.has('/?bytes=20000000'));
    let bytes = 0;
    await new Promise((resolve) =>
      socket
        .on('data', ({ length }) => (bytes += length))
        .on('error', () => {})
        .on('close', resolve)
        .resume(),
    );
    assert.ok(bytes < 20e6);
  });

  test('a reply that the pod has finished, and that HTTP/2 may not send, is ended', async (t) => {
    const session = http2.connect(`http://127.0.0.1:${router.port}`, { settings: { initialWindowSize: 0 } });
    t.after(() => session.destroy());
    const stream = session.request({ ':path': '/replies?bytes=60000' }).on('error', () => {});
    assert.equal((await once(stream, 'response'))[0][':status'], 200);
    await until(() => stream.closed);
  });

  test('a slow sender and a slow reader, who make progress, are not cut', async () => {
    const reading = exchange(router.port, get('/replies?bytes=3000000'), () => 60);
    const socket = net.connect(router.port, '127.0.0.1');
    socket.write(chunked('/read-first'));
    for (let count = 0; count < 15; count++)
      await sleep(STALL_MS / 5).then(() => socket.write(chunk(Buffer.from('x'))));
    socket.write(LAST_CHUNK);
    assert.match(String((await once(socket, 'data'))[0]), /^HTTP\/1.1 200 /);
    socket.destroy();
    assert.equal((await reading).body.length, 3e6);
  });

  test('a quiet WebSocket and a quiet reply are not cut', async (t) => {
    const socket = new WebSocket(`ws://127.0.0.1:${router.port}/quiet`);
    t.after(() => socket.terminate());
    await once(socket, 'open');
    assert.equal((await router.get(`/quiet?chunk&ms=${3 * STALL_MS}`)).json?.bodyLength, 0);
    socket.send('still here');
    assert.equal(String((await once(socket, 'message'))[0]), 'still here');
  });
});

test('a small heap lowers the limits on headers, and the refusal names them', async (t) => {
  const router = await start(t, { FISSION_ENVOY_HEAP_MIB: 192 });
  const lines = (count) => Object.fromEntries(times(count, (index) => [`h${index}`, '1']));
  assert.equal((await router.get('/warm', { headers: lines(96) })).status, 200);
  for (const headers of [lines(101), { big: 'a'.repeat(33_000) }])
    assert.match((await router.get('/warm', { headers })).text, /^431 .* 32 KiB and 100 headers/);
});
