import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import WebSocket from 'ws';
import { steadyLoad, tally, times } from '../support/client.js';
import { served, STRICT } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { shortOrLong } from '../support/soak.js';
import { until } from '../support/until.js';
import { HANDSHAKE } from '../support/wire.js';

const objects = [
  served('warm', { requestsPerPod: 50 }),
  served('service', { type: 'newdeploy' }),
  served('single', { concurrency: 1 }),
  served('fleet', { requestsPerPod: 2 }),
  served('strict', {}, STRICT),
  ...['cold', 'held', 'socket', 'held-socket'].map((name) => served(name)),
];

async function start(context, options = {}) {
  const router = await startRouter({ objects, ...options });
  context.after(() => router.stop());
  return router;
}

/** Warms a function and keeps four callers on it. `lost` is what did not get a 200. */
async function underLoad(router, name) {
  await router.get(`/${name}`);
  const load = steadyLoad(router.port, `/${name}?ms=2`, 4);
  const goesOn = async (count = load.count()) => until(() => load.count() > count + 100);
  await goesOn();
  const lost = async () => {
    await goesOn();
    return Object.entries(await load.stop()).filter(([outcome]) => outcome !== '200');
  };
  return { goesOn, lost };
}

async function openSocket(context, router, name = 'socket') {
  const socket = new WebSocket(`ws://127.0.0.1:${router.port}/${name}`);
  context.after(() => socket.terminate());
  await once(socket, 'open');
  return async (text) => {
    socket.send(text);
    return String((await once(socket, 'message'))[0]);
  };
}

const holding = (router, name) =>
  until(() => router.executor.podsOf(name).find(({ held }) => held.length > 0));

