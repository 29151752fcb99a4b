import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { ENVOY_FLAGS } from '../../src/envoy/flags.js';
import { send } from './client.js';
import { FakeExecutor } from './executor.js';
import { freePort, Program, runCli } from './program.js';
import { Router } from './router.js';
import { scratchFolder } from './scratch.js';
import { until } from './until.js';

/** What a Kubernetes Service does: each connection goes to the first of `ports` that takes it. */
export async function startService(t, ports) {
  const sockets = new Set();
  const track = (socket) =>
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
  const server = net.createServer(async (client) => {
    track(client);
    for (const port of ports()) {
      const backend = net.connect(port, '127.0.0.1');
      track(backend);
      if (!(await once(backend, 'connect').catch(() => false))) continue;
      backend.on('close', () => client.end());
      client.on('close', () => backend.destroy());
      return void client.pipe(backend).pipe(client);
    }
    client.destroy();
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return port;
}

/**
 * Replaces the files of `folder` as the kubelet does a Secret's, with a certificate that is its own authority.
 * `tls.crt` and `tls.key` are then the identity of both sides.
 */
export function rotateCertificates(folder, subject = 'IP:127.0.0.1') {
  const version = fs.mkdtempSync(path.join(folder, '..version-'));
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt -subj /CN=test -addext subjectAltName=${subject}`;
  execFileSync('openssl', command.split(' '), { cwd: version, stdio: 'pipe' });
  fs.copyFileSync(path.join(version, 'tls.crt'), path.join(version, 'ca.crt'));
  fs.symlinkSync(version, path.join(folder, '..next'));
  fs.renameSync(path.join(folder, '..next'), path.join(folder, '..data'));
  for (const name of ['tls.crt', 'tls.key', 'ca.crt']) {
    if (!fs.existsSync(path.join(folder, name))) fs.symlinkSync(`..data/${name}`, path.join(folder, name));
  }
  return [
    '--xds-cert',
    `${folder}/tls.crt`,
    '--xds-key',
    `${folder}/tls.key`,
    '--xds-ca',
    `${folder}/ca.crt`,
  ];
}

/** Control planes with one folder of specs, one executor and the same router ports, behind one address. */
export async function startControlPlanes(t, count, options) {
  const executor = await new FakeExecutor().listen();
  t.after(() => executor.stop());
  const planes = [];
  for (let index = 0; index < count; index++) {
    const plane = await Router.create({ ...options, executor, separateEnvoy: true });
    t.after(() => plane.stop());
    const { specs, port, internalPort } = planes[0] ?? plane;
    planes.push(Object.assign(plane, { specs, port, internalPort }));
    plane.startControlPlane();
  }
  await Promise.all(planes.map(controlPlaneReady));
  const edge = { planes, executor, order: [...planes] };
  edge.xdsPort = await startService(t, () => edge.order.map(({ xdsPort }) => xdsPort));
  return edge;
}

export function controlPlaneReady({ metricsPort }) {
  return until(async () => (await send(metricsPort, '/readyz')).status === 200, { timeoutMs: 60_000 });
}

/**
 * An Envoy for those control planes. All Envoys are told the same ports, which on one machine they share through
 * SO_REUSEPORT, so the kernel spreads connections over them.
 */
export async function startEdgeEnvoy(t, { xdsPort }, flags = []) {
  const file = path.join(scratchFolder(t), 'bootstrap.json');
  const adminPort = await freePort();
  const made = await runCli([
    ...['bootstrap', '--xds-addr', `127.0.0.1:${xdsPort}`, '--xds-replicated', '--output', file],
    ...['--envoy-admin-addr', `127.0.0.1:${adminPort}`, ...flags],
  ]);
  if (made.code !== 0) throw new Error(made.stderr);
  const envoy = new Program(process.env.ENVOY_BIN, ['-c', file, '--concurrency', 1, ...ENVOY_FLAGS]);
  t.after(() => envoy.stop('SIGKILL'));
  const stat = async (name) =>
    Number(/: (\d+)/.exec((await send(adminPort, `/stats?filter=^${name}$`)).text)?.[1] ?? 0);
  const live = () =>
    until(async () => (await send(adminPort, '/ready')).status === 200, { timeoutMs: 60_000 });
  return Object.assign(envoy, { adminPort, stat, live });
}
