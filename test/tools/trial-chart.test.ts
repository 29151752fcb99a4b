import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { parseAllDocuments } from 'yaml';
import { policySpec } from '../../src/swap/admission-policies.js';
import { swap } from '../../src/swap/patch.js';
import { rotateCertificates } from '../support/edge.js';
import { FakeExecutor, SECRET } from '../support/executor.js';
import { helmFor, repositoryFile } from '../support/helm.js';
import { startKube } from '../support/kube.js';
import { functionObject, triggerObject } from '../support/kube-objects.js';
import { assertServesSurvivesAndDrains, localContainers, startPod } from '../support/local-containers.js';
import { routerWorkload } from '../support/router-workload.js';
import { scratchFolder } from '../support/scratch.js';
import { coreObject, guardedTrigger, POLICY } from '../support/swap.js';
import { until } from '../support/until.js';

const CHART = [repositoryFile('deploy/chart'), '-n', 'fission', '--set=image=ours:1'];
const NAME = 'trial-fission-envoy';

let kube;
before(async () => {
  kube = await startKube();
  await kube.addNamespaces('team', 'pods');
});
after(() => kube.stop());

const objectsOf = (text) => parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
const ofKind = (objects, ...kinds) => objects.filter(({ kind }) => kinds.includes(kind));

/** Installs the chart until the test ends, and returns its objects. */
async function install(t, ...values) {
  let helm = undefined;
  t.after(() => helm('uninstall', 'trial', '-n', 'fission', '--ignore-not-found'));
  helm = helmFor(t, kube.adminKubeconfig);
  await helm('install', 'trial', ...CHART, ...values.map((value) => `--set=${value}`));
  return objectsOf(await helm('get', 'manifest', 'trial', '-n', 'fission'));
}

async function accountKubeconfig(t) {
  const tokens = `/api/v1/namespaces/fission/serviceaccounts/${NAME}/token`;
  const { status } = await kube.admin.request('POST', tokens, { spec: {} });
  const config = JSON.parse(fs.readFileSync(kube.adminKubeconfig, 'utf8'));
  config.users[0].user = { token: status.token };
  const file = path.join(scratchFolder(t), 'kubeconfig');
  fs.writeFileSync(file, JSON.stringify(config));
  return file;
}

test('with its own account, the pod serves, outlasts a crash, drains, and tries no write', async (t) => {
  const objects = await install(t, 'fission.additionalNamespaces={team}', 'fission.functionNamespace=pods');
  await kube.admin.createAll([
    ...[functionObject('default', 'warm'), triggerObject('default', 'warm', { createingress: true })],
    ...[functionObject('team', 'cold'), triggerObject('team', 'cold')],
  ]);
  const { spec } = await kube.admin.get(ofKind(objects, 'Deployment')[0]);
  const pod = await startPod(t, spec.template.spec, await accountKubeconfig(t));
  await assertServesSurvivesAndDrains(pod);
  assert.doesNotMatch(pod.supervisor.stderr, /forbidden|403\)/);
});

test("it has none of the labels that Fission selects on, and the swap's command lines and probes", async (t) => {
  const objects = await install(t, 'resources.envoy.limits.memory=1Gi');
  const { template } = ofKind(objects, 'Deployment')[0].spec;
  for (const { metadata } of [...objects, template])
    assert.deepEqual([metadata.labels.svc, metadata.labels.application], [undefined, undefined]);

  const images = { image: 'ours:1', envoyImage: 'envoyproxy/envoy:v1.40.0' };
  const swapped = swap(routerWorkload().spec.template, images, () => ({
    drainMs: 0,
    publicPort: 8888,
    metricsPort: 8080,
  })).template;
  const lines = ({ spec }) =>
    [...spec.initContainers, ...spec.containers].map((c) => [
      c.image,
      c.restartPolicy,
      c.command,
      c.args,
      c.startupProbe,
      c.readinessProbe?.httpGet.port,
      c.livenessProbe,
    ]);
  assert.deepEqual(lines(template), lines(swapped));
});

