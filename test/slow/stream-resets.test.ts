import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';
import { test } from 'node:test';
import { answerWith } from '../support/function-behaviour.js';
import { served } from '../support/manifests.js';
import { LEVELS, startWithPretendedHeap } from '../support/pretended-heap.js';
import { until } from '../support/until.js';

const MIB = 2 ** 20;

function connect(t, router, settings) {
  const session = http2.connect(`http://127.0.0.1:${router.port}`, { settings });
  t.after(() => session.destroy());
  return session;
}

test('the longer unread replies are reset first, and before any HTTP/2 connection gets a GOAWAY', async (t) => {
  const router = await startWithPretendedHeap(t, { objects: served('replies', { requestsPerPod: 10 }) });
  // The replies do not end, since the timer for a finished one would reset them too.
  answerWith(router, 'replies', ({ url }, response) =>
    response.writeHead(200, { 'content-type': 'image/png' }).write(Buffer.alloc(Number(url.split('=')[1]))),
  );
  const session = connect(t, router, { initialWindowSize: 0 });
  async function leaveUnread(bytes) {
    const call = session.request({ ':path': `/replies?bytes=${bytes}` }).on('error', () => {});
    await once(call, 'response');
    return call;
  }
  const [long, short] = [await leaveUnread(3e6), await leaveUnread(50_000)];

  router.pretend(LEVELS.shortestTimers);
  await until(() => long.closed);
  await new Promise((answered) => session.ping(answered));
  assert.equal(short.closed, false);

  router.pretend(LEVELS.goAway - MIB);
  await until(() => short.closed);
  assert.equal(session.closed, false);
});

test('an HTTP/2 call with a short body is not reset, even at the last level', async (t) => {
  const router = await startWithPretendedHeap(t, { objects: served('job', { requestsPerPod: 10 }) });
  await router.serves('/job');
  const session = connect(t, router);
  const post = (bytes) =>
    session
      .request({ ':method': 'POST', ':path': '/job?hold' })
      .on('error', () => {})
      .resume()
      .end(Buffer.alloc(bytes));
  const [short, longer] = [post(3000), post(6000)];
  const [pod] = router.executor.podsOf('job');
  await until(() => pod.held.length === 2);

  router.pretend(LEVELS.lastResort - MIB);
  await until(() => longer.closed);
  pod.release();
  const [{ ':status': status }] = await once(short, 'response');
  assert.equal(status, 200);
});
