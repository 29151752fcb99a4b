import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { MOST_CALLS_AT_ONCE } from '../../src/activator/executor-calls.js';
import { steadyLoad } from '../support/client.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const CALLERS = 1000;
const OTHERS = ['first', 'second', 'third'];
const PATIENTLY = { timeoutMs: 90_000, pauseMs: 100 };

test('1,000 steady callers on unlisted pods keep their pods, and their roll call holds up no cold start', async (t) => {
  const router = await startRouter({
    objects: [served('crowded', { concurrency: 5000 }), ...OTHERS.map((name) => served(name))],
  });
  t.after(() => router.stop());
  const { executor } = router;
  /** While this is set, it collects the calls for the crowded function, which go unanswered until they are resumed. */
  let held;
  executor.overrides.set('crowded', async (_call, usual) => {
    if (held) await new Promise((resume) => held.push(resume));
    return (await Promise.all([usual(), sleep(100)]))[0];
  });
  const afterRollCalls = (count, checks = executor.checks.length) =>
    until(() => executor.checks.length > checks + count * 2 * CALLERS, PATIENTLY);

  const load = steadyLoad(router.port, '/crowded?ms=4000', CALLERS);
  t.after(() => load.stop());
  await until(() => executor.podsOf('crowded').length >= 0.95 * CALLERS, PATIENTLY);
  // Three roll calls take longer than a pod is trusted.
  await afterRollCalls(3);

  for (const other of OTHERS) {
    // Each cold start begins and ends while a roll call has all the calls under way that it may have.
    const from = executor.checks.length;
    held = [];
    await until(() => held.length >= MOST_CALLS_AT_ONCE);
    const { status } = await router.get(`/${other}`);
    const cancelled = executor.checks.slice(from).filter((check) => check.cancelled).length;
    assert.deepEqual({ status, cancelled }, { status: 200, cancelled: 0 });
    for (const resume of held) resume();
    held = undefined;
    await afterRollCalls(1);
  }

  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  const pods = executor.podsOf('crowded');
  t.diagnostic(`${pods.length} pods`);
  assert.ok(pods.length <= 1.1 * CALLERS, `${pods.length} pods`);
  assert.deepEqual(pods.filter(({ peak }) => peak > 1).length, 0);
});
