import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tally, times } from '../support/client.js';
import { fn } from '../support/route-objects.js';
import { seededRandom, Simulation } from '../support/simulation.js';
import { shortOrLong } from '../support/soak.js';

const SEEDS = shortOrLong(25, 1000);

function functionsFor(random) {
  const upTo = (most) => 1 + Math.floor(random() * most);
  const shape = () => ({
    requestsPerPod: upTo(3),
    concurrency: upTo(6),
    idleSeconds: 10,
    coldStartSeconds: 5,
    specializationSeconds: 20,
  });
  return [
    fn('counted', shape()),
    fn('wide', { ...shape(), concurrency: 500 }),
    fn('strict', { ...shape(), strict: true }),
    fn('once', { ...shape(), onceOnly: true }),
    fn('shared', { ...shape(), executorType: 'newdeploy' }),
  ];
}

/** Runs a schedule, lets everything end, and checks what must hold of any schedule. */
async function simulate(mock, seed, withFaults) {
  const random = seededRandom(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const world = new Simulation(mock, random);
  const functions = functionsFor(random);
  for (const one of functions) world.setFunction(one.key, one);
  world.failureRate = withFaults ? 0.15 : 0;

  for (let step = 0; step < 120; step++) {
    const target = pick(functions);
    const event = random();
    if (event < 0.8) {
      const burst = random() < 0.1 ? 12 : 1;
      times(burst, () =>
        world.request(target.key, random() * 200, random() < 0.2 ? random() * 300 : Infinity),
      );
    } else if (event < 0.84) {
      world.setFunction(target.key, { ...target, generation: ++target.generation });
    } else if (withFaults && event < 0.86) {
      world.setFunction(target.key, undefined);
    } else if (withFaults && world.pods.size > 0) {
      pick([...world.pods.values()]).alive = false;
    }
    await world.run(random() * 100);
  }
  for (let seconds = 0; world.open > 0 && seconds < 120; seconds++) await world.run(1000);
  assert.equal(world.open, 0, 'every request has ended');
  await world.run(40_000, 100);

  assert.deepEqual(
    world.visits.filter(({ answers, left }) => answers > 1 || !left),
    [],
    'answered once at most',
  );
  const unanswered = world.visits.filter(({ answers }) => answers === 0).length;
  assert.ok(unanswered <= (tally(world.outcomes).left ?? 0), 'unanswered only if the caller left');
  assert.deepEqual(
    Object.keys(tally(world.leases.map(({ releases }) => releases))),
    ['1'],
    'each slot returned once',
  );
  assert.deepEqual(
    [...world.pods.values()].filter(({ peak, cap }) => peak > cap),
    [],
    'no pod over its cap',
  );
  const { held, tracked } = world.activator;
  assert.deepEqual(
    [held, tracked, world.activator.view(), [...world.clusters.keys()]],
    [0, 0, [], []],
    'nothing is left',
  );
  return tally(world.outcomes);
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`arrivals, departures and updates: all who wait are served (seed ${seed})`, async ({ mock }) => {
    assert.deepEqual(Object.keys(await simulate(mock, seed, false)).sort(), ['left', 'served']);
  });

  test(`with failures, late replies, dead pods and deletions (seed ${seed})`, async ({ mock }) => {
    assert.ok((await simulate(mock, seed, true)).served > 0);
  });
}
