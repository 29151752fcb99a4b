import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { steadyLoad } from '../support/client.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const router = await startRouter({
  objects: [served('contended', { concurrency: 2, requestsPerPod: 3 }), served('idle', { idletimeout: 3 })],
});
const { executor } = router;
after(() => router.stop());

test('under steady load at the cap nobody starves, and no pod is overfilled', async () => {
  const load = steadyLoad(router.port, '/contended?ms=2', 30);
  await until(() => load.count() > 1500, { timeoutMs: 60_000 });
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  assert.equal(executor.podsOf('contended').length, 2);
  assert.equal(Math.max(...executor.podsOf('contended').map(({ peak }) => peak)), 3);
});

test('a call longer than the idle limit keeps its pod, which goes once it is idle', async () => {
  await router.get('/idle');
  const [pod] = executor.podsOf('idle');
  assert.equal((await router.get('/idle?ms=7000')).json.pod, pod.address);
  await until(() => pod.gone);
  await until(async () => !(await router.clusters()).some((name) => name.startsWith('default.idle.')));
  assert.notEqual((await router.get('/idle')).json.pod, pod.address);
});
