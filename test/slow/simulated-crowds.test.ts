/** Hundreds of steady callers on pods that no slice lists, in the simulation. Each call to the executor takes 100 ms. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { times } from '../support/client.js';
import { fn } from '../support/route-objects.js';
import { seededRandom, Simulation } from '../support/simulation.js';
import { shortOrLong } from '../support/soak.js';

const CALLERS = shortOrLong(300, 1000);
const STEP_MS = 10;

async function startCrowd(mock, replicas = 1) {
  const world = new Simulation(mock, seededRandom(7919));
  world.executor.latencyMs = 100;
  world.setFunction('default/f', fn('f', { concurrency: 5000 }));
  times(replicas, () => world.addReplica());
  await world.run(1000);
  const crowd = {
    world,
    isCalling: false,
    call() {
      crowd.isCalling = true;
      times(CALLERS, async (caller) => {
        while (crowd.isCalling) {
          await world.request(world.envoys[caller % replicas], 'default/f', 2000 + world.random() * 2000);
          await world.after(20);
        }
      });
    },
    assertHealthy() {
      const { length } = world.executor.readyPodsOf('default/f');
      assert.ok(length <= 1.1 * CALLERS, `${length} pods`);
      const running = world.executor.pods.reduce((sum, pod) => sum + pod.running.size, 0);
      assert.ok(running >= 0.95 * CALLERS, `${running} requests run`);
      assert.deepEqual(world.violations, []);
      assert.equal(world.requests.filter(({ outcome }) => outcome && outcome !== 'served').length, 0);
    },
  };
  crowd.call();
  await world.run(8000, STEP_MS);
  return crowd;
}

// A replica checks a pod every 2 s. When the roll calls of several overlap, each takes up to three slots on it.
for (const [replicas, mostChecks] of [
  [1, 6],
  [3, 18],
]) {
  test(`they keep within 10% of the pods that they need (${replicas} replicas)`, async ({ mock }) => {
    const { world, assertHealthy } = await startCrowd(mock, replicas);
    await world.run(4000, STEP_MS);
    world.executor.checks = 0;
    await world.run(10_000, STEP_MS);
    assertHealthy();
    const perPod = world.executor.checks / replicas / world.executor.pods.length;
    assert.ok(perPod <= mostChecks, `each replica checked each pod ${perPod} times in 10 s`);
  });
}

for (const [kind, outage] of Object.entries({ hangs: {}, 'answers 500': { status: 500 } })) {
  test(`no healthy pod is replaced because the executor ${kind} for 6 s`, async ({ mock }) => {
    const { world, assertHealthy } = await startCrowd(mock);
    world.executor.outage = outage;
    await world.run(6000, STEP_MS);
    world.executor.outage = undefined;
    await world.run(6000, STEP_MS);
    assertHealthy();
  });
}

test('they go on being served while the executor hangs for 15 s', async ({ mock }) => {
  const { world, assertHealthy } = await startCrowd(mock);
  world.executor.outage = {};
  for (let step = 0; step < 30; step++) {
    await world.run(500, STEP_MS);
    assertHealthy();
  }
});

test('after a rest they use the same pods again', async ({ mock }) => {
  const crowd = await startCrowd(mock);
  crowd.isCalling = false;
  await crowd.world.run(22_000, 5 * STEP_MS);
  crowd.call();
  await crowd.world.run(2000, STEP_MS);
  crowd.assertHealthy();
});

test('deleted pods among them get no request after 5 s, and only they are replaced', async ({ mock }) => {
  const { world, assertHealthy } = await startCrowd(mock);
  for (const pod of world.executor.pods.slice(0, 50)) world.executor.delete(pod, 30_000);
  await world.run(12_000, STEP_MS);
  assertHealthy();
});