test('Envoy has a worker for each core of its CPU limit', async (t) => {
  const [limited] = ofKind(await install(t, 'resources.envoy.limits.cpu=1500m'), 'Deployment');
  assert.deepEqual(limited.spec.template.spec.initContainers[1].command.slice(0, 3), [
    'envoy',
    '--concurrency',
    '2',
  ]);
});

const KINDS = 'httptriggers,functions,functionversions,functionaliases';

for (const [mode, expected] of Object.entries({
  static: [`default ${KINDS}`, 'pods endpointslices', 'team endpointslices', `team ${KINDS}`],
  dynamic: [`* ${KINDS},fissiontenants`, 'pods endpointslices', 'team endpointslices'],
  cluster: ['* endpointslices', `* ${KINDS},fissiontenants`],
})) {
  test(`in ${mode} tenancy it may only read, and only where it must`, async (t) => {
    const namespaces = 'fission.additionalNamespaces={team},fission.functionNamespace=pods';
    const objects = await install(t, namespaces, `fission.tenancyMode=${mode}`);
    const rights = ofKind(objects, 'Role', 'ClusterRole').flatMap(({ metadata, rules }) =>
      rules.map(({ resources, verbs }) => `${metadata.namespace ?? '*'} ${resources} ${verbs}`),
    );
    assert.deepEqual(
      rights.sort(),
      expected.map((right) => `${right} list,watch`),
    );
  });
}

