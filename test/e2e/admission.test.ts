import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { steadyLoad, tally, times } from '../support/client.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const router = await startRouter({
  objects: [
    served('warm'),
    served('burst', { requestsPerPod: 10 }),
    served('busy'),
    served('slow-start'),
    served('freed'),
    served('capped', { concurrency: 2 }),
    served('left'),
    served('updated', { requestsPerPod: 4 }),
    served('victim'),
    served('attacker'),
  ],
});
const { executor } = router;
after(() => router.stop());

const statuses = async (replies) => tally((await Promise.all(replies)).map(({ status }) => status));
const peakOf = (name) => Math.max(...executor.podsOf(name).map(({ peak }) => peak));
const hookVisits = () => router.stat('^http\\.holding\\.downstream_rq_total$');

test('a cold function is woken once, and warm requests leave the control plane alone', async () => {
  assert.equal((await router.get('/warm')).status, 200);
  await until(() => executor.slotsTaken('warm') === 0);
  const visits = await hookVisits();
  assert.ok(visits > 0);

  // Stopped, it could answer no message even if one were sent.
  router.process.child.kill('SIGSTOP');
  try {
    for (let count = 0; count < 50; count++) assert.equal((await router.get('/warm')).status, 200);
  } finally {
    router.process.child.kill('SIGCONT');
  }
  assert.equal(await hookVisits(), visits);
  assert.deepEqual(
    executor.callsFor('warm').map(({ call }) => call),
    ['getServiceForFunction', 'unTapService'],
  );
});

test('the executor is told the request id, and one resourceVersion in every call', () => {
  const [asked, untapped] = executor.callsFor('warm');
  assert.equal(
    asked.headers['x-fission-request-id'],
    executor.podsOf('warm')[0].requests[0].headers['x-fission-request-id'],
  );
  const { name, namespace, uid, generation, resourceVersion } = asked.body.metadata;
  assert.deepEqual(untapped.body, {
    FnMetadata: { name, namespace, uid, generation, resourceVersion },
    FnExecutorType: 'poolmgr',
    ServiceURL: asked.reply,
  });
});

test('200 callers on a cold function with a cap of 10 need 20 pods', async () => {
  const replies = times(200, () => router.get('/burst?hold'));
  const pods = () => executor.podsOf('burst');
  await until(() => pods().reduce((sum, { held }) => sum + held.length, 0) === 200);
  for (const pod of pods()) pod.release();
  assert.deepEqual(await statuses(replies), { 200: 200 });
  assert.equal(peakOf('burst'), 10);
  assert.equal(executor.addressCallsFor('burst').length, 20);
  assert.equal(executor.callsFor('burst', 'getServiceForFunction').length, 1);
  await until(() => executor.slotsTaken('burst') === 0);
  assert.ok(pods().every(({ active }) => active === 0));
});

test('steady callers never share a pod whose cap is 1', async () => {
  const load = steadyLoad(router.port, '/busy?ms=5', 20);
  await until(() => load.count() > 2000, { timeoutMs: 60_000 });
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  assert.equal(peakOf('busy'), 1);
  assert.ok(executor.podsOf('busy').length <= 24, `${executor.podsOf('busy').length} pods`);
});

test('while the first pod is slow to come, the others are asked for too', async () => {
  const resume = executor.pause('slow-start');
  const replies = times(40, () => router.get('/slow-start'));
  await until(() => executor.addressCallsFor('slow-start').length === 40);
  resume();
  assert.deepEqual(await statuses(replies), { 200: 40 });
  await until(() => executor.slotsTaken('slow-start') === 0);
  assert.equal(executor.addressCallsFor('slow-start').length, 40);
});

test('a pod that comes free serves a waiter whose own pod is still on its way', async () => {
  await router.get('/freed');
  const [pod] = executor.podsOf('freed');
  const resume = executor.pause('freed');
  const first = router.get('/freed?hold');
  await until(() => pod.held.length === 1);
  const second = router.get('/freed');
  await until(() => executor.callsFor('freed', 'ensureCapacity').length === 1);
  pod.release();
  assert.equal((await second).json.pod, pod.address);
  assert.equal((await first).status, 200);
  resume();
});

test('at the pod limit, callers are served in the order they came', async () => {
  const pods = () => executor.podsOf('capped');
  const arrived = () =>
    pods().flatMap(({ requests }) => requests.map(({ path }) => Number(path.split('=')[1])));
  const replies = [];
  for (let index = 0; index < 12; index++) {
    replies.push(router.get(`/capped?hold&index=${index}`));
    await until(
      async () => (await router.hooked()) >= index + 1 && arrived().length === Math.min(index + 1, 2),
    );
  }
  for (let index = 2; index < 12; index++) {
    pods()[index % 2].release(1);
    await until(() => arrived().length === index + 1);
    assert.equal(Math.max(...arrived()), index);
  }
  for (const pod of pods()) pod.release();
  assert.deepEqual(await statuses(replies), { 200: 12 });
  assert.equal(pods().length, 2);
  assert.equal(peakOf('capped'), 1);
  await until(async () => !(await router.clusters()).some((name) => name.endsWith('.queue')));
});

test('an address that comes after its caller has left is untapped, once', async () => {
  const resume = executor.pause('left');
  const caller = new AbortController();
  const reply = router.get('/left', { signal: caller.signal });
  await until(() => executor.addressCallsFor('left').length === 1);
  caller.abort();
  await reply;
  await until(async () => (await router.hooked()) === 0);
  resume();
  await until(() => executor.callsFor('left', 'unTapService').length > 0);
  assert.equal((await router.get('/left')).status, 200);
  assert.deepEqual(
    executor.callsFor('left').map(({ call }) => call),
    ['getServiceForFunction', 'unTapService'],
  );
  assert.equal(executor.podsOf('left')[0].requests.length, 1);
});

test('a changed function gets new pods, and no request fails on the way', async () => {
  const load = steadyLoad(router.port, '/updated?ms=2', 4);
  await until(() => load.count() > 50);
  const old = executor.podsOf('updated');
  router.write(
    'objects.yaml',
    served('updated', { requestsPerPod: 4, functionTimeout: 30 }).concat(
      served('victim'),
      served('attacker'),
    ),
  );
  await until(() => executor.podsOf('updated').some((pod) => !old.includes(pod) && pod.requests.length > 50));
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  const { json } = await router.get('/updated');
  assert.ok(old.every(({ address }) => address !== json.pod));
});

test('no header lets a client choose a pod, a pool or an address', async () => {
  await router.get('/victim');
  const [victim] = executor.podsOf('victim');
  const cluster = (await router.clusters()).find((name) => name.startsWith('default.victim.'));
  const headers = {
    host: cluster,
    'x-fission-envoy-pool': `${cluster.replace(/\.0$/, '')} 100`,
    'x-fission-envoy-grant': `${cluster} 100`,
    'x-fission-envoy-scope': 'forward',
    'x-fission-envoy-action': 'call',
    'x-fission-envoy-path': '/victim',
    'x-fission-envoy-retry-id': '0',
    'x-fission-function-name': 'victim',
    'x-envoy-original-dst-host': victim.address,
    'x-envoy-original-path': '/victim',
  };
  for (const temperature of ['cold', 'warm']) {
    const { json } = await router.get('/attacker', { headers });
    assert.equal(json.pod, executor.podsOf('attacker')[0].address, temperature);
    assert.deepEqual(
      Object.keys(json.headers).filter((name) => name.includes('envoy')),
      [],
      temperature,
    );
  }
  assert.equal((await router.get('/nowhere', { headers })).status, 404);
  assert.equal(victim.requests.length, 1);
});
