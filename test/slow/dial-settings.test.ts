import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { served } from '../support/manifests.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const objects = [served('pool'), served('service', { type: 'newdeploy' })];

async function routerWith(context, env) {
  const router = await startRouter({ objects, env: { DEBUG_ENV: 'true', ...env } });
  context.after(() => router.stop());
  return router;
}

/** Calls a function whose address never listens. The debug log has a line for each dial. */
async function dialInVain(router, name) {
  const address = `127.0.0.1:${await freePort()}`;
  router.executor.overrides.set(name, () => address);
  const reply = await router.get(`/${name}`, { headers: { 'x-fission-debug': 'true' } });
  await until(() => router.process.logs.some(({ msg }) => msg.startsWith(`could not reach ${address}`)));
  const dials = router.process.logs.filter(
    (line) => line.address === address && line.msg === 'a dial failed',
  );
  return { reply, limits: dials.map(({ limitMs }) => limitMs) };
}

const podCluster = async (router) => {
  const { configs } = JSON.parse(await router.admin('/config_dump?resource=dynamic_active_clusters'));
  return configs.find(({ cluster }) => cluster.name.startsWith('default.pool.')).cluster;
};

describe('dial settings', { concurrency: 2 }, () => {
  test('the timeout, the exponent and the retry count shape the ladder', async (context) => {
    const router = await routerWith(context, {
      ROUTER_ROUND_TRIP_TIMEOUT: '10ms',
      ROUTER_ROUNDTRIP_TIMEOUT_EXPONENT: '3',
      ROUTER_ROUND_TRIP_MAX_RETRIES: '4',
    });
    for (const name of ['pool', 'service']) {
      const { reply, limits } = await dialInVain(router, name);
      assert.deepEqual(
        [reply.status, reply.json.component, reply.json.reason],
        [500, 'function', 'connection_refused'],
      );
      assert.match(reply.json.message, /in 4 attempts/);
      assert.deepEqual(limits, [10, 30, 90, 270]);
      // Four failures are fewer than the five after which the executor is asked again.
      assert.equal(router.executor.addressCallsFor(name).length, 1);
    }
    router.executor.overrides.clear();
    await router.serves('/pool');
    assert.equal((await podCluster(router)).connect_timeout, '0.400s');
  });

  test('with one attempt, a failed dial is not retried', async (context) => {
    const router = await routerWith(context, { ROUTER_ROUND_TRIP_MAX_RETRIES: '1' });
    await router.get('/pool');
    router.executor.kill(router.executor.podsOf('pool')[0]);
    assert.equal((await router.get('/pool')).json.reason, 'dial_error');
    await router.serves('/pool');
  });

  for (const name of ['ROUTER_SVC_ADDRESS_MAX_RETRIES', 'ROUTER_ROUND_TRIP_SVC_ADDRESS_MAX_RETRIES']) {
    test(`${name} sets how soon another address is asked for`, async (context) => {
      const router = await routerWith(context, {
        [name]: '2',
        ROUTER_ROUND_TRIP_MAX_RETRIES: '4',
        ROUTER_ROUND_TRIP_TIMEOUT: '500ms',
      });
      for (const fn of ['pool', 'service']) {
        const dead = [`127.0.0.1:${await freePort()}`];
        router.executor.overrides.set(fn, (_call, usual) => dead.pop() ?? usual());
        assert.equal((await router.get(`/${fn}`)).status, 200);
      }
    });
  }

  for (const [name, value] of [
    ['ROUTER_SVC_ADDRESS_UPDATE_TIMEOUT', '200ms'],
    ['ROUTER_ROUND_TRIP_SVC_ADDRESS_UPDATE_TIMEOUT', '1'],
  ]) {
    test(`${name} sets how long a hanging lookup is waited for`, async (context) => {
      const router = await routerWith(context, { [name]: value });
      const hanging = [new Promise(() => {})];
      router.executor.overrides.set('service', (_call, usual) => hanging.pop() ?? usual());
      const reply = router.get('/service');
      // The default, 30 s, would outlast this wait.
      await until(() => router.executor.addressCallsFor('service').length === 2);
      assert.equal((await reply).status, 200);
    });
  }

  for (const [disabled, connections] of [
    ['false', 1],
    ['true', 3],
  ]) {
    test(`ROUTER_ROUND_TRIP_DISABLE_KEEP_ALIVE=${disabled} takes ${connections} for three requests`, async (context) => {
      const router = await routerWith(context, { ROUTER_ROUND_TRIP_DISABLE_KEEP_ALIVE: disabled });
      const ports = new Set();
      for (let count = 0; count < 3; count++) ports.add((await router.get('/pool')).json.connection);
      assert.equal(ports.size, connections);
    });
  }

  test("ROUTER_ROUND_TRIP_KEEP_ALIVE_TIME sets the TCP keep-alive timer of Envoy's connections", async (context) => {
    const router = await routerWith(context, { ROUTER_ROUND_TRIP_KEEP_ALIVE_TIME: '10m' });
    await router.get('/pool');
    const { tcp_keepalive } = (await podCluster(router)).upstream_connection_options;
    assert.deepEqual(tcp_keepalive, { keepalive_time: 600, keepalive_interval: 600 });
    if (process.platform !== 'linux') return;

    const [pod] = router.executor.podsOf('pool');
    const reply = router.get('/pool?hold');
    await until(() => pod.held.length === 1);
    const hex = (port) => port.toString(16).toUpperCase().padStart(4, '0');
    // Timer 2 is the keep-alive, and its time left is in hundredths of a second.
    const row = new RegExp(`:${hex(pod.requests[1].connection)} \\w+:${hex(pod.port)} 01 \\S+ 02:(\\w+)`);
    const [, left] = await until(() => row.exec(readFileSync('/proc/net/tcp', 'utf8')));
    assert.ok(parseInt(left, 16) / 100 > 300 && parseInt(left, 16) / 100 <= 600);
    pod.release();
    await reply;
  });
});
