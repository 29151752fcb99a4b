import assert from 'node:assert/strict';
import { test } from 'node:test';
import { backendCluster } from '../../src/contract/clusters.js';
import { poolName } from '../../src/fission/admission.js';
import { times } from '../support/client.js';
import { fn } from '../support/route-objects.js';
import { seededRandom, Simulation } from '../support/simulation.js';

function start(mock, f, options) {
  const world = new Simulation(mock, seededRandom(7919), options);
  world.setFunction(f.key, f);
  const { activator, envoys, specs } = world.addReplica();
  const cluster = backendCluster(poolName(f), 0);
  return {
    ...{ world, activator, specs, cluster, envoy: envoys[0] },
    resetThrice: (host) => times(3, () => activator.noteFailure({ cause: 'reset', cluster, host })),
    pods: () => activator.view().flatMap(({ pods }) => pods.map(({ address, state }) => [address, state])),
  };
}

test("a pod that comes for a swept pool serves the pool's successor, and is not retired", async ({
  mock,
}) => {
  const f = fn('f');
  const { world, activator, specs, cluster, envoy } = start(mock, f, { slices: true });
  const { executor } = world;
  const lease = executor.lease.bind(executor);
  let answer;
  const late = new Promise((resolve) => (answer = resolve));
  executor.lease = (call) => late.then(() => lease(call, f, new AbortController()));
  void world.request(envoy, f.key, 10, { patienceMs: 50 });
  await world.run(5000, 20);
  assert.deepEqual(activator.view(), [], 'the call is cancelled and the pool is swept');

  executor.lease = lease;
  answer();
  await world.run(30_000, 20);
  assert.deepEqual([...specs.keys()], [cluster]);
  assert.deepEqual(new Set(executor.leases.map(({ releases }) => releases)), new Set([1]));
  void world.request(envoy, f.key, 10);
  await world.run(100);
  assert.equal(world.requests.at(-1).outcome, 'served');
});

test('the resets of a pod that has left a shared cluster do not count against the last one', ({ mock }) => {
  const f = fn('f', { executorType: 'newdeploy' });
  const { activator, resetThrice, pods } = start(mock, f, { endpointBalancing: true });
  const list = (...hosts) => {
    const ready = hosts.map((host) => ({ host, port: 8888 }));
    activator.apply(new Map(), new Map([[f.key, { functionUid: '', ready }]]));
  };
  list('fd00::a', 'fd00::b');
  list('fd00::b');
  resetThrice('[fd00::a]:8888');
  assert.deepEqual(pods(), [['fd00::b:8888', 'serving']]);
  resetThrice('[fd00::b]:8888');
  assert.deepEqual(pods(), [['fd00::b:8888', 'probing']]);
});

test('the resets of a Service count against it, though its Host is a name', async ({ mock }) => {
  const f = fn('f', { executorType: 'newdeploy' });
  const { world, envoy, resetThrice, pods } = start(mock, f, {});
  const lease = world.executor.lease.bind(world.executor);
  world.executor.lease = async (...call) => ({ ...(await lease(...call)), executorAddress: 'f.default' });
  void world.request(envoy, f.key, 10);
  await world.run(1000);
  assert.deepEqual(pods(), [['f.default', 'serving']]);
  resetThrice('f.default');
  assert.deepEqual(pods(), [['f.default', 'probing']]);
});
