/** A pod that speaks HTTP/2 may refuse a stream that it has not seen. Such a request is sent again, whatever its method. */
import assert from 'node:assert/strict';
import { constants } from 'node:http2';
import { after, test } from 'node:test';
import { steadyLoad, tally, times } from '../support/client.js';
import { startH2cPod } from '../support/h2c-pod.js';
import { annotated, served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const NAMES = ['recycling', 'narrow', 'resetting'];
const H2C = annotated({ protocol: 'h2c' });
const POST = { method: 'POST', body: 'once' };

const router = await startRouter({
  objects: [
    ...NAMES.map((name) => served(name, { requestsPerPod: 1000 }, H2C)),
    served('streams', { requestsPerPod: 1000, streaming: { idleTimeoutSeconds: 60 } }, H2C),
  ],
});
after(() => router.stop());

async function serve(t, name, handler, settings?) {
  const { address } = await startH2cPod(t, handler, settings);
  router.executor.overrides.set(name, () => address);
}

test('no call is lost or repeated when the pod ends its connection after every 100', async (t) => {
  let seen = 0;
  await serve(t, 'recycling', ({ stream }, response) => {
    if (++seen % 100 === 0) stream.session.close();
    stream.resume().on('end', () => response.end());
  });
  const load = steadyLoad(router.port, '/recycling', 16, POST);
  await until(() => seen > 2000);
  assert.deepEqual(await load.stop(), { 200: seen });
});

test('384 calls at once are served by a pod that allows 100 streams on a connection', async (t) => {
  const waiting = [];
  const answerTogether = (request, response) => {
    request.resume();
    if (waiting.push(response) === 384) for (const each of waiting) each.end();
  };
  await serve(t, 'narrow', answerTogether, { maxConcurrentStreams: 100 });
  const replies = await Promise.all(times(384, () => router.get('/narrow', POST)));
  assert.deepEqual(tally(replies.map(({ status }) => status)), { 200: 384 });
});

test('a long body is sent a third time to a streaming function that has refused it twice', async (t) => {
  let seen = 0;
  await serve(t, 'streams', (request, response) => {
    request.stream.on('error', () => {});
    request.on('error', () => {});
    if (++seen <= 2) request.stream.close(constants.NGHTTP2_REFUSED_STREAM);
    else request.toArray().then((pieces) => response.end(String(Buffer.concat(pieces).length)));
  });
  const { status, text } = await router.get('/streams', { method: 'POST', body: Buffer.alloc(200_000) });
  assert.deepEqual([status, text, seen], [200, '200000', 3]);
});

test('a call that the pod has seen and then resets is not sent again', async (t) => {
  let seen = 0;
  await serve(t, 'resetting', ({ stream }) => {
    seen++;
    stream.on('error', () => {}).destroy(new Error('failed'));
  });
  for (const calls of [1, 2]) {
    const { status, json } = await router.get('/resetting', POST);
    assert.deepEqual([status, json?.reason, seen], [500, 'function_error', calls]);
  }
});
