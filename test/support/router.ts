import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ENVOY_FLAGS } from '../../src/envoy/flags.js';
import { parseHostPort } from '../../src/lib/host-port.js';
import { send } from './client.js';
import { FakeExecutor, SECRET } from './executor.js';
import { freePort, Program, runCli, startCli } from './program.js';
import { until } from './until.js';

/**
 * The built `serve` command with the real Envoy, on a folder of specs and a fake executor.
 * - `objects`: what the folder holds at first; `specs: false` reads Kubernetes instead.
 * - `env`, `args`: further settings and flags.
 * - `separateEnvoy`: true runs Envoy from `bootstrap`'s output; a function may also edit that file.
 * - `envoyArgs`: further flags for that Envoy.
 * - `executor`: one that is already listening, which `stop` then leaves alone.
 */
export async function startRouter(options = {}) {
  const router = await Router.create(options);
  try {
    await router.start();
    await router.ready();
  } catch (error) {
    await router.stop();
    throw error;
  }
  return router;
}

export class Router {
  static async create({ objects = [], executor, ...options } = {}) {
    const router = Object.assign(new Router(), { options, ownsExecutor: !executor });
    router.executor = executor ?? (await new FakeExecutor().listen());
    router.folder = fs.mkdtempSync(path.join(os.tmpdir(), 'router-test-'));
    router.specs = path.join(router.folder, 'specs');
    fs.mkdirSync(router.specs);
    router.write('objects.yaml', objects);
    for (const name of ['port', 'internalPort', 'metricsPort', 'xdsPort', 'adminPort'])
      router[name] = await freePort();
    return router;
  }

  async start() {
    this.startControlPlane();
    if (this.options.separateEnvoy) await this.startEnvoy();
  }

  startControlPlane() {
    const { specs = true, separateEnvoy, args = [], env } = this.options;
    this.process = startCli(
      [
        ...['serve', '--executorUrl', this.executor.url],
        ...['--routerPort', this.port, '--routerInternalPort', this.internalPort],
        ...(specs ? ['--specs', this.specs] : []),
        ...(separateEnvoy ? ['--no-envoy', '--xds-addr', `127.0.0.1:${this.xdsPort}`] : []),
        ...args,
      ],
      {
        FISSION_INTERNAL_AUTH_SECRET: SECRET,
        FISSION_ENVOY_HOST: '127.0.0.1',
        // The default depends on the machine, and caps are exact only with one.
        FISSION_ENVOY_WORKERS: 1,
        METRICS_ADDR: `127.0.0.1:${this.metricsPort}`,
        ...env,
      },
    );
  }

  async startEnvoy() {
    const { separateEnvoy, envoyArgs = [] } = this.options;
    const { stdout } = await runCli([
      'bootstrap',
      '--xds-addr',
      `127.0.0.1:${this.xdsPort}`,
      '--envoy-admin-addr',
      `127.0.0.1:${this.adminPort}`,
    ]);
    const bootstrap = JSON.parse(stdout);
    if (typeof separateEnvoy === 'function') separateEnvoy(bootstrap);
    const file = path.join(this.folder, 'bootstrap.json');
    fs.writeFileSync(file, JSON.stringify(bootstrap));
    this.envoy = new Program(process.env.ENVOY_BIN, [
      ...['--config-path', file, '--concurrency', 1],
      ...ENVOY_FLAGS,
      ...envoyArgs,
    ]);
  }

  async ready() {
    const settled = async () => !this.process.alive || (await this.get('/readyz')).status === 200;
    await until(settled, { timeoutMs: 60_000 }).catch(() => {});
    if ((await this.get('/readyz')).status !== 200)
      throw new Error(`the router is not ready:\n${this.process.stderr}${this.envoy?.stderr ?? ''}`);
  }

  get(target, options = {}) {
    return send(this.port, target, options);
  }

  /** Waits until a GET of `target` has this status, and returns that reply. */
  serves(target, status = 200, options = {}) {
    return until(async () => {
      const reply = await this.get(target, options);
      if (reply.status === status) return reply;
      throw new Error(`${target} gave ${reply.status} ${reply.text}`);
    });
  }

  /** Replaces a spec file with these objects, or with this text. */
  write(file, content) {
    const text =
      typeof content === 'string'
        ? content
        : content
            .flat()
            .map((object) => JSON.stringify(object))
            .join('\n---\n');
    const draft = path.join(this.folder, 'draft');
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, path.join(this.specs, file));
  }

  /** The text of a GET on Envoy's admin port. */
  async admin(target) {
    const started = this.process.logs.findLast((line) => line.admin);
    return (await send(started ? parseHostPort(started.admin).port : this.adminPort, target)).text;
  }

  /** The sum of Envoy's counters and gauges whose names match. */
  async stat(regex) {
    const text = await this.admin(`/stats?filter=${encodeURIComponent(regex)}`);
    return [...text.matchAll(/: (\d+)$/gm)].reduce((sum, [, value]) => sum + Number(value), 0);
  }

  /** The names of the clusters that Envoy has from the control plane. */
  async clusters() {
    const { configs = [] } = JSON.parse(await this.admin('/config_dump?resource=dynamic_active_clusters'));
    return configs.map(({ cluster }) => cluster.name);
  }

  /** How many requests are in the hook, or have been through it and still run. */
  hooked() {
    return this.stat('^http\\.holding\\.downstream_rq_active$');
  }

  async stop() {
    await Promise.all([this.process?.stop('SIGKILL'), this.envoy?.stop('SIGKILL')]);
    if (this.ownsExecutor) this.executor.stop();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}
