import assert from 'node:assert/strict';
import net from 'node:net';
import { after, test } from 'node:test';
import { steadyLoad, tally, times } from '../support/client.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const router = await startRouter({
  objects: [
    ...['crowded', 'abandoned'].map((name) => served(name, { requestsPerPod: 100 })),
    served('warm'),
    served('cold'),
  ],
});
const { executor } = router;
after(() => router.stop());

const patiently = { timeoutMs: 90_000, pauseMs: 50 };

test('2,000 callers held on one cold function all succeed, and others are served meanwhile', async () => {
  const resume = executor.pause('crowded');
  await router.get('/warm');
  const load = steadyLoad(router.port, '/warm?ms=5', 1);
  const replies = times(2000, () => router.get('/crowded'));
  await until(async () => (await router.hooked()) >= 2000, patiently);
  assert.equal((await router.get('/cold')).status, 200);
  resume();
  assert.deepEqual(tally((await Promise.all(replies)).map(({ status }) => status)), { 200: 2000 });
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  assert.ok(executor.podsOf('crowded').length <= 20);
  assert.ok(executor.podsOf('crowded').every(({ peak }) => peak <= 100));
});

test('10,000 callers who give up while held leave nothing behind, and one who stays is served', async () => {
  const resume = executor.pause('abandoned');
  const patient = router.get('/abandoned');
  await until(async () => (await router.hooked()) === 1);
  for (let wave = 0; wave < 10; wave++) {
    const callers = times(1000, () => net.connect(router.port, '127.0.0.1').on('error', () => {}));
    for (const caller of callers) caller.write('GET /abandoned HTTP/1.1\r\nHost: router\r\n\r\n');
    await until(async () => (await router.hooked()) === 1001, patiently);
    for (const caller of callers) caller.destroy();
    await until(async () => (await router.hooked()) === 1, patiently);
  }
  resume();
  assert.equal((await patient).status, 200);

  // Were any still in the queue, it would be woken now and never end, and so take capacity from these.
  const replies = times(100, () => router.get('/abandoned?hold'));
  await until(() => executor.podsOf('abandoned').reduce((sum, { held }) => sum + held.length, 0) === 100);
  for (const pod of executor.podsOf('abandoned')) pod.release();
  await Promise.all(replies);
  assert.equal(executor.podsOf('abandoned').flatMap(({ requests }) => requests).length, 101);
  await until(() => executor.slotsTaken('abandoned') === 0);
  // Envoy has reported the callers who left on a log stream, which stays open. No stream of the hook's may.
  await until(
    async () => (await router.stat('^cluster\\.control-plane\\.replica\\.upstream_rq_active$')) === 1,
  );
  assert.deepEqual(
    router.process.logs.filter(({ msg }) => msg === 'Envoy disconnected'),
    [],
  );
});
