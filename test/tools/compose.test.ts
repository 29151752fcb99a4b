import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { condaTool } from '../support/conda.js';
import { repositoryFile } from '../support/helm.js';
import { controlPlanePid, localContainers } from '../support/local-containers.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

test("the Compose file's command lines serve the examples, outlast a crash of Node, and drain", async (t) => {
  const args = ['--file', repositoryFile('docker-compose.yml'), 'config', '--format=json'];
  const { services } = JSON.parse(
    execFileSync(condaTool('docker-compose', 'docker-compose'), args).toString(),
  );
  const mounts = Object.values(services).flatMap(({ volumes }) => volumes);
  const volume = scratchFolder(t);
  const { start, get, ports } = await localContainers(
    t,
    Object.fromEntries(mounts.map(({ type, source, target }) => [target, type === 'bind' ? source : volume])),
  );
  const run = ({ entrypoint, command, environment }, ...more) =>
    start([...(entrypoint ?? ['fission-envoy']), ...command, ...more], environment);

  assert.equal(await run(services.bootstrap).exited, 0);
  const envoy = run(services.envoy);
  const supervisor = run(services['control-plane'], '--routerPort=8888', '--routerInternalPort=8889');
  const readyTimes = (count) =>
    until(() => supervisor.logs.filter(({ msg }) => msg === 'ready').length === count, { timeoutMs: 90_000 });
  await until(async () => (await get('/readyz')).status === 200, { timeoutMs: 90_000 });
  assert.equal((await get('/hello')).status, 200);
  assert.deepEqual(
    services.envoy.ports.map(({ target }) => target in ports),
    [true, true],
  );

  await readyTimes(1);
  process.kill(controlPlanePid(supervisor), 'SIGKILL');
  assert.equal((await get('/readyz')).status, 200);
  await readyTimes(2);
  assert.equal((await get('/hello')).status, 200);

  assert.equal((await get('/slow')).status, 200);
  const running = get('/slow');
  const active = '/stats?filter=^http.public.downstream_rq_active';
  await until(async () => (await get(active, 19000)).text.includes(': 1'));
  // Compose stops a service before those that it depends on.
  assert.ok(services['control-plane'].depends_on.envoy);
  assert.equal(await supervisor.stop('SIGTERM'), 0);
  assert.equal(await envoy.exited, 0);
  assert.equal((await running).status, 200);
});
