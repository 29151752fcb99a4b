/** `status`, `tail`, Events and the page in a browser, with two replicas, a real API server, provider and PostgreSQL. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { ASYNC, ID } from '../support/async.js';
import { launchBrowser, openTab } from '../support/browser.js';
import { startKube } from '../support/kube.js';
import { functionObject, sliceObject, triggerObject } from '../support/kube-objects.js';
import { startKubelet } from '../support/kubelet-stand-in.js';
import { annotated } from '../support/manifests.js';
import { openIdProvider, signingKey } from '../support/openid.js';
import { startPostgres } from '../support/postgres.js';
import { freePort, runCli, startCli } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { statusPageOf } from '../support/status-page.js';
import { coreObject, guardedTrigger, installRouter, userWith } from '../support/swap.js';
import { until } from '../support/until.js';

const API = 'https://api.test';
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'visibility-cluster-'));
const staff = guardedTrigger('default', 'staff', { auth: 'staff' });
const replicas = [];
let kube, kubelet, postgres, provider, browser, workload, job, tab, startReplica;

before(async () => {
  [kube, postgres, provider, browser] = await Promise.all([
    startKube(),
    startPostgres(),
    openIdProvider(),
    launchBrowser(),
  ]);
  provider.useKeys(signingKey());
  await provider.listen();
  [kubelet, workload] = [await startKubelet(kube, folder), await installRouter(kube, 'fission')];
  [job] = await kube.admin.createAll([
    functionObject('default', 'job', { requestsPerPod: 10, invocation: { retry: { maxAttempts: 1 } } }),
    functionObject('default', 'staff'),
    triggerObject('default', 'job', { methods: ['GET', 'POST'] }),
    staff,
  ]);
  const FISSION_ENVOY_OIDC_FILE = path.join(folder, 'providers.yaml');
  fs.writeFileSync(FISSION_ENVOY_OIDC_FILE, `staff: { issuer: "${provider.issuer}", audiences: "${API}" }`);
  const writesEvents = { apiGroups: [''], resources: ['events'], verbs: ['create'] };
  const args = ['--kubeconfig', await userWith(kube, 'default', [writesEvents])];
  startReplica = async (name) => {
    const env = { ...postgres.env, FISSION_ENVOY_OIDC_FILE, FISSION_ENVOY_STATUS_ADDR: await freePort() };
    const router = await startRouter({ specs: false, args, env, executor: replicas[0]?.executor });
    replicas.push(Object.assign(router, { page: await statusPageOf(router.process) }));
    await kubelet.runPod(await workload.stored(), name, router.page.port);
  };
});
after(async () => {
  await Promise.all([browser?.close(), ...replicas.map((router) => router.stop())]);
  kubelet?.stop();
  provider?.close();
  await Promise.all([kube?.stop(), postgres?.stop()]);
  fs.rmSync(folder, { recursive: true });
});

const status = (...flags) => runCli(['status', ...flags], { KUBECONFIG: kube.adminKubeconfig });
const removePod = (name) =>
  kube.admin.request('DELETE', `/api/v1/namespaces/fission/pods/${name}?gracePeriodSeconds=0`);

test("status says that a cluster is not swapped, and that Fission's router enforces nothing", async () => {
  await kubelet.runPod(await workload.stored(), 'router-old', 0);
  const { code, stdout } = await status();
  assert.match(
    stdout,
    /Deployment fission\/router is not swapped.*router-old +Fission's router +yes +not enforced/s,
  );
  assert.equal(code, 1);
  await removePod('router-old');
});

test('status gives the flags of a swap, without credentials, and reaches each replica', async (t) => {
  await workload.swap(
    '--image=ours:1',
    '--ignore-broken-triggers',
    '--env=FISSION_ENVOY_REDIS_URL=redis://me:hush@redis',
  );
  assert.match((await status()).stdout, /No replica is ready/);
  await startReplica('router-a');

  const tail = startCli(['tail', '--json', '--kubeconfig', kube.adminKubeconfig]);
  t.after(() => tail.stop());
  await until(() => tail.stderr.includes('Watching router-a'));
  await startReplica('router-b');
  assert.match((await status()).stdout, /1 fault:\n- The router has 2 of the 3 pods that it should have/);
  await kube.admin.patch(await workload.stored(), { spec: { replicas: 2 } });
  const { code, stdout } = await status();
  assert.match(stdout, /is swapped.\n +--image ours:1\n.*REDIS_URL=redis:\/\/\[redacted\]@redis\n/s);
  assert.equal(
    stdout.match(/router-[ab] +live +yes +enforced +2 of 2 served, 1 guarded/g)?.length,
    2,
    stdout,
  );
  assert.deepEqual([code, new Set(kubelet.asked)], [0, new Set([8890])]);

  // Tail finds the replica that has started since it did.
  await until(() => tail.stderr.includes('Watching router-b'));
  await replicas[0].get('/staff');
  await replicas[1].get('/staff', { headers: { authorization: await provider.bearer(API) } });
  const lines = await until(() => tail.stdout.match(/.+\n/g)?.length === 2 && tail.stdout.match(/.+\n/g));
  assert.deepEqual(
    lines
      .map((line) => JSON.parse(line))
      .map((one) => [one.replica, one.status, one.reason])
      .sort(),
    [
      ['router-a', 401, 'auth'],
      ['router-b', 200, undefined],
    ],
  );
  // By now it has asked the first replica many times over one forwarded port.
  assert.doesNotMatch(tail.stderr, /Warning/);
});

test('a new pod is no fault while it starts, but is one when it cannot', async (t) => {
  const pod = await kubelet.runPod(await workload.stored(), 'router-new', await freePort());
  t.after(() => removePod('router-new'));
  const waitsFor = (reason) => {
    const container = { name: 'router', image: 'ours:1', imageID: '', ready: false, restartCount: 0 };
    const containerStatuses = [{ ...container, state: { waiting: { reason } } }];
    const conditions = [{ type: 'Ready', status: 'False' }];
    return kube.admin.patch(pod, { status: { phase: 'Pending', conditions, containerStatuses } }, 'status');
  };
  await waitsFor('ContainerCreating');
  assert.match((await status()).stdout, /router-new +starting +no .*Nothing is wrong/s);
  await waitsFor('ImagePullBackOff');
  assert.match((await status()).stdout, /1 fault:\n- The replica is not ready.*\(on router-new\)/);
});

test("status finds this project's own chart, even when none of its pods could be created", async () => {
  const labels = { 'app.kubernetes.io/name': 'fission-envoy' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'router', image: 'ours:1' }] } };
  await kube.addNamespaces('trial');
  await kube.admin.create({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace: 'trial', name: 'trial', labels },
    spec: { replicas: 2, selector: { matchLabels: labels }, template },
  });
  assert.match((await status('-n', 'trial')).stdout, /own chart.*has 0 of the 2 pods/s);
});

test('a user who may not forward ports is told so', async () => {
  const kubeconfig = await userWith(kube, 'fission', [
    { apiGroups: ['', 'apps'], resources: ['pods', 'deployments'], verbs: ['get', 'list'] },
  ]);
  const { code, stdout } = await status('--kubeconfig', kubeconfig);
  assert.match(stdout, /cannot get resource "pods\/portforward".*\(on router-a\)/);
  assert.equal(code, 1);
});

test('a trigger that changes its guards, closes and reopens gets one Event for each, from two replicas', async () => {
  const events = async () =>
    (await kube.admin.list(coreObject('Event', 'default')))
      // The API server may write an Event about its own Service as it starts.
      .filter(({ involvedObject }) => involvedObject.name !== 'kubernetes')
      .map(({ reason, message }) => `${reason} ${message}`)
      .sort();
  await kube.admin.patch(staff, { metadata: annotated({ auth: 'stuff' }) });
  for (const router of replicas) await router.serves('/staff', 503);
  assert.match((await status()).stdout, /1 fault:\n- The trigger default\/staff is closed/);
  await kube.admin.patch(staff, { metadata: annotated({ auth: 'none' }) });
  for (const router of replicas) await router.serves('/staff', 200);
  await until(async () => (await events()).length >= 4);
  const [closed, ...others] = await events();
  assert.match(closed, /^Closed InvalidPolicy: .*stuff/);
  assert.deepEqual(others, [
    'GuardRemoved auth: stuff -> none',
    'GuardsChanged auth: staff -> stuff',
    'Reopened The trigger is no longer closed.',
  ]);
});

test('a trigger whose function comes and goes gets one Event each time, whenever a replica has started', async () => {
  const reasons = async () =>
    (await kube.admin.list(coreObject('Event', 'default')))
      .filter(({ involvedObject }) => involvedObject.name === 'fresh')
      .map(({ reason }) => reason)
      .sort();
  await kube.admin.create(guardedTrigger('default', 'fresh', { auth: 'staff' }));
  await until(async () => (await reasons()).length > 0);
  await replicas[1].process.stop('SIGKILL');
  replicas[1].startControlPlane();
  await replicas[1].ready();
  await kube.admin.create(functionObject('default', 'fresh'));
  for (const router of replicas) await router.serves('/fresh', 401);
  await until(async () => (await reasons()).includes('Reopened'));
  // Each replica writes a trigger's Events in order, so this one comes after any that it has doubled.
  await kube.admin.patch(guardedTrigger('default', 'fresh', {}), { metadata: annotated({ auth: 'none' }) });
  for (const router of replicas) await router.serves('/fresh', 200);
  await until(async () => (await reasons()).includes('GuardRemoved'));
  assert.deepEqual(await reasons(), ['Closed', 'GuardRemoved', 'Reopened']);
});

test("one replica's page opens the other's dead letter, without bodies, and gives the command", async () => {
  const headers = {
    ...ASYNC,
    'x-api-key': 'hush',
    'private-token': 'hush',
    'api-key': 'hush',
    'x-note': 'seen',
  };
  const id = (await replicas[1].get('/job?status=422&token=hush', { method: 'POST', headers, body: 'hush' }))
    .headers[ID];
  tab = await openTab(browser, replicas[0].page.url);
  await tab.shows('#async-calls tbody', '422');
  const found = async (words) => (await replicas[0].page.api(`async-calls?q=${words}`)).total;
  assert.deepEqual([await found('/job'), await found('hush')], [1, 0]);
  assert.match((await status()).stdout, /Also:\n- The async queue has 1 dead letter\./);
  await tab.page.getByRole('link', { name: id }).click();
  for (const text of ['POST /job?status=422', 'seen', `fission function dlq redrive --id ${id}`])
    await tab.shows('#dead-letter', text);
  assert.doesNotMatch(await tab.page.locator('#dead-letter').innerText(), /hush/);
  assert.equal(await tab.page.getByRole('button', { name: 'Send it again' }).count(), 0);
  await tab.page.keyboard.press('Escape');
});

test('pods are shown by name', async () => {
  const { json } = await replicas[0].get('/job');
  const [host, port] = json.pod.split(':');
  await kube.putLoopbackSlice(
    sliceObject(job, [{ host, name: 'poolmgr-node-7d9f' }], { port: Number(port) }),
  );
  await tab.shows('#functions', 'poolmgr-node-7d9f');
});

test('a store that hangs is blamed, and not the router, and so is a provider that is down', async (t) => {
  const locked = postgres.query('BEGIN; LOCK state_queue; SELECT pg_sleep(60)').catch(() => {});
  t.after(() =>
    postgres
      .query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
      .then(() => locked),
  );
  provider.close();
  for (const place of ['#notice', '#async-calls']) await tab.shows(place, 'The statestore does not answer');
  await tab.shows('#notice', 'The keys of the provider staff cannot be fetched, so the last ones hold');
  assert.equal(await tab.page.locator('#connection').innerText(), 'Degraded');
  assert.deepEqual(tab.complaints, []);
});

test('status names a replica that has gone', async () => {
  await replicas[1].process.stop('SIGKILL');
  assert.match(
    (await status()).stdout,
    /router-b +unreachable.*cannot be reached: .*ECONNREFUSED.*\(on router-b\)/s,
  );
});
