/** Runs containers' own command lines as local processes, on free loopback ports and scratch folders. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { send } from './client.js';
import { FakeExecutor, SECRET } from './executor.js';
import { CLI, freePort, Program } from './program.js';
import { isRunning, scratchFolder } from './scratch.js';
import { until } from './until.js';

/** A folder for PATH that has the two images' programs. */
export function programsFolder(t) {
  const folder = scratchFolder(t);
  fs.symlinkSync(CLI, path.join(folder, 'fission-envoy'));
  fs.symlinkSync(process.env.ENVOY_BIN, path.join(folder, 'envoy'));
  return folder;
}

export const controlPlanePid = (supervisor) => supervisor.logs.findLast((line) => line.child)?.child;

/** `places` maps paths and URLs in the containers to local ones. */
export async function localContainers(t, places) {
  const ports = {};
  for (const port of [8888, 8889, 8080, 18000, 19000, 19001]) ports[port] = await freePort();
  const local = { ...ports, '0.0.0.0': '127.0.0.1', ...places };
  const known = new RegExp(Object.keys(local).join('|').replaceAll('.', '\\.'), 'g');
  const localise = (text) => text.replace(known, (found) => local[found]);
  const PATH = [programsFolder(t), process.env.PATH].join(path.delimiter);

  function start(command, env = {}, localEnv = {}) {
    const [program, ...args] = command.map(localise);
    const variables = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, localise(value)]));
    const started = new Program(program, args, { PATH, ...variables, ...localEnv }, { detached: true });
    // As when a container ends, its other processes go too.
    t.after(async () => {
      if (started.alive) process.kill(-started.child.pid, 'SIGKILL');
      await started.exited;
    });
    return started;
  }
  const get = (target, port = 8888) => send(ports[port], target);
  return { ports, start, get };
}

/** Starts a pod's containers in the kubelet's order. */
export async function startPod(t, { initContainers, containers: [router] }, kubeconfig) {
  const executor = await new FakeExecutor().listen();
  t.after(() => executor.stop());
  const mounts = [...initContainers, router].flatMap(({ volumeMounts }) => volumeMounts);
  const folders = Object.fromEntries(mounts.map(({ name }) => [name, scratchFolder(t)]));
  const { ports, start, get } = await localContainers(t, {
    [router.args[router.args.indexOf('--executorUrl') + 1]]: executor.url,
    ...Object.fromEntries(mounts.map(({ name, mountPath }) => [mountPath, folders[name]])),
  });

  const sidecars = {};
  for (const { name, command, restartPolicy } of initContainers) {
    const started = start(command, {}, { FISSION_ENVOY_HOST: '127.0.0.1' });
    if (restartPolicy === 'Always') sidecars[name] = started;
    else assert.equal(await started.exited, 0, started.stderr);
  }
  const env = router.env.map(({ name, value, valueFrom }) => [
    name,
    value ?? (valueFrom?.secretKeyRef?.key === 'secret' ? SECRET : valueFrom?.fieldRef ? '127.0.0.1' : ''),
  ]);
  const supervisor = start([...router.command, ...router.args], Object.fromEntries(env), {
    KUBECONFIG: kubeconfig,
    FISSION_ENVOY_HOST: '127.0.0.1',
    FISSION_ENVOY_PEERS: '127.0.0.1',
    METRICS_ADDR: `127.0.0.1:${ports[8080]}`,
    FISSION_ENVOY_SHUTDOWN_DELAY: '2s',
  });
  const passes = async (probe) => {
    const { path: target, port } = router[probe].httpGet;
    return (await get(target, port)).status === 200;
  };
  await until(() => !supervisor.alive || passes('startupProbe'), { timeoutMs: 90_000 });
  assert.ok(supervisor.alive, supervisor.stderr);
  await until(() => passes('readinessProbe'));
  return { executor, supervisor, envoy: sidecars.envoy, router, get, passes };
}

/** Needs a trigger and a function for each of the names `warm` and `cold`. */
export async function assertServesSurvivesAndDrains({ executor, supervisor, envoy, router, get, passes }) {
  assert.ok(await passes('readinessProbe'));
  assert.equal((await get('/warm')).status, 200);
  assert.equal((await get('/metrics', 8080)).status, 200);

  const crashed = controlPlanePid(supervisor);
  const readyLines = () => supervisor.logs.filter((line) => line.msg === 'ready').length;
  await until(() => readyLines() === 1);
  process.kill(crashed, 'SIGKILL');
  const { failureThreshold, periodSeconds } = router.livenessProbe;
  const restartAt = Date.now() + (failureThreshold - 1) * periodSeconds * 1000;
  const failures = [];
  await until(
    async () => {
      if (!supervisor.alive) failures.push('the container stopped');
      if (!(await passes('readinessProbe'))) failures.push('not ready');
      const { status } = await get('/warm');
      if (status !== 200) failures.push(status);
      return readyLines() === 2;
    },
    { timeoutMs: 90_000, pauseMs: 50 },
  );
  assert.deepEqual(failures, []);
  assert.ok(!isRunning(crashed));
  assert.ok(await passes('livenessProbe'));
  assert.ok(Date.now() < restartAt, 'the kubelet would have restarted the container');

  const running = get('/cold?hold');
  const pod = await until(() => executor.podsOf('cold').find(({ held }) => held.length > 0));
  const stopped = supervisor.stop('SIGTERM');
  await until(async () => !(await passes('readinessProbe')));
  await until(async () => (await get('/warm')).error === 'ECONNREFUSED');
  assert.ok(envoy.alive && supervisor.alive);
  pod.release();
  assert.equal((await running).status, 200);
  assert.deepEqual([await stopped, await envoy.exited], [0, 0]);
  assert.equal(executor.slotsTaken('cold'), 0);
}
