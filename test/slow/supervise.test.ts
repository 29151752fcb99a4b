import assert from 'node:assert/strict';
import { test } from 'node:test';
import { controlPlanePid } from '../support/local-containers.js';
import { freePort, startCli } from '../support/program.js';
import { isRunning, scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

async function supervised(t, env) {
  const serve = ['serve', '--specs', scratchFolder(t), '--no-envoy', '--executorUrl', 'http://127.0.0.1:1'];
  const supervisor = startCli(['supervise', '--', ...serve, '--xds-addr', `127.0.0.1:${await freePort()}`], {
    METRICS_ADDR: `127.0.0.1:${await freePort()}`,
    ...env,
  });
  t.after(() => supervisor.stop());
  const logged = (message) => supervisor.logs.filter(({ msg }) => msg === message);
  const readyTimes = (count) => until(() => logged('ready').length === count, { timeoutMs: 90_000 });
  return { supervisor, logged, readyTimes };
}

test('an uncaught exception and a kill are each logged and followed by a restart', async (t) => {
  const fault = encodeURIComponent("process.on('SIGUSR2', () => { throw new Error('a bug'); })");
  const { supervisor, logged, readyTimes } = await supervised(t, {
    NODE_OPTIONS: `--import=data:text/javascript,${fault}`,
  });
  for (const [index, signal] of ['SIGUSR2', 'SIGKILL'].entries()) {
    await readyTimes(index + 1);
    process.kill(controlPlanePid(supervisor), signal);
  }
  await readyTimes(3);
  assert.match(supervisor.stderr, /Error: a bug/);
  assert.deepEqual(
    logged('control plane crashed').map(({ code, signal, pauseMs }) => [signal ?? code, pauseMs]),
    [
      [70, 100],
      ['SIGKILL', 200],
    ],
  );

  assert.equal(await supervisor.stop('SIGTERM'), 0);
  assert.equal(logged('draining').length, 1);
  assert.ok(!isRunning(controlPlanePid(supervisor)));
});

test('SIGUSR2 is passed on, so that the control plane logs its state', async (t) => {
  const { supervisor, logged, readyTimes } = await supervised(t, {});
  await readyTimes(1);
  supervisor.child.kill('SIGUSR2');
  await until(() => logged('state').length === 1);
});

test('a bad setting ends the supervisor with its message', async (t) => {
  const { supervisor, logged } = await supervised(t, { ROUTER_ROUND_TRIP_TIMEOUT: 'soon' });
  assert.equal(await supervisor.exited, 1);
  assert.match(supervisor.stderr, /ROUTER_ROUND_TRIP_TIMEOUT is "soon"/);
  assert.equal(logged('control plane started').length, 1);
});

test('a stop during the start is no crash', async (t) => {
  const { supervisor, logged } = await supervised(t, {});
  await until(() => logged('control plane started').length > 0);
  assert.equal(await supervisor.stop('SIGTERM'), 0);
  assert.deepEqual(logged('control plane crashed'), []);
});
