import assert from 'node:assert/strict';
import http from 'node:http';
import { describe, test } from 'node:test';
import { steadyLoad, times } from '../support/client.js';
import {
  controlPlaneReady,
  rotateCertificates,
  startControlPlanes,
  startEdgeEnvoy,
  startService,
} from '../support/edge.js';
import { served, STRICT, trigger } from '../support/manifests.js';
import { freePort, runCli } from '../support/program.js';
import { Router } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const objects = [
  served('warm', { requestsPerPod: 50 }),
  served('capped', { concurrency: 2 }),
  served('strict', { requestsPerPod: 50 }, STRICT),
  ...times(4, (index) => served(`cold-${index}`)),
];

const goesOn = (load, count = load.count()) => until(() => load.count() > count + 100, { timeoutMs: 60_000 });
const outcomes = async (load) => Object.keys(await load.stop());

describe('several Envoys or control planes', { concurrency: 2 }, () => {
  test('a stuck Envoy delays no other, and catches up', async (t) => {
    const edge = await startControlPlanes(t, 1, { objects });
    const [plane] = edge.planes;
    const healthy = await startEdgeEnvoy(t, edge);
    await healthy.live();
    // Its connection is made before the other Envoy shares the port.
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
    t.after(() => agent.destroy());
    await plane.get('/readyz', { agent });
    const stuck = await startEdgeEnvoy(t, edge);
    await stuck.live();
    stuck.child.kill('SIGSTOP');

    for (let round = 0; round < 30; round++) {
      plane.write('changing.yaml', [
        trigger('changing', { relativeurl: `/round-${round}`, functionref: { name: `cold-${round % 4}` } }),
      ]);
      await plane.serves(`/round-${round}`, 200, { agent });
    }
    stuck.child.kill('SIGCONT');
    await healthy.stop('SIGKILL');
    await plane.serves('/round-29');
  });

  test('losing one of two control planes, then the other, fails no request', async (t) => {
    const edge = await startControlPlanes(t, 2, { objects });
    const [first, second] = edge.planes;
    const envoy = await startEdgeEnvoy(t, edge);
    await envoy.live();
    // New connections now reach the replica that does not configure this Envoy.
    edge.order.reverse();
    const loads = ['warm', 'capped', 'strict'].map((name) => steadyLoad(first.port, `/${name}?ms=2`, 3));
    const allGoOn = () => Promise.all(loads.map((load) => goesOn(load)));
    await allGoOn();

    await first.process.stop('SIGKILL');
    assert.equal((await first.get('/cold-0')).status, 200);
    await allGoOn();
    first.startControlPlane();
    await controlPlaneReady(first);
    assert.equal(await second.process.stop(), 0);
    assert.equal((await first.get('/cold-1')).status, 200);
    await allGoOn();

    for (const load of loads) assert.deepEqual(await outcomes(load), ['200']);
    assert.ok(edge.executor.podsOf('capped').every(({ peak }) => peak === 1));
  });

  test('a rolling restart of two replicas fails no request', async (t) => {
    const { executor } = await startControlPlanes(t, 0, {});
    const replica = async () => {
      const router = await Router.create({ objects, executor, env: { FISSION_ENVOY_SHUTDOWN_DELAY: '2s' } });
      t.after(() => router.stop());
      await router.start();
      await router.ready();
      return router;
    };
    const replicas = await Promise.all([replica(), replica()]);
    let turn = 0;
    const port = await startService(t, () => [replicas[turn++ % replicas.length].port]);
    const loads = ['warm', 'strict'].map((name) => steadyLoad(port, `/${name}?ms=5`, 4));
    for (let round = 0; round < 2; round++) {
      replicas.push(await replica());
      const exited = replicas[0].process.stop();
      await replicas[0].serves('/readyz', 503);
      replicas.shift();
      assert.equal(await exited, 0);
      await Promise.all(loads.map((load) => goesOn(load)));
    }
    for (const load of loads) assert.deepEqual(await outcomes(load), ['200']);
    await until(() => executor.slotsTaken('strict') === 0);
  });

  test('with mutual TLS a stranger gets nothing, and both sides follow a rotation', async (t) => {
    const secret = scratchFolder(t);
    const flags = rotateCertificates(secret);
    const edge = await startControlPlanes(t, 1, { objects, args: flags });
    const [plane] = edge.planes;
    const stranger = await startEdgeEnvoy(t, edge, [
      ...rotateCertificates(scratchFolder(t)),
      '--xds-ca',
      `${secret}/ca.crt`,
    ]);
    const plain = await startEdgeEnvoy(t, edge);
    for (const refused of [stranger, plain])
      await until(async () => (await refused.stat('cluster.control-plane.upstream_cx_total')) > 2);
    assert.ok(!plane.process.stderr.includes('Envoy connected'));
    await Promise.all([stranger.stop('SIGKILL'), plain.stop('SIGKILL')]);

    await (await startEdgeEnvoy(t, edge, flags)).live();
    assert.equal((await plane.get('/cold-0')).status, 200);
    rotateCertificates(secret);
    // Only new connections show whether Envoy has the new certificate.
    await plane.process.stop('SIGKILL');
    plane.startControlPlane();
    await controlPlaneReady(plane);
    assert.equal((await plane.get('/cold-1')).status, 200);
  });

  test('beyond loopback, xDS needs TLS or a flag that says insecure', async () => {
    const serve = ['serve', '--specs', 'examples', '--no-envoy', '--xds-addr', `0.0.0.0:${await freePort()}`];
    const { code, stderr } = await runCli(serve, { METRICS_ADDR: '127.0.0.1:0' });
    assert.equal(code, 1);
    assert.match(stderr, /--xds-cert.*--xds-insecure|--xds-insecure.*--xds-cert/s);
    assert.match((await runCli([...serve, '--xds-cert', 'a'])).stderr, /needs all of/);
  });
});
