import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { after, test } from 'node:test';
import { steadyLoad, times } from '../support/client.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const stuck = times(3, (index) => `stuck-${index}`);
const objects = [
  ...[...stuck, 'fourth', 'ordered'].map((name) => served(name)),
  served('ebbing', { requestsPerPod: 10 }),
  served('capped', { concurrency: 1 }),
  served('once', { onceOnly: true }),
  served('service', { type: 'newdeploy' }),
];
const router = await startRouter({ objects });
const { executor } = router;
after(() => router.stop());

async function start(t, options) {
  const own = await startRouter({ objects, ...options });
  t.after(() => own.stop());
  return own;
}

const hasQueue = async (own) => (await own.clusters()).some((name) => name.endsWith('.queue'));

test('three functions whose pods never come delay no fourth, and their calls end when their callers leave', async () => {
  const callers = new AbortController();
  setMaxListeners(0, callers.signal);
  for (const name of stuck) executor.overrides.set(name, () => new Promise(() => {}));
  const replies = stuck.flatMap((name) =>
    times(360, () => router.get(`/${name}`, { signal: callers.signal })),
  );
  const calls = () => stuck.flatMap((name) => executor.addressCallsFor(name));
  await until(() => calls().length === 3 * 256, { timeoutMs: 60_000, pauseMs: 100 });
  assert.equal((await router.get('/fourth')).status, 200);

  callers.abort();
  await Promise.all(replies);
  await until(() => calls().every(({ cancelled }) => cancelled), { pauseMs: 100 });
});

test('below the pod limit too, no later call overtakes a waiter', async () => {
  await router.get('/ordered');
  const [pod] = executor.podsOf('ordered');
  const resume = executor.pause('ordered');
  const first = router.get('/ordered?hold');
  await until(() => pod.held.length === 1);
  const waiter = router.get('/ordered?waiter');
  await until(() => hasQueue(router));
  pod.release();
  await first;
  for (let count = 0; count < 5; count++) await router.get('/ordered?later');
  await waiter;
  assert.equal(pod.requests[2].path, '/?waiter');
  await until(async () => !(await hasQueue(router)));
  resume();
});

test('after a burst, steady callers keep only the pods that they need in use', async () => {
  const pods = () => executor.podsOf('ebbing');
  const burst = times(200, () => router.get('/ebbing?hold'));
  await until(() => pods().reduce((sum, { held }) => sum + held.length, 0) === 200);
  for (const pod of pods()) pod.release();
  await Promise.all(burst);

  const before = pods().map(({ requests }) => requests.length);
  const load = steadyLoad(router.port, '/ebbing?ms=20', 20);
  await until(() => load.count() > 1000, { timeoutMs: 60_000 });
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  const inUse = pods().filter(({ requests }, index) => requests.length > before[index]);
  assert.ok(inUse.length <= 4, `${inUse.length} of ${pods().length} in use`);
});

test('a function that has filled the router gives up a place to another', async (t) => {
  const own = await start(t, { env: { FISSION_ENVOY_HELD_LIMIT: '4' } });
  const resume = own.executor.pause('ordered');
  const replies = times(4, () => own.get('/ordered'));
  await until(() => own.executor.addressCallsFor('ordered').length === 4);
  assert.equal((await own.get('/fourth')).status, 200);
  resume();
  assert.deepEqual((await Promise.all(replies)).map(({ status }) => status).sort(), [200, 200, 200, 429]);
});

test('beside a crowd that has all the room for waiters, a function may wait for a new pod call after call', async (t) => {
  const own = await start(t, { env: { FISSION_ENVOY_HEAP_MIB: '96' } });
  const resume = own.executor.pause('capped');
  const crowd = times(150, () => own.get('/capped'));
  // A newcomer takes a place from the crowd, so the crowd is topped up before each call.
  async function fillUp() {
    let isFull = false;
    await until(() => {
      crowd.push(own.get('/capped').then(({ status }) => (isFull ||= status === 503)));
      return isFull;
    });
  }
  for (let call = 0; call < 30; call++) {
    await fillUp();
    assert.equal((await own.get('/once')).status, 200, `call ${call}`);
  }
  resume();
  await Promise.all(crowd);
});

test('a queue does not stop warm calls once the control plane has died', async (t) => {
  const own = await start(t, { separateEnvoy: true });
  const running = own.get('/capped?hold');
  const pod = await until(() => own.executor.podsOf('capped').find(({ held }) => held.length > 0));
  void own.get('/capped');
  await until(() => hasQueue(own));
  await own.process.stop('SIGKILL');
  pod.release();
  await running;
  assert.equal((await own.get('/capped')).status, 200);
  assert.ok(await hasQueue(own));

  // Nor does the error for a reset wait for it.
  pod.handler = (request) => request.socket.destroy();
  assert.equal((await own.get('/capped', { method: 'POST' })).json.reason, 'function_error');
});

test('neither a newdeploy call nor a call that hangs holds up the exit', async (t) => {
  const own = await start(t, { env: { GRACEFUL_SHUTDOWN_TIMEOUT: '10m' } });
  assert.equal((await own.get('/service')).status, 200);
  own.executor.overrides.set('fourth', () => new Promise(() => {}));
  const caller = new AbortController();
  const reply = own.get('/fourth', { signal: caller.signal });
  await until(() => own.executor.callsFor('fourth').length > 0);
  caller.abort();
  await reply;
  const exited = own.process.stop();
  await until(() => !own.process.alive);
  assert.equal(await exited, 0);
  assert.doesNotMatch(own.process.stderr, /slots back/);
});
