import assert from 'node:assert/strict';
import http from 'node:http';
import { after, describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { tally, times } from '../support/client.js';
import { served, STRICT } from '../support/manifests.js';
import { Pod } from '../support/pod.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const objects = [
  ...['resets-get', 'resets-post', 'broken', 'forty', 'late'].map((name) => served(name)),
  served('timed', { functionTimeout: 4 }),
  served('single', { concurrency: 1 }),
];
const router = await startRouter({ objects });
const { executor } = router;
after(() => router.stop());

async function startPods(name, count) {
  const replies = times(count, () => router.get(`/${name}?hold`));
  await until(() => executor.podsOf(name).filter(({ held }) => held.length > 0).length === count);
  for (const pod of executor.podsOf(name)) pod.release();
  await Promise.all(replies);
  return executor.podsOf(name);
}

async function inTurn(count, name, method = 'GET') {
  const replies = [];
  while (replies.length < count) replies.push(await router.get(`/${name}`, { method }));
  return tally(replies.map(({ status }) => status));
}

const reset = (request) => request.socket.destroy();

describe('pods that fail', { concurrency: 2 }, () => {
  // A POST is never sent twice, so it fails three times at first, and once each time the pod is tried again.
  for (const [method, mostFailures] of [
    ['GET', 0],
    ['POST', 6],
  ]) {
    test(`one of four that accepts and resets is set aside (${method})`, async () => {
      const name = `resets-${method.toLowerCase()}`;
      const pods = await startPods(name, 4);
      const { pod: preferred } = await until(async () => {
        const seen = [(await router.get(`/${name}`)).json, (await router.get(`/${name}`)).json];
        return seen[0].pod === seen[1].pod && seen[0];
      });
      const bad = pods.find(({ address }) => address === preferred);
      bad.handler = reset;
      const before = bad.requests.length;
      const { 500: failures = 0, 200: served } = await inTurn(120, name, method);
      assert.ok(failures <= mostFailures && served === 120 - failures, `${failures} failed`);
      assert.ok(bad.requests.length - before <= 6, `${bad.requests.length - before} were sent to it`);
    });
  }

  test('a function whose every pod resets does not use up the pool', async () => {
    executor.beforeReply.set('broken', (pod) => (pod.handler = reset));
    assert.deepEqual(await inTurn(30, 'broken', 'POST'), { 500: 30 });
    assert.equal(executor.podsOf('broken').length, 2);
  });

  test('40 idle pods that die at once fail no call', async () => {
    for (const pod of await startPods('forty', 40)) executor.kill(pod);
    assert.deepEqual(await inTurn(5, 'forty'), { 200: 5 });
  });

  test("the wait for a dead pod's replacement does not count against functionTimeout", async () => {
    await router.get('/timed');
    executor.kill(executor.podsOf('timed')[0]);
    executor.delay('timed', 2100);
    assert.equal((await router.get('/timed?ms=2100')).status, 200);
  });
});

for (const [kind, metadata] of Object.entries({ counted: {}, strict: STRICT }))
  for (const host of ['127.0.0.1', 'localhost']) {
    test(`one caller's resets keep nobody from the only address of a ${kind} function (${host})`, async (t) => {
      const own = await startRouter({ objects: [served('only', { requestsPerPod: 10 }, metadata)] });
      const pod = await new Pod().listen();
      t.after(() => own.stop().then(() => pod.close()));
      own.executor.overrides.set('only', () => `${host}:${pod.port}`);
      pod.handler = (request, response) => (request.method === 'POST' ? reset(request) : response.end());
      // Sitting out each time that the pod is set aside would take minutes.
      const signal = AbortSignal.timeout(30_000);
      for (let round = 0; round < 8; round++)
        assert.equal((await own.get('/only', { method: 'POST', signal })).status, 500);
      assert.equal((await own.get('/only', { signal })).status, 200);
    });
  }

test("a pod that is late to listen is served without waiting for the ladder's next step", async (t) => {
  const env = { ROUTER_ROUND_TRIP_TIMEOUT: '1m', DEBUG_ENV: 'true' };
  const own = await startRouter({ objects, env });
  const pod = new Pod('127.0.0.1', await freePort());
  t.after(() => own.stop().then(() => pod.close()));
  own.executor.overrides.set('late', () => pod.address);
  const reply = own.get('/late', { signal: AbortSignal.timeout(30_000) });
  await until(() => own.process.logs.some(({ msg }) => msg === 'a dial failed'));
  await pod.listen();
  assert.equal((await reply).status, 200);
});

test('an Envoy that dies with a held request running leaves its pod usable', async (t) => {
  const own = await startRouter({ objects });
  t.after(() => own.stop());
  const cut = own.get('/single?hold');
  const pod = await until(() => own.executor.podsOf('single').find(({ held }) => held.length > 0));
  process.kill(-own.process.logs.find(({ msg }) => msg === 'Envoy started').pid, 'SIGKILL');
  assert.ok((await cut).error);
  await own.serves('/single');

  pod.close();
  const reply = own.get('/single');
  await until(() => own.process.logs.some(({ msg }) => msg === 'could not dial a pod'));
  await pod.listen();
  assert.equal((await reply).json.pod, pod.address);
});

test('calls that come in one burst and time out all get 504, and none is sent again', async (t) => {
  const own = await startRouter({ objects: served('mute', { requestsPerPod: 1000, functionTimeout: 5 }) });
  t.after(() => own.stop());
  const agent = new http.Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  const burst = (query) => times(200, () => own.get(`/mute${query}`, { agent }));
  await Promise.all(burst(''));
  const [pod] = own.executor.podsOf('mute');
  const before = pod.requests.length;

  // Envoy runs only in short spells, so each turn of its loop is long.
  const { pid } = own.process.logs.find(({ msg }) => msg === 'Envoy started');
  const replies = burst('?hold');
  while (pod.requests.length < before + 200) {
    process.kill(pid, 'SIGSTOP');
    await setTimeout(20);
    process.kill(pid, 'SIGCONT');
    await setTimeout(10);
  }
  assert.deepEqual(tally((await Promise.all(replies)).map(({ status }) => status)), { 504: 200 });
  assert.equal(pod.requests.length - before, 200);
});