test("it selects Fission's pods in a network policy only where Fission has isolated them", async (t) => {
  const helm = helmFor(t, kube.adminKubeconfig);
  const policies = async (...flags) => {
    const printed = await helm('install', 'trial', ...CHART, '--dry-run=server', '-o', 'json', ...flags);
    return ofKind(objectsOf(JSON.parse(printed).manifest), 'NetworkPolicy');
  };
  const names = async (...flags) =>
    (await policies(...flags)).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`).sort();
  const all = [`default/${NAME}-to-functions`, `fission/${NAME}`, `fission/${NAME}-to-executor`];
  assert.deepEqual(await names(), [`fission/${NAME}`]);
  assert.deepEqual(await names('--set=fission.networkPolicy=true'), all);

  const kind = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec: { podSelector: {} } };
  await kube.admin.createAll([
    { ...kind, metadata: { namespace: 'fission', name: 'executor-allow-internal' } },
    { ...kind, metadata: { namespace: 'default', name: 'functionpods-allow-internal' } },
  ]);
  assert.deepEqual(await names(), all);
  assert.deepEqual(await names('--set=fission.networkPolicy=false'), [`fission/${NAME}`]);

  const objects = await install(t);
  const { matchLabels } = ofKind(objects, 'Deployment')[0].spec.selector;
  const openings = ofKind(objects, 'NetworkPolicy').filter(({ metadata }) => metadata.name !== NAME);
  assert.deepEqual(
    openings.map(({ spec }) => spec.ingress[0].from[0].podSelector),
    [{ matchLabels }, { matchLabels }],
  );
});

test("it keeps callers' addresses and the triggers' guards, by the swap's own policies", async (t) => {
  const objects = await install(t, 'tls.secrets={site}', 'tls.serviceType=NodePort');
  const service = (name) => kube.admin.get(coreObject('Service', 'fission', name));
  assert.equal((await service(`${NAME}-tls`)).spec.externalTrafficPolicy, 'Local');
  const [guards] = ofKind(objects, POLICY.kind).filter(({ metadata }) =>
    metadata.name.endsWith('keep-guards'),
  );
  assert.deepEqual(guards.spec, policySpec('keep-guards', {}, []));

  const trigger = await kube.admin.create(guardedTrigger('team', 'admin', { auth: 'staff' }));
  t.after(() => kube.admin.delete(trigger));
  for (const [object, patch, message] of [
    [trigger, { metadata: { annotations: null } }, /would drop fission-envoy.io\/auth/],
    [await service(NAME), { spec: { type: 'NodePort' } }, /set spec.externalTrafficPolicy to Local/],
  ])
    await until(() =>
      kube.admin.dryRun(object, patch).then(
        () => false,
        (error) => message.test(error.message),
      ),
    );

  const without = await helmFor(t)('template', 'trial', ...CHART, '--set=admissionPolicy=false');
  assert.deepEqual(ofKind(objectsOf(without), POLICY.kind), []);
});

test('wrong values are refused by name', async (t) => {
  const helm = helmFor(t, kube.adminKubeconfig);
  await helm('lint', '--strict', ...CHART);
  for (const [flag, message] of [
    ['--set=image=', /Set image/],
    ['--set=replica=2', /replica/],
    ['--set=fission.tenancyMode=all', /tenancyMode/],
    ['--set-string=env.FISSION_ENVOY_WRITE_STATUS=true', /FISSION_ENVOY_WRITE_STATUS cannot be set/],
    ['--set-string=env.FISSION_ENVOY_PROXY_PROTOCOL=true', /needs env.FISSION_ENVOY_TRUSTED_PROXIES/],
  ]) {
    const { code, stderr } = await helm.attempt('template', 'trial', ...CHART, flag);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});

test("the edge layout's own command lines serve over mutual TLS, and its Envoy drains", async (t) => {
  await assert.rejects(
    helmFor(t)('template', 'trial', ...CHART, '--set=edge.enabled=true'),
    /Set edge.\w+Secret/,
  );
  const objects = await install(t, 'edge.enabled=true', 'edge.controlPlaneSecret=a', 'edge.envoySecret=b');
  await kube.admin.createAll([functionObject('default', 'edge'), triggerObject('default', 'edge')]);
  const podOf = (component) =>
    objects.find(({ metadata }) => metadata.name === `${NAME}-${component}`).spec.template.spec;
  const [router] = podOf('control-plane').containers;
  const {
    initContainers,
    containers: [envoy],
  } = podOf('envoy');

  const executor = await new FakeExecutor().listen();
  t.after(() => executor.stop());
  const secret = scratchFolder(t);
  rotateCertificates(secret, 'DNS:localhost');
  const { ports, start, get } = await localContainers(t, {
    'http://executor.fission': executor.url,
    [`${NAME}-xds.fission.svc`]: 'localhost',
    '/run/fission-envoy': scratchFolder(t),
    '/run/xds-tls': secret,
  });
  const command = [...router.command, ...router.args].map((word) => word.replace('$(POD_IP)', '127.0.0.1'));
  start(
    command,
    {},
    {
      KUBECONFIG: await accountKubeconfig(t),
      FISSION_INTERNAL_AUTH_SECRET: SECRET,
      FISSION_ENVOY_HOST: '127.0.0.1',
      FISSION_ENVOY_WRITE_STATUS: 'false',
      FISSION_ENVOY_WRITE_ROUTES: 'false',
      METRICS_ADDR: `127.0.0.1:${ports[8080]}`,
    },
  );
  assert.equal(await start(initContainers[0].command, {}, { FISSION_ENVOY_HOST: '127.0.0.1' }).exited, 0);
  start(envoy.command);
  const probes = [router, envoy].flatMap(({ startupProbe, readinessProbe }) => [
    startupProbe,
    readinessProbe,
  ]);
  for (const { httpGet } of probes) {
    const { path: target, port } = httpGet;
    await until(async () => (await get(target, port)).status === 200, { timeoutMs: 90_000 });
  }

  const running = get('/edge?hold');
  const pod = await until(() => executor.podsOf('edge').find(({ held }) => held.length > 0));
  const preStop = start(envoy.lifecycle.preStop.exec.command);
  await until(async () => (await get('/readyz')).error === 'ECONNREFUSED');
  assert.ok(preStop.alive);
  pod.release();
  assert.equal((await running).status, 200);
  assert.equal(await preStop.exited, 0);
});
