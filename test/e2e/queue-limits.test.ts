import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { tally, times } from '../support/client.js';
import { served, STRICT } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const router = await startRouter({
  objects: [
    served('capped', { concurrency: 1 }),
    served('strict', { concurrency: 1 }, STRICT),
    ...['long', 'a', 'b', 'refused'].map((name) => served(name, { requestsPerPod: 100 })),
  ],
  env: {
    FISSION_ENVOY_QUEUE_TIMEOUT: '500ms',
    FISSION_ENVOY_QUEUE_LENGTH: '5',
    FISSION_ENVOY_HELD_LIMIT: '8',
    DEBUG_ENV: 'true',
  },
});
const { executor } = router;
after(() => router.stop());

const explained = { headers: { 'x-fission-debug': 'true' } };

function assertOverCapacity({ status, json }, message) {
  assert.deepEqual([status, json.component, json.reason], [429, 'executor', 'capacity_exceeded']);
  assert.match(json.message, message);
}

for (const name of ['capped', 'strict']) {
  test(`a caller who has waited too long at the cap gets 429 (${name})`, async () => {
    const first = router.get(`/${name}?hold`);
    const pod = await until(() => executor.podsOf(name).find(({ held }) => held.length === 1));
    assertOverCapacity(await router.get(`/${name}`, explained), /came free in time/);
    pod.release();
    assert.equal((await first).status, 200);
    assert.equal((await router.get(`/${name}`)).status, 200);
  });
}

test('an executor that only answers 429 gives 429', async () => {
  executor.overrides.set('refused', () => ({ status: 429, body: 'limit reached\n' }));
  assertOverCapacity(await router.get('/refused', explained), /came free in time/);
});

test('the queue timeout spares callers whose pod is on its way', async () => {
  executor.delay('long', 1500);
  assert.equal((await router.get('/long')).status, 200);
});

test('a caller who finds the queue or the router full gets 429, and the others are served', async () => {
  const resumers = [executor.pause('a'), executor.pause('b')];
  const replies = times(5, () => router.get('/a'));
  await until(async () => (await router.hooked()) === 5 && executor.callsFor('a').length > 0);
  assertOverCapacity(await router.get('/a', explained), /FISSION_ENVOY_QUEUE_LENGTH/);

  replies.push(...times(3, () => router.get('/b')));
  await until(async () => (await router.hooked()) === 8 && executor.callsFor('b').length > 0);
  assertOverCapacity(await router.get('/b', explained), /FISSION_ENVOY_HELD_LIMIT/);

  for (const resume of resumers) resume();
  assert.deepEqual(tally((await Promise.all(replies)).map(({ status }) => status)), { 200: 8 });
});
