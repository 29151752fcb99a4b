import assert from 'node:assert/strict';
import { test } from 'node:test';
import { IN_MEMORY } from '../support/async.js';
import { times } from '../support/client.js';
import { annotated, fn, served, trigger } from '../support/manifests.js';
import { scrape, sum } from '../support/metrics.js';
import { LEVELS, startWithPretendedHeap } from '../support/pretended-heap.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

test('a delivery that Envoy sheds for lack of memory spends no attempt', async (t) => {
  const router = await startWithPretendedHeap(t, {
    objects: [
      fn('job', { invocation: { retry: { maxAttempts: 1 } } }),
      trigger('job', { invocationMode: 'async' }, annotated({ 'keep-result': '1m' })),
      served('warm'),
    ],
    env: IN_MEMORY,
  });
  await router.serves('/warm');
  router.pretend(LEVELS.refuseAll + 2 ** 20);
  await router.serves('/warm', 503);

  const { location } = (await router.serves('/job', 202)).headers;
  await until(async () => sum(await scrape(router), 'fission_async_hand_backs_total') > 0);
  router.pretend(0);
  await router.serves(`${location}/result`, 200);
  assert.equal((await router.get(location)).json.attempts, 1);
});

test('with a small heap, a call whose headers are near the limits is either delivered or refused at once', async (t) => {
  const router = await startRouter({
    objects: [fn('job'), trigger('job', { invocationMode: 'async' }, annotated({ 'keep-result': '1m' }))],
    env: { ...IN_MEMORY, FISSION_ENVOY_HEAP_MIB: 192 },
  });
  t.after(() => router.stop());
  const lines = (count) => Object.fromEntries(times(count, (index) => [`h${index}`, '1']));
  for (const [sizes, call] of [
    [times(20, (index) => 79 + index), (count) => router.get('/job', { headers: lines(count) })],
    [times(20, (index) => 9500 + 100 * index), (bytes) => router.get(`/job?${'q'.repeat(bytes)}`)],
    [
      times(20, (index) => 30_500 + 100 * index),
      (bytes) => router.get('/job', { headers: { big: 'b'.repeat(bytes) } }),
    ],
  ]) {
    const statuses = new Set();
    for (const size of sizes) {
      const { status, headers, text } = await call(size);
      statuses.add(status);
      if (status === 202) await router.serves(`${headers.location}/result`, 200);
      else assert.match(text, /^the delivery .* FISSION_ENVOY_HEAP_MIB/);
    }
    assert.deepEqual([...statuses], [202, 431]);
  }
});
