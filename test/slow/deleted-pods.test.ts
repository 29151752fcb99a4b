import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { steadyLoad, tally, times } from '../support/client.js';
import { fn, served, trigger } from '../support/manifests.js';
import { Pod } from '../support/pod.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const dotted = { namespace: 'team.a' };
const objects = [
  ...['busy', 'slowly-replaced', 'idle', 'resting', 'mesh', 'passed-on'].map((name) =>
    served(name, { requestsPerPod: 10 }),
  ),
  served('several'),
  served('once', { onceOnly: true }),
  [fn('dotted', {}, dotted), trigger('dotted', {}, dotted)],
];
const router = await startRouter({ objects });
const { executor } = router;
after(() => router.stop());

const more = (load, count = load.count()) => until(() => load.count() > count + 20);

/** Deletes a pod that goes on serving, and returns how long it then got requests. */
async function msInUseAfterDeletion(pod, load) {
  const deletedAt = performance.now();
  let usedAt = deletedAt;
  pod.server.on('request', () => (usedAt = performance.now()));
  executor.terminate(pod);
  await until(() => performance.now() - usedAt > 1500 && pod.gone);
  await more(load);
  return usedAt - deletedAt;
}

describe('a pod that no slice lists', { concurrency: true }, () => {
  for (const [name, callers] of [
    ['busy', 1],
    ['several', 3],
  ]) {
    test(`gets no request 5 s after its deletion, and none fails (${name})`, async () => {
      const load = steadyLoad(router.port, `/${name}?ms=50`, callers);
      await until(() => executor.podsOf(name).length >= callers);
      const milliseconds = await msInUseAfterDeletion(executor.podsOf(name)[0], load);
      assert.ok(milliseconds < 5000, `${milliseconds} ms`);
      assert.deepEqual(Object.keys(await load.stop()), ['200']);
      await until(() => executor.slotsTaken(name) === 0);
    });
  }

  test('gets no request 5 s after its deletion, though the check that replaces it hangs', async () => {
    const load = steadyLoad(router.port, '/slowly-replaced?ms=50', 1);
    const pod = await until(() => executor.podsOf('slowly-replaced')[0]);
    executor.delay('slowly-replaced', 5000);
    const milliseconds = await msInUseAfterDeletion(pod, load);
    assert.ok(milliseconds < 5000, `${milliseconds} ms`);
    assert.deepEqual(Object.keys(await load.stop()), ['200']);
  });

  test('goes on serving while the executor hangs', async (t) => {
    const own = await startRouter({ objects });
    t.after(() => own.stop());
    await own.get('/busy');
    own.executor.hangs = true;
    const hungAt = performance.now();
    const outcomes = new Set();
    await until(async () => {
      const { status } = await own.get('/busy', { signal: AbortSignal.timeout(3000) });
      outcomes.add(status);
      return performance.now() - hungAt > 10_000;
    });
    assert.deepEqual([...outcomes], [200]);
  });

  test('is checked before it is used again after a rest', async () => {
    const isResting = async () =>
      (await router.clusters()).some((name) => /^default\.idle\..*retired$/.test(name));
    const { pod } = (await router.get('/idle')).json;
    await until(isResting, { timeoutMs: 30_000, pauseMs: 200 });
    assert.equal((await router.get('/idle')).json.pod, pod);
    assert.equal(executor.podsOf('idle').length, 1);

    executor.terminate(executor.podsOf('idle')[0]);
    await until(() => executor.podsOf('idle').length === 2);
    await until(isResting, { pauseMs: 200 });
    assert.equal((await router.get('/idle')).json.pod, executor.podsOf('idle')[1].address);
  });

  test('costs Envoy no cluster while it rests, and then serves again', async () => {
    const { pod } = (await router.get('/resting')).json;
    const hasCluster = async () =>
      (await router.clusters()).some((name) => name.startsWith('default.resting.'));
    assert.ok(await hasCluster());
    await until(async () => !(await hasCluster()), { timeoutMs: 30_000, pauseMs: 200 });
    assert.equal((await router.get('/resting')).json.pod, pod);
    assert.equal(executor.podsOf('resting').length, 1);
  });

  test('of a onceOnly function is used, though it takes longer to listen than a pod is trusted', async () => {
    executor.beforeReply.set('once', async (pod) => {
      pod.close();
      pod.port = await freePort();
      setTimeout(() => pod.listen(), 5000).unref();
    });
    const { json } = await router.get('/once', { signal: AbortSignal.timeout(20_000) });
    assert.equal(json?.pod, executor.podsOf('once')[0].address);
  });

  test('is replaced behind Istio, whose sidecar answers 503 for a Service without pods', async (t) => {
    const sidecar = await new Pod().listen();
    t.after(() => sidecar.close());
    const hasPod = () => executor.podsOf('mesh').some(({ terminating }) => !terminating);
    sidecar.handler = (_request, response) => response.writeHead(hasPod() ? 200 : 503).end();
    executor.overrides.set('mesh', async (_call, usual) => {
      // Slots are returned under the Service's name, which the stand-in cannot follow.
      for (const pod of executor.podsOf('mesh')) pod.active = 0;
      await usual();
      return `localhost:${sidecar.port}`;
    });
    await router.serves('/mesh');
    executor.terminate(executor.podsOf('mesh')[0]);
    await until(async () => (await router.get('/mesh')).status === 200, { pauseMs: 100 });
    assert.equal(executor.podsOf('mesh').length, 2);
  });
});

test('after a restart, pods are adopted, but not an address that has passed on', async (t) => {
  const own = await startRouter({ objects, separateEnvoy: true });
  t.after(() => own.stop());
  await own.get('/passed-on');
  const running = own.get('/dotted?hold');
  const kept = await until(() => own.executor.podsOf('dotted').find(({ held }) => held.length > 0));
  await until(() => own.executor.slotsTaken('dotted') + own.executor.slotsTaken('passed-on') === 0);
  await own.process.stop('SIGKILL');

  const [deleted] = own.executor.podsOf('passed-on');
  own.executor.kill(deleted);
  const stranger = await new Pod(deleted.host, deleted.port).listen();
  t.after(() => stranger.close());
  own.startControlPlane();
  // A cold start shows that Envoy has the new control plane's clusters.
  await own.serves('/busy');
  const replies = await Promise.all(times(30, () => own.get('/passed-on')));
  assert.deepEqual(tally(replies.map(({ status }) => status)), { 200: 30 });
  assert.equal(stranger.requests.length, 0);

  assert.ok((await own.clusters()).some((name) => /^team\.a\.dotted\.\w+\.0$/.test(name)));
  assert.equal((await own.get('/dotted')).status, 200);
  kept.release();
  assert.deepEqual([(await running).status, kept.peak], [200, 1]);
});