describe('outages', { concurrency: 2 }, () => {
  test('the control plane is killed, and is back within 5 s', async (context) => {
    const router = await start(context, { separateEnvoy: true });
    const { executor } = router;
    const loads = [await underLoad(router, 'warm'), await underLoad(router, 'service')];
    const echo = await openSocket(context, router);
    const running = router.get('/single?hold');
    const single = await holding(router, 'single');
    executor.pause('held');
    const held = router.get('/held');
    executor.pause('held-socket');
    const handshake = openSocket(context, router, 'held-socket');
    await until(() => executor.callsFor('held-socket').length > 0);
    await until(() => executor.callsFor('held').length > 0 && executor.slotsTaken('single') === 0);
    const clusters = await router.clusters();

    await router.process.stop('SIGKILL');
    executor.beforeReply.clear();
    const missed = [router.get('/cold'), router.get('/single')];
    // The outage is the fault. The start comes on top, and takes seconds on a busy machine.
    await sleep(shortOrLong(2000, 5000));
    router.startControlPlane();

    assert.deepEqual([(await held).status, (await missed[0]).status], [200, 200]);
    assert.equal(single.requests.length, 1, 'the cap holds across the restart');
    single.release();
    assert.deepEqual([(await running).status, (await missed[1]).status], [200, 200]);
    assert.equal(await echo('still here'), 'still here');
    assert.equal(await (await handshake)('here now'), 'here now');
    for (const load of loads) assert.deepEqual(await load.lost(), []);
    const kept = await router.clusters();
    assert.deepEqual(
      clusters.filter((name) => !kept.includes(name)),
      [],
    );
    assert.deepEqual(
      [executor.addressCallsFor('warm').length, executor.addressCallsFor('single').length, single.peak],
      [1, 1, 1],
    );

    const taps = executor.tapsOf(executor.podsOf('socket')[0].address).length;
    await until(() => executor.tapsOf(executor.podsOf('socket')[0].address).length > taps);
  });

  test('the control plane is killed with a slot taken on the only pod', async (context) => {
    const router = await start(context, { separateEnvoy: true });
    const { executor } = router;
    await router.get('/single');
    await until(() => executor.slotsTaken('single') === 0);
    await router.process.stop('SIGKILL');
    const [pod] = executor.podsOf('single');
    pod.active = 1;
    router.startControlPlane();

    await until(() => executor.checks.some(({ name, status }) => name === 'single' && status === 429));
    // This is answered only once the new control plane has told Envoy what it makes of that.
    await router.get('/cold');
    assert.equal((await router.get('/single')).status, 200);
    assert.equal(executor.addressCallsFor('single').length, 1);
  });

  test('the control plane stays down', async (context) => {
    const router = await start(context, { separateEnvoy: true });
    await router.get('/strict');
    const load = await underLoad(router, 'warm');
    await router.process.stop('SIGKILL');
    const calls = [router.get('/cold'), router.get('/strict'), router.get('/socket', { headers: HANDSHAKE })];
    for (const { status, json } of await Promise.all(calls)) {
      assert.deepEqual([status, json.component, json.reason], [503, 'router', 'control_plane_unavailable']);
    }
    assert.deepEqual(await load.lost(), []);
    assert.equal((await router.get('/readyz')).status, 200);
  });

  test('Envoy is killed', async (context) => {
    const router = await start(context);
    const { executor } = router;
    const { pod } = (await router.get('/warm')).json;
    const cut = router.get('/strict?hold');
    await holding(router, 'strict');

    const { pid } = router.process.logs.find(({ msg }) => msg === 'Envoy started');
    process.kill(-pid, 'SIGKILL');
    assert.ok((await cut).error);
    await until(() => executor.slotsTaken('strict') === 0);
    assert.equal((await router.serves('/warm')).json.pod, pod);
    assert.equal((await router.get('/strict')).status, 200);
    assert.equal(executor.addressCallsFor('warm').length, 1);
  });

  test('the executor goes down, and comes back', async (context) => {
    const router = await start(context);
    const { executor } = router;
    const load = await underLoad(router, 'warm');
    const finishing = router.get('/strict?hold');
    const strict = await holding(router, 'strict');

    executor.overrides.set('cold', () => ({ status: 500, body: 'not the leader\n' }));
    // Until it has failed once, an executor that is merely slow to answer is rightly asked for more pods.
    const cold = [router.get('/cold')];
    await until(() => router.process.stderr.includes('not the leader'));
    cold.push(...times(99, () => router.get('/cold')));
    await until(() => executor.callsFor('cold').length >= 5);
    assert.ok(executor.callsFor('cold').length < 20, 'calls do not grow with callers');
    executor.close();
    strict.release();
    assert.equal((await finishing).status, 200);
    await until(() => router.process.stderr.includes('did not answer'));
    await load.goesOn();

    executor.overrides.clear();
    await executor.listen();
    assert.deepEqual(tally((await Promise.all(cold)).map(({ status }) => status)), { 200: 100 });
    assert.deepEqual(await load.lost(), []);
    await until(() => executor.slotsTaken('strict') === 0);
  });

  test('a pod dies, and another stops accepting', async (context) => {
    const router = await start(context);
    const { executor } = router;
    const load = steadyLoad(router.port, '/fleet?ms=5', 8);
    const goesOn = async (count = load.count()) => until(() => load.count() > count + 300);
    await until(() => executor.podsOf('fleet').length >= 4);
    await goesOn();

    const [dying, closing] = executor.podsOf('fleet');
    executor.kill(dying);
    await goesOn();
    // It finishes what it has, but takes no new connection.
    closing.server.prependListener('request', (_request, response) =>
      response.setHeader('connection', 'close'),
    );
    net.Server.prototype.close.call(closing.server);
    await goesOn();

    const { 200: succeeded, '500 function_error': lost = 0, ...others } = await load.stop();
    assert.deepEqual(others, {});
    assert.ok(succeeded > 0 && lost <= 2, `${lost} lost, though the pod held at most 2`);
    // Four pods and two replacements are needed. A caller who comes as another leaves can add one or two.
    assert.ok(executor.podsOf('fleet').length <= 8, `${executor.podsOf('fleet').length} pods`);
    assert.ok(executor.podsOf('fleet').every(({ peak }) => peak <= 2));
  });
});
