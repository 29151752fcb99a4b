/** Signed uploads that need the control plane, when it is short of room or down. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { after, before, test } from 'node:test';
import WebSocket from 'ws';
import { send, steadyLoad, tally, times } from '../support/client.js';
import { signed } from '../support/credentials.js';
import { FakeExecutor } from '../support/executor.js';
import { fn } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import {
  CHUNKED,
  HELLO,
  LIMIT,
  LOCKED,
  messagesSent,
  signedCall,
  startSignedRouter,
} from '../support/signed-calls.js';
import { until } from '../support/until.js';

let router;
before(async () => (router = await startSignedRouter()));
after(() => router?.stop());

const call = (target, options?) => signedCall(options?.port ?? router.internalPort, target, options);
const answersReceived = () => router.stat('ext_proc\\.stream_msgs_received$');

/** Sends the headers of a signed upload, and leaves the body to the test. */
function startUpload(length, port = router.internalPort) {
  const headers = { ...signed(LOCKED, { method: 'POST' }), 'content-length': length };
  const request = http.request({
    host: '127.0.0.1',
    port,
    path: LOCKED,
    method: 'POST',
    headers,
    agent: false,
  });
  request.on('error', () => {}).write('x');
  return request;
}

test('a body past 64 MiB gets an empty 413', async () => {
  const [declared] = await once(startUpload(LIMIT + 1), 'response');
  assert.deepEqual([declared.statusCode, declared.headers['content-length']], [413, '0']);
  const { status, text } = await call(LOCKED, { body: Buffer.alloc(LIMIT + 1), headers: CHUNKED });
  assert.deepEqual([status, text], [413, '']);
  assert.deepEqual(router.executor.callsFor('locked'), []);
});

test('uploads wait, unread, while others have the budget', async () => {
  const answered = await answersReceived();
  const hog = startUpload(LIMIT);
  await until(async () => (await answersReceived()) >= answered + 2);
  const read = () => router.stat('^http\\.internal\\.downstream_cx_rx_bytes_total$');
  const [readBefore, sentBefore] = [await read(), await messagesSent(router)];
  const body = randomBytes(8_000_000);
  const uploads = times(5, () => call(HELLO, { body }));
  await until(async () => (await messagesSent(router)) === sentBefore + 5);
  assert.equal((await call(HELLO, { body: 'a short body needs no room' })).status, 200);
  const unverified = (await read()) - readBefore;
  assert.ok(unverified < 5 * 256 * 1024, `Envoy read ${unverified} bytes`);
  hog.destroy();
  assert.deepEqual(tally((await Promise.all(uploads)).map(({ status }) => status)), { 200: 5 });
});

test('a stalled upload loses its room', async (t) => {
  const env = { FISSION_ENVOY_UNVERIFIED_BYTES: String(LIMIT), FISSION_ENVOY_UNVERIFIED_TIMEOUT: '1s' };
  const strict = await startRouter({ env, objects: [fn('hello')] });
  t.after(() => strict.stop());
  const stalled = once(startUpload(LIMIT, strict.internalPort), 'response');
  await until(async () => (await strict.stat('ext_proc\\.stream_msgs_received$')) > 0);
  assert.equal((await call(HELLO, { body: randomBytes(100_000), port: strict.internalPort })).status, 200);
  assert.equal((await stalled)[0].statusCode, 408);
  for (const length of [10, 60_000])
    assert.equal((await once(startUpload(length, strict.internalPort), 'response'))[0].statusCode, 408);
  assert.equal((await call(`${HELLO}?ms=1500`, { body: 'a', port: strict.internalPort })).status, 200);
});

test('short calls outlive the control plane, and long ones wait through its restart', async (t) => {
  const socket = new WebSocket(`ws://127.0.0.1:${router.internalPort}${HELLO}`, { headers: signed(HELLO) });
  await once(socket, 'open');
  const running = call(`${HELLO}?hold`, { body: 'x' });
  const pod = await until(() => router.executor.podsOf('hello').find(({ held }) => held.length > 0));
  const short = { method: 'POST', body: 'short' };
  const load = steadyLoad(router.internalPort, HELLO, 8, { ...short, headers: signed(HELLO, short) });
  t.after(() => load.stop());
  await until(() => load.count() > 200);

  await router.process.stop('SIGKILL');
  const retries = () => router.stat('^cluster\\.control-plane\\.replica\\.upstream_rq_retry$');
  const waiting = [randomBytes(70_000), randomBytes(3_000_000)].map((body) => call(HELLO, { body }));
  pod.release();
  assert.equal((await running).status, 200);
  socket.send('still here');
  assert.equal(String((await once(socket, 'message'))[0]), 'still here');
  socket.terminate();

  await until(async () => (await retries()) > 10);
  router.startControlPlane();
  assert.deepEqual(tally((await Promise.all(waiting)).map(({ status }) => status)), { 200: 2 });
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
});

test('a long call gets a clear error if the control plane stays down', async () => {
  await router.process.stop('SIGKILL');
  for (const { status, json } of await Promise.all([
    call(HELLO, { body: 'a', headers: CHUNKED }),
    call(HELLO, { body: randomBytes(70_000) }),
  ])) {
    assert.deepEqual([status, json.component, json.reason], [503, 'router', 'control_plane_unavailable']);
    assert.ok(json.requestId);
  }
});

test('with no secret, nothing is checked and the control plane is not asked', async (t) => {
  const executor = await new FakeExecutor({ secret: '' }).listen();
  t.after(() => executor.stop());
  const env = { FISSION_INTERNAL_AUTH_SECRET: '' };
  const open = await startRouter({
    separateEnvoy: true,
    executor,
    env,
    objects: [fn('hello', { requestsPerPod: 9 })],
  });
  t.after(() => open.stop());
  assert.equal((await send(open.internalPort, HELLO)).status, 200);
  await open.process.stop('SIGKILL');
  assert.equal((await send(open.internalPort, HELLO, { method: 'POST', body: 'x' })).status, 200);
});
