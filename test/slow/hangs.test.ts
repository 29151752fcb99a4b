import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { send, steadyLoad } from '../support/client.js';
import { SECRET } from '../support/executor.js';
import { passesLivenessProbe } from '../support/liveness.js';
import { controlPlanePid } from '../support/local-containers.js';
import { served } from '../support/manifests.js';
import { freePort, startCli } from '../support/program.js';
import { Router, startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const HEALED = { timeoutMs: 30_000, pauseMs: 100 };
const objects = [served('warm'), served('cold')];

describe('what hangs is restarted within 30 s', { concurrency: 3 }, () => {
  test('the Envoy that serve runs, while the status page says so', async (t) => {
    const statusPort = await freePort();
    const router = await startRouter({
      objects,
      env: { FISSION_ENVOY_STATUS_ADDR: `127.0.0.1:${statusPort}` },
    });
    t.after(() => router.stop());
    const health = async () => (await send(statusPort, '/api/health')).json;
    await until(async () => (await health()).state === 'live');
    process.kill(router.process.logs.find(({ admin }) => admin).pid, 'SIGSTOP');
    await Promise.all([
      until(async () => (await health()).message === 'Envoy does not answer.', HEALED),
      until(
        async () => (await router.get('/cold', { signal: AbortSignal.timeout(1000) })).status === 200,
        HEALED,
      ),
    ]);
  });

  test('a supervised control plane, while its Envoy goes on serving', async (t) => {
    const router = await Router.create({ objects, separateEnvoy: true });
    const serve = ['serve', router.specs, '--no-envoy', '--xds-addr', `127.0.0.1:${router.xdsPort}`];
    const flags = [
      '--executorUrl',
      router.executor.url,
      '--routerPort',
      router.port,
      '--routerInternalPort',
      router.internalPort,
    ];
    const env = {
      FISSION_ENVOY_HOST: '127.0.0.1',
      METRICS_ADDR: '127.0.0.1:0',
      FISSION_INTERNAL_AUTH_SECRET: SECRET,
    };
    router.process = startCli(['supervise', '--', ...serve, ...flags], env);
    t.after(() => router.process.stop().then(() => router.stop()));
    await router.startEnvoy();
    await router.serves('/warm');
    await until(async () => (await router.hooked()) === 0);

    const load = steadyLoad(router.port, '/warm?ms=50', 1);
    const hung = controlPlanePid(router.process);
    process.kill(hung, 'SIGSTOP');
    await until(() => router.process.logs.filter(({ msg }) => msg === 'ready').length === 2, HEALED);
    assert.equal((await router.get('/cold')).status, 200);
    assert.deepEqual(Object.keys(await load.stop()), ['200']);
    assert.ok(router.envoy.alive);
  });

  test('a sidecar: its probe fails only while it hangs or drains, and a new control plane ends the drain', async (t) => {
    const router = await Router.create({ objects, separateEnvoy: true });
    t.after(() => router.stop());
    const passes = () => passesLivenessProbe(router.adminPort, router.port);
    await router.startEnvoy();
    await until(() => send(router.adminPort, '/ready').then(({ status }) => status));
    assert.ok(await passes());
    router.startControlPlane();
    await router.ready();
    assert.ok(await passes());

    router.envoy.child.kill('SIGSTOP');
    assert.ok(!(await passes().finally(() => router.envoy.child.kill('SIGCONT'))));
    await router.process.stop('SIGKILL');
    assert.ok(await passes());
    await send(router.adminPort, '/healthcheck/fail', { method: 'POST' });
    assert.ok(!(await passes()));

    router.options.args = ['--sidecar-admin-addr', `127.0.0.1:${router.adminPort}`];
    router.startControlPlane();
    assert.equal(await router.envoy.exited, 0);
    await router.startEnvoy();
    await router.serves('/cold');
  });
});
