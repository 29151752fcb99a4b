import assert from 'node:assert/strict';
import { freePort, Program, runCli } from './program.js';
import { until } from './until.js';

/** A Recorder for the function of that name, unless `spec` says otherwise. */
export function recorder(name, spec = {}, metadata = {}) {
  return {
    apiVersion: 'fission.io/v1',
    kind: 'Recorder',
    metadata: { name, ...metadata },
    spec: { name, function: name, enabled: true, ...spec },
  };
}

/** The `records` command in this environment. */
export function recordsCommand(env) {
  const run = (...args) => runCli(['records', ...args], env);
  async function json(...args) {
    const { code, stdout, stderr } = await run(...args, '--json');
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  }
  return { run, json, ids: async (...args) => (await json('list', ...args)).records.map(({ id }) => id) };
}

/** A `redis-server` that keeps nothing on disk. After `kill`, `start` brings it back on the same port. */
export async function startRedis(settings = (port) => ['--port', port]) {
  const port = await freePort();
  const redis = {
    port,
    process: undefined,
    async start() {
      const server = new Program('redis-server', ['--bind', '127.0.0.1', '--save', '', ...settings(port)]);
      redis.process = server;
      await Promise.race([
        server.exited,
        until(() => !server.alive || /Ready to accept/.test(server.stdout)),
      ]);
      assert.ok(server.alive, server.stdout + server.stderr);
    },
    kill: () => redis.process.stop('SIGKILL'),
  };
  await redis.start();
  return redis;
}
