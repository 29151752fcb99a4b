/** The hop to the holding listener, inside Envoy: it loses no answer, and one caller cannot spoil it for another. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http2 from 'node:http2';
import { after, test } from 'node:test';
import { WebSocket } from 'ws';
import { tally, times } from '../support/client.js';
import { answerWith } from '../support/function-behaviour.js';
import { served, STRICT } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { chunk, exchange, FAILED_WRITE, head, LAST_CHUNK, post, reasonIn } from '../support/wire.js';

const QUEUE_LENGTH = 60;

const router = await startRouter({
  objects: [
    ...['held', 'bystander'].map((name) => served(name, {}, STRICT)),
    ...['full', 'left', 'retried', 'socket'].map((name) => served(name, { requestsPerPod: 1000 })),
  ],
  env: { FISSION_ENVOY_QUEUE_LENGTH: String(QUEUE_LENGTH) },
});
after(() => router.stop());

const NOISE = randomBytes(8e6);

const FRAMINGS = {
  sized: [`Content-Length: ${NOISE.length}`, NOISE],
  chunked: ['Transfer-Encoding: chunked', Buffer.concat([chunk(NOISE), LAST_CHUNK])],
};

/** Uploads until 300 have been answered. */
async function answersToUploads(name, framing = 'sized') {
  const request = post(`/${name}`, ...FRAMINGS[framing]);
  const answers = [];
  for (let calls = 0; answers.length < 300; calls++) {
    assert.ok(calls < 3000, `only ${answers.length} uploads were answered`);
    const { status, error, body } = await exchange(router.port, request);
    if (!FAILED_WRITE.includes(error)) answers.push(`${status} ${reasonIn(body) ?? body}`);
  }
  return tally(answers);
}

for (const framing of Object.keys(FRAMINGS)) {
  test(`a function's answer arrives while a ${framing} upload is still under way`, async () => {
    answerWith(router, 'held', (request, response) => {
      let received = 0;
      request.on('data', ({ length }) => {
        received += length;
        if (received > 100_000 && !response.headersSent) response.writeHead(413).end('too large');
      });
    });
    assert.deepEqual(await answersToUploads('held', framing), { '413 too large': 300 });
  });
}

test("the router's own error keeps its reason while the upload is still under way", async () => {
  const resume = router.executor.pause('full');
  const waiters = times(QUEUE_LENGTH, () => router.get('/full'));
  await until(async () => (await router.hooked()) === QUEUE_LENGTH);
  assert.equal((await router.get('/full')).status, 429);
  const answers = await answersToUploads('full');
  resume();
  await Promise.all(waiters);
  assert.deepEqual(answers, { '429 capacity_exceeded': 300 });
});

test('a retry lingers too, since it may be answered before its upload ends', async () => {
  const lingered = () => router.stat('^cluster\\.miss\\.lingering\\.upstream_rq_total$');
  await router.get('/retried');
  const before = await lingered();
  answerWith(router, 'retried', ({ socket }) => socket.destroy());
  const { status } = await exchange(
    router.port,
    post('/retried', 'Content-Length: 100000', Buffer.from('a')),
  );
  assert.deepEqual([status, (await lingered()) - before], [500, 1]);
});

test('a long answer to an upload that never ends arrives whole', async () => {
  answerWith(router, 'held', (_, response) => response.end(NOISE));
  const reply = await exchange(router.port, post('/held', 'Content-Length: 100000', Buffer.from('a start')));
  assert.ok(reply.body.equals(NOISE), `${reply.body.length} bytes`);
});

test('a reply to an upload that breaks off fails visibly', { timeout: 30_000 }, async () => {
  answerWith(router, 'held', (request, response) =>
    request
      .resume()
      .on('end', () => response.setHeader('content-type', 'a/b').write('a start', () => response.destroy())),
  );
  const { status, text, error } = await router.get('/held', { method: 'POST', body: NOISE });
  assert.deepEqual([status, text, error], [200, 'a start', 'ECONNRESET']);
});

test('the end of a WebSocket, or of any other broken reply, waits for no timer', async () => {
  const timeouts = () => router.stat('^http\\.holding\\.downstream_cx_delayed_close_timeout$');
  const before = await timeouts();
  answerWith(router, 'held', ({ socket }) =>
    socket.end(head('HTTP/1.1 200 OK', 'Content-Type: a/b', 'Content-Length: 9')),
  );
  assert.equal((await router.get('/held', { method: 'POST', body: 'short' })).error, 'ECONNRESET');

  const socket = new WebSocket(`ws://127.0.0.1:${router.port}/socket`);
  await once(socket, 'open');
  router.executor.podsOf('socket')[0].close();
  await once(socket, 'close');
  assert.equal(await timeouts(), before);
});

test('callers over HTTP/2 who leave by the hundred cut off nobody else', async (t) => {
  const connect = () => http2.connect(`http://127.0.0.1:${router.port}`);
  const bystander = connect();
  t.after(() => bystander.destroy());
  const reply = once(bystander.request({ ':path': '/bystander?hold' }), 'response');
  const pod = await until(() => router.executor.podsOf('bystander').find(({ held }) => held.length > 0));

  router.executor.pause('left');
  for (let round = 0; round < 20; round++) {
    const session = connect();
    times(QUEUE_LENGTH, () => session.request({ ':path': '/left' }).on('error', () => {}));
    await until(async () => (await router.hooked()) >= QUEUE_LENGTH);
    session.destroy();
    await until(async () => (await router.hooked()) <= 1);
  }
  pod.release();
  assert.equal((await reply)[0][':status'], 200);
});
