import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { tally, times } from '../support/client.js';
import { served, STRICT } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const router = await startRouter({
  objects: [
    served('strict', {}, STRICT),
    served('strict-capped', { concurrency: 2, requestsPerPod: 2 }, STRICT),
    served('strict-left', {}, STRICT),
    served('strict-overfilled', {}, STRICT),
    served('once', { onceOnly: true }),
    served('newdeploy', { type: 'newdeploy', idletimeout: 5 }),
    served('container', { type: 'container' }),
    served('named', { type: 'newdeploy' }),
    served('rescaled', { type: 'newdeploy' }),
  ],
});
const { executor } = router;
after(() => router.stop());

const statuses = async (replies) => tally((await Promise.all(replies)).map(({ status }) => status));

test('a strict function takes one executor slot for each request, for as long as it runs', async () => {
  for (let count = 1; count <= 3; count++) {
    const reply = router.get('/strict?hold');
    const pod = await until(() => executor.podsOf('strict').find(({ held }) => held.length === 1));
    assert.equal(pod.active, 1);
    pod.release();
    assert.equal((await reply).status, 200);
    await until(() => pod.active === 0);
    assert.equal(executor.callsFor('strict', 'getServiceForFunction').length, count);
    assert.equal(executor.callsFor('strict', 'unTapService').length, count);
  }
  assert.equal(executor.podsOf('strict').length, 1);
});

test('a strict function at its cap queues its callers', async () => {
  assert.deepEqual(await statuses(times(30, () => router.get('/strict-capped?ms=10'))), { 200: 30 });
  assert.ok(executor.podsOf('strict-capped').every(({ peak }) => peak <= 2));
  assert.equal(executor.podsOf('strict-capped').length, 2);
  await until(() => executor.slotsTaken('strict-capped') === 0);
});

test('a caller who leaves a strict function returns the slot, while waiting or while running', async () => {
  const resume = executor.pause('strict-left');
  for (const stage of ['waiting', 'running']) {
    const caller = new AbortController();
    const reply = router.get('/strict-left?hold', { signal: caller.signal });
    if (stage === 'waiting') await until(() => executor.callsFor('strict-left').length === 1);
    else await until(() => executor.podsOf('strict-left')[0].held.length === 1);
    caller.abort();
    await reply;
    await until(async () => (await router.hooked()) === 0);
    resume();
    await until(
      () => executor.podsOf('strict-left').length === 1 && executor.slotsTaken('strict-left') === 0,
    );
  }
  assert.equal(executor.callsFor('strict-left', 'unTapService').length, 2);
});

test('an executor that overfills a pod does not get a strict function past its cap', async () => {
  await router.get('/strict-overfilled');
  const [pod] = executor.podsOf('strict-overfilled');
  executor.overrides.set('strict-overfilled', () => pod.address);
  assert.deepEqual(await statuses(times(6, () => router.get('/strict-overfilled?ms=10'))), { 200: 6 });
  assert.equal(pod.peak, 1);
  await until(() => executor.slotsTaken('strict-overfilled') === 0);
});

test('a onceOnly function gets a new pod for each request, whose cluster then goes', async () => {
  const replies = [await router.get('/once'), ...(await Promise.all(times(5, () => router.get('/once'))))];
  assert.equal(new Set(replies.map(({ json }) => json.pod)).size, 6);
  await until(() => executor.slotsTaken('once') === 0);
  await until(async () => !(await router.clusters()).some((name) => name.startsWith('default.once.')));
});

for (const name of ['newdeploy', 'container']) {
  test(`a ${name} function is looked up once, has no cap and is never untapped`, async () => {
    const replies = times(30, () => router.get(`/${name}?hold`));
    const pod = await until(() => executor.podsOf(name).find(({ held }) => held.length === 30));
    pod.release();
    assert.deepEqual(await statuses(replies), { 200: 30 });
    assert.equal((await router.get(`/${name}`)).status, 200);
    assert.deepEqual(
      executor.callsFor(name).map(({ call }) => call),
      ['getServiceForFunction'],
    );
    assert.equal((await until(() => executor.tapsOf(pod.address)[0])).FnExecutorType, name);
  });
}

test("a Service's name is resolved, and is the Host and the tap's address", async () => {
  executor.overrides.set('named', async (_call, usual) => (await usual()).replace('127.0.0.1', 'localhost'));
  const { json } = await router.get('/named');
  const address = `localhost:${executor.podsOf('named')[0].port}`;
  assert.equal(json.headers.host, address);
  await until(() => executor.tapsOf(address).length > 0);
});

test('a Service that has scaled to zero is woken again', async () => {
  await router.get('/rescaled');
  executor.kill(executor.podsOf('rescaled')[0]);
  const { json } = await router.get('/rescaled', { method: 'POST', body: 'whole' });
  assert.deepEqual([json.pod, json.bodyLength], [executor.podsOf('rescaled')[1].address, 5]);
});

test('with the slice cache off, every poolmgr request takes an executor slot', async (context) => {
  const off = await startRouter({
    objects: served('plain'),
    env: { ROUTER_ENDPOINTSLICE_CACHE_MODE: 'off' },
  });
  context.after(() => off.stop());
  for (let count = 0; count < 3; count++) assert.equal((await off.get('/plain')).status, 200);
  assert.equal(off.executor.callsFor('plain', 'getServiceForFunction').length, 3);
  await until(() => off.executor.slotsTaken('plain') === 0);
});
