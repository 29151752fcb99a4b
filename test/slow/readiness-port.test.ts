import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'node:test';
import { send } from '../support/client.js';
import { startControlPlanes, startEdgeEnvoy } from '../support/edge.js';
import { freePort, runCli } from '../support/program.js';
import { Router } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { running, start } from '../support/shutdown.js';
import { until } from '../support/until.js';

async function outcome(port, path = '/readyz') {
  const { error, status } = await send(port, path);
  return error ?? status;
}

async function occupy(t, port) {
  const server = net.createServer().listen(port, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  return server;
}

test('the readiness port serves /readyz and nothing else', async (t) => {
  const port = await freePort();
  const router = await start(t, { args: ['--readiness-port', port] });
  assert.equal((await router.get('/warm')).status, 200);
  assert.equal(await outcome(port), 200);
  for (const path of ['/warm', '/fission-function/warm', '/', '/config_dump'])
    assert.equal(await outcome(port, path), 404, path);
});

test('the readiness port is closed until Envoy has its routes', async (t) => {
  const edge = await startControlPlanes(t, 1, {});
  const [plane] = edge.order.splice(0);
  const port = await freePort();
  const envoy = await startEdgeEnvoy(t, edge, ['--readiness-port', port]);
  await until(async () => (await outcome(envoy.adminPort, '/ready')) === 503);
  assert.equal(await outcome(port), 'ECONNREFUSED');

  edge.order.push(plane);
  await until(async () => (await outcome(port)) === 200, { pauseMs: 1 });
  assert.equal(await outcome(plane.port), 200);
});

test("a pod's startup probe does not pass while its Envoy has rejected the public listener", async (t) => {
  const router = await Router.create({ separateEnvoy: true });
  t.after(() => router.stop());
  router.options.args = ['--sidecar-admin-addr', `127.0.0.1:${router.adminPort}`];
  const squatter = await occupy(t, router.port);
  await router.start();
  await until(() => router.process.logs.some(({ msg }) => msg === 'ready'));
  assert.equal(await outcome(router.metricsPort), 503);

  squatter.close();
  await router.envoy.stop('SIGKILL');
  await router.startEnvoy();
  await until(async () => (await outcome(router.metricsPort)) === 200);
  await router.serves('/readyz');
});

test('on SIGTERM the readiness port answers 503 while the router still serves, and then closes', async (t) => {
  const port = await freePort();
  const env = { FISSION_ENVOY_SHUTDOWN_DELAY: '3s' };
  const router = await start(t, { args: ['--readiness-port', port], env });
  const { reply, pod } = await running(router, 'warm');
  void router.process.stop();
  await until(async () => (await outcome(port)) === 503);
  assert.equal((await router.get('/router-healthz')).status, 200);
  await until(async () => (await outcome(port)) === 'ECONNREFUSED');
  pod.release();
  assert.equal((await reply).status, 200);
});

test('serve refuses a readiness port that it cannot open', async (t) => {
  const [free, internal, taken] = [await freePort(), await freePort(), await freePort()];
  await occupy(t, taken);
  const serve = ['serve', scratchFolder(t), '--routerPort', free, '--routerInternalPort', internal];
  for (const [flags, message] of [
    [[free], /--readiness-port is \d+, but must differ/],
    [[taken], /--readiness-port/],
    [[taken, '--no-envoy', '--xds-addr', '127.0.0.1:18000'], /give --readiness-port to `bootstrap`/],
  ]) {
    const { code, stderr } = await runCli([...serve, '--readiness-port', ...flags], {
      FISSION_ENVOY_HOST: '127.0.0.1',
    });
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});
