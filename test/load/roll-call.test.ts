import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { MOST_CALLS_AT_ONCE } from '../../src/activator/executor-calls.js';
import { steadyLoad, times } from '../support/client.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const CALLERS = 1000;
const OTHERS = times(6, (index) => `other-${index}`);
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

  /** Whether a cold start begins and ends while a roll call waits for all the calls that it may have under way. */
  async function overtakesRollCall(other) {
    const from = executor.checks.length;
    held = [];
    await until(() => held.length >= MOST_CALLS_AT_ONCE);
    assert.equal((await router.get(`/${other}`)).status, 200);
    const hasGivenUp = executor.checks.slice(from).some(({ cancelled }) => cancelled);
    for (const resume of held) resume();
    held = undefined;
    await afterRollCalls(1);
    return !hasGivenUp;
  }
  // On a slow machine the roll call may give up first. A cold start that queued behind it would never overtake it.
  let overtook = false;
  for (const other of OTHERS) overtook ||= await overtakesRollCall(other);
  assert.ok(overtook, 'every cold start waited until the roll call had given up');

  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  const pods = executor.podsOf('crowded');
  t.diagnostic(`${pods.length} pods`);
  assert.ok(pods.length <= 1.1 * CALLERS, `${pods.length} pods`);
  assert.deepEqual(pods.filter(({ peak }) => peak > 1).length, 0);
});
