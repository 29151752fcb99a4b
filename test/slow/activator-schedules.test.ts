import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SHARING_LIMIT_MS } from '../../src/activator/timings.js';
import { tally, times } from '../support/client.js';
import { fn } from '../support/route-objects.js';
import { seededRandom, Simulation } from '../support/simulation.js';
import { shortOrLong } from '../support/soak.js';

const SEEDS = shortOrLong(10, 500);

function functionsFor(random) {
  const upTo = (most) => 1 + Math.floor(random() * most);
  const shape = () => ({
    requestsPerPod: upTo(3),
    concurrency: upTo(6),
    idleSeconds: 20,
    coldStartSeconds: 15,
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

function changeFleet(world, pick) {
  const change = pick(['add replica', 'stop replica', 'add Envoy', 'kill Envoy']);
  const replica = pick(world.running);
  const envoys = replica.envoys.filter(({ isAlive }) => isAlive);
  if (change === 'add replica') world.addReplica();
  else if (change === 'stop replica' && world.running.length > 1) void world.stopReplica(replica);
  else if (change === 'kill Envoy' && envoys.length > 1) pick(envoys).kill();
  else replica.addEnvoy();
}

function harmPod(world, pick) {
  const pod = pick(world.executor.pods);
  const harm = pick(['die', 'terminate', 'reset']);
  if (harm === 'reset') pod.resets = true;
  else world.executor.delete(pod, harm === 'die' ? 0 : 30_000);
}

const sumOf = (pods, field) => pods.reduce((sum, pod) => sum + pod[field], 0);

/** Whatever has happened to the fleet, steady callers on every Envoy soon have pods of their own. */
async function assertSettles(world, wide) {
  let isCalling = true;
  for (const envoy of world.envoys)
    times(wide.requestsPerPod, async () => {
      while (isCalling) await world.request(envoy, wide.key, 500 + world.random() * 500);
    });
  // Replicas get equal shares, so pods are added one by one until the replica with the most Envoys has enough.
  const mostEnvoys = Math.max(
    ...world.running.map(({ envoys }) => envoys.filter(({ isAlive }) => isAlive).length),
  );
  // A replica that has just come may be taking another's place, so for SHARING_LIMIT_MS it shares that one's pods.
  await world.run(Math.max(SHARING_LIMIT_MS + 2000, 10_000 + 3000 * mostEnvoys * world.running.length), 20);
  const before = sumOf(world.executor.pods, 'overCap');
  await world.run(5000, 20);
  assert.equal(
    sumOf(world.executor.pods, 'overCap'),
    before,
    'no pod is over its cap once the fleet is still',
  );
  isCalling = false;
}

/** Runs a schedule, lets everything end, and checks what must hold of any schedule. */
async function simulate(mock, seed, { faults = false, fleet = false }) {
  const random = seededRandom(seed * 7919);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const world = new Simulation(mock, random, { slices: seed % 2 === 0 });
  const functions = functionsFor(random);
  for (const one of functions) world.setFunction(one.key, { ...one });
  times(fleet ? 2 : 1, () => world.addReplica());
  world.failureRate = faults ? 0.1 : 0;

  for (let step = 0; step < 150; step++) {
    const target = pick(functions);
    const event = random();
    if (event < 0.8) {
      const options = () => ({
        patienceMs: random() < 0.2 ? random() * 300 : Infinity,
        isRepeatable: random() < 0.5,
      });
      times(random() < 0.1 ? 12 : 1, () =>
        world.request(pick(world.envoys), target.key, random() * 200, options()),
      );
    } else if (event < 0.83) {
      world.setFunction(target.key, { ...target, generation: ++target.generation });
    } else if (event < 0.89) {
      if (fleet) changeFleet(world, pick);
    } else if (faults && event < 0.9) {
      world.setFunction(target.key, undefined);
    } else if (faults && world.executor.pods.length > 0) {
      harmPod(world, pick);
    }
    await world.run(random() * 200);
  }
  for (let seconds = 0; world.open > 0 && seconds < 120; seconds++) await world.run(1000);
  assert.equal(world.open, 0, 'every request has ended');
  // In a fleet, an Envoy without a pod may borrow one. Apart from that, only a pod that moves can exceed its cap.
  const overCap = sumOf(world.executor.pods, 'overCapUnborrowed') / sumOf(world.executor.pods, 'requests');
  assert.ok(overCap <= 0.1, `${overCap} of the requests were over a cap`);
  if (fleet && !faults) await assertSettles(world, functions[1]);
  await world.run(30_000, 100);
  world.executor.reapAll();
  await world.run(40_000, 200);

  const outcomes = tally(world.requests.map(({ outcome }) => outcome));
  assert.deepEqual(world.violations, []);
  assert.deepEqual(
    world.visits.filter(({ answers, left }) => answers > 1 || !left),
    [],
    'answered once at most',
  );
  const unanswered = world.visits.filter(({ answers }) => answers === 0).length;
  assert.ok(
    unanswered <= (outcomes.left ?? 0) + (outcomes.cut ?? 0),
    'unanswered only if the caller has gone',
  );
  assert.deepEqual(
    Object.keys(tally(world.executor.leases.map(({ releases }) => releases))),
    ['1'],
    'each slot returned once',
  );
  assert.deepEqual(
    world.executor.pods.filter(({ key, overCap }) => overCap > 0 && (!fleet || /strict|once/.test(key))),
    [],
    'no pod over its cap, where the cap is exact',
  );
  for (const { activator, specs, reportMs } of world.running) {
    assert.equal(reportMs, 60_000, 'load reports are rare again');
    const left = [activator.held, activator.requests.size, activator.view(), [...specs.keys()]];
    assert.deepEqual(left, [0, 0, [], []], 'nothing is left');
  }
  return outcomes;
}

const failuresIn = (outcomes) =>
  Object.keys(outcomes).filter((name) => !['served', 'left', 'cut'].includes(name));

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`arrivals, departures and updates: all who wait are served (seed ${seed})`, async ({ mock }) => {
    assert.deepEqual(Object.keys(await simulate(mock, seed, {})).sort(), ['left', 'served']);
  });

  test(`so they are while replicas and Envoys come and go (seed ${seed})`, async ({ mock }) => {
    assert.deepEqual(failuresIn(await simulate(mock, seed, { fleet: true })), []);
  });

  for (const fleet of [false, true]) {
    test(`with a failing executor, and pods that die, terminate or reset (${fleet ? 'fleet' : 'alone'}, seed ${seed})`, async ({
      mock,
    }) => {
      assert.ok((await simulate(mock, seed, { faults: true, fleet })).served > 0);
    });
  }
}
