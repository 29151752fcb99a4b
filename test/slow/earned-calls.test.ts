/** While memory is short, a function may run more calls at once only if it has ended some in the last seconds. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { steadyLoad, times } from '../support/client.js';
import { trigger } from '../support/manifests.js';
import { startNeighbourhood } from '../support/neighbours.js';
import { until } from '../support/until.js';

const BURST = 8;

/** Makes a call that its pod does not answer, and tells whether the call was admitted. */
async function isAdmitted(router, name, path) {
  const received = () => router.executor.podsOf(name).flatMap(({ requests }) => requests);
  const url = `?hold&call=${crypto.randomUUID()}`;
  let reply;
  void router.get(`${path}${url}`).then((answer) => (reply = answer));
  await until(() => reply ?? received().some(({ path: seen }) => seen.endsWith(url)), { pauseMs: 1 });
  if (reply) assert.equal(reply.status, 503);
  return !reply;
}

async function countAdmitted(router, name, path) {
  const outcomes = await Promise.all(times(BURST, () => isAdmitted(router, name, path)));
  return outcomes.filter(Boolean).length;
}

/** Gives each of the many functions another call in turn, until one is refused. */
async function useUpRoom(router) {
  for (let call = 0; call < BURST * router.functions; call++) {
    const name = `many-${call % router.functions}`;
    if (!(await isAdmitted(router, name, `/${name}`))) return;
  }
  assert.fail('No call was refused.');
}

test('the calls that a function has ended on one connection earn it a burst on others, and by another trigger', async (t) => {
  const router = await startNeighbourhood(t, 128, { warmFunctions: 100 });
  for (const path of ['/busy-service', '/rare-service']) await router.get(path);
  await useUpRoom(router);

  const load = steadyLoad(router.port, '/busy-service', 1);
  t.after(() => load.stop());
  router.write('more.yaml', [trigger('more', { functionref: { type: 'name', name: 'busy-service' } })]);
  await until(async () => (await router.get('/more')).status !== 404);
  const before = load.count();
  await until(() => load.count() > before + 200);

  assert.ok((await countAdmitted(router, 'rare-service', '/rare-service')) < BURST);
  assert.equal(await countAdmitted(router, 'busy-service', '/more'), BURST);
});

test('long calls earn a burst once they end, although the triggers have changed since they began', async (t) => {
  const router = await startNeighbourhood(t, 128, { warmFunctions: 100 });
  for (const path of ['/busy-service', '/rare-service']) await router.get(path);
  const [pod] = router.executor.podsOf('busy-service');
  const longCalls = times(60, () => router.get('/busy-service?hold'));
  await until(() => pod.held.length === longCalls.length);
  await useUpRoom(router);
  router.write('more.yaml', [trigger('more', { functionref: { type: 'name', name: 'rare-service' } })]);
  await until(async () => (await router.get('/more')).status !== 404);

  pod.release();
  await Promise.all(longCalls);
  await useUpRoom(router);
  assert.ok((await countAdmitted(router, 'rare-service', '/rare-service')) < BURST);
  assert.equal(await countAdmitted(router, 'busy-service', '/busy-service'), BURST);
});
