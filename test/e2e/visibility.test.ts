/** What an operator learns of a router in trouble: from `status`, `tail`, the log and the status page's API. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { writeCertificate } from '../support/certificates.js';
import { send, steadyLoad, times } from '../support/client.js';
import { annotated, fn, guarded, served, trigger, version } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { freePort, runCli, startCli } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { statusPageOf } from '../support/status-page.js';
import { until } from '../support/until.js';

const WIDE = { requestsPerPod: 100 };
const to = (name, reference = {}) => ({ functionref: { type: 'name', name, ...reference } });
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'visibility-'));
let router, page;

before(async () => {
  writeCertificate(path.join(folder, 'shop'), 'DNS:shop.test');
  router = await startRouter({
    objects: [
      ...['fine', 'broken', 'busy', 'unborn'].map((name) => served(name, WIDE)),
      served('late', { ...WIDE, functionTimeout: 1 }),
      guarded('office', { 'allow-from': '192.0.2.0/24' }),
      fn('cart', WIDE),
      version('cart', 1, WIDE),
      trigger('pinned', to('cart', { version: 'cart-v1' })),
      ...['a', 'b'].map((name) =>
        trigger(name, { ...to('fine'), host: `${name}.test`, relativeurl: '/same' }),
      ),
    ],
    env: { FISSION_ENVOY_TLS_DIR: folder, FISSION_ENVOY_TLS_PORT: await freePort() },
  });
  page = await statusPageOf(router.process);
});
after(async () => {
  await router?.stop();
  fs.rmSync(folder, { recursive: true });
});

const status = (...flags) => runCli(['status', '--status-url', page.url, ...flags]);
const faults = async () => (await page.api('status')).faults.map(({ message }) => message).join('\n');
const hasFault = (pattern) => until(async () => pattern.test(await faults()), { pauseMs: 100 });
const trafficOf = async (kind, name) =>
  (await page.api(`${kind}-traffic`)).items.find((one) => one.name === name);

async function startTail(t, ...flags) {
  const program = startCli(['tail', '--status-url', page.url, ...flags]);
  t.after(() => program.stop());
  await until(() => program.stderr.includes('Watching'));
  const lines = () => program.stdout.split('\n').slice(0, -1);
  return { program, lines, has: (count) => until(() => lines().length >= count && lines()) };
}

test('status finds nothing wrong with a healthy router', async () => {
  const { code, stdout } = await status();
  assert.match(stdout, /live +yes +enforced +9 of 9 served, 1 guarded\n\nNothing is wrong/);
  assert.equal(code, 0);
});

test('while nobody watches, Envoy tells of refusals and of no success', async () => {
  await router.get('/fine');
  await router.get('/office');
  const items = await until(async () => (await page.api('requests')).items.at(0) && page.api('requests'));
  assert.deepEqual(
    items.items.map(({ trigger, status, reason, client }) => [trigger, status, reason, client]),
    [['default/office', 403, 'allow-from', '127.0.0.1']],
  );
});

test('tail tells how each request ended, shows no credential, and drains no connection', async (t) => {
  const tail = await startTail(t, '--json');
  router.executor.delay('cart', 100);
  router.executor.overrides.set('unborn', () => ({ status: 400, body: 'no such package' }));
  const headers = { authorization: 'Bearer hush', cookie: 'a=hush', 'x-fission-function-name': 'hush' };
  for (const target of [
    '/pinned?key=hush',
    '/office',
    '/late?ms=3000',
    '/unborn',
    '/hush',
    '/readyz',
    '/fine?status=418',
  ])
    await router.get(target, { headers });
  const requests = (await tail.has(6)).map((line) => JSON.parse(line)).sort((a, b) => a.status - b.status);
  assert.deepEqual(
    requests.map((one) => [one.status, one.trigger, one.function, one.version, one.reason]),
    [
      [200, 'default/pinned', 'default/cart', 'cart-v1', undefined],
      [403, 'default/office', 'default/office', undefined, 'allow-from'],
      [404, undefined, undefined, undefined, 'no_route'],
      [418, 'default/fine', 'default/fine', undefined, undefined],
      [500, 'default/unborn', 'default/unborn', undefined, 'specialization_failed'],
      [504, 'default/late', 'default/late', undefined, 'function_timeout'],
    ],
  );
  const [{ heldMs, durationMs, client, pod }] = requests;
  assert.ok(heldMs >= 99 && heldMs <= durationMs, `held ${heldMs} of ${durationMs} ms`);
  assert.deepEqual([client, pod], ['127.0.0.1', router.executor.podsOf('cart')[0].address]);
  assert.doesNotMatch(tail.program.stdout, /hush/);
  assert.equal(await router.stat('^listener_manager\\.listener_(modified|in_place_updated)$'), 0);
});

test('tail filters by function, trigger and status, and prints lines for people', async (t) => {
  const tail = await startTail(t, '--function', 'fine', '--trigger', 'default/a', '--status', '2xx,404');
  await router.get('/fine');
  for (const [host, query] of [
    ['b', ''],
    ['a', '?status=400'],
    ['a', '?status=404'],
    ['a', ''],
  ])
    await router.get(`/same${query}`, { headers: { host: `${host}.test` } });
  await until(() => tail.program.stdout.includes(' 200 ') && tail.program.stdout.includes(' 404 '));
  assert.equal(tail.lines().length, 2);
  for (const line of tail.lines())
    assert.match(
      line,
      /^\d\d:\d\d:\d\d \d+ GET +default\/a -> default\/fine \d+ ms (\(held \d+ ms\) )?from 127\.0\.0\.1$/,
    );
});

test('tail names the reason of a 405, and says when its filter names nothing', async (t) => {
  const [tail, lost] = await Promise.all([
    startTail(t, '--status', '405'),
    startTail(t, '--function', 'fien'),
  ]);
  await router.get('/fine', { method: 'TRACE' });
  assert.match((await tail.has(1))[0], /\[method_not_allowed\]$/);
  assert.match(lost.program.stderr, /There is no function fien\./);
});

test('under load tail samples and says so, and once it has left Envoy stops telling', async (t) => {
  const tail = await startTail(t);
  const load = steadyLoad(router.port, '/busy', 16);
  t.after(load.stop);
  await until(() => tail.program.stderr.includes('Showing a sample'));
  await tail.program.stop();
  let { cursor } = await page.api('requests?limit=0');
  await until(
    async () => {
      const [before, earlier] = [load.count(), cursor];
      await until(() => load.count() > before + 1500);
      ({ cursor } = await page.api('requests?limit=0'));
      return cursor === earlier;
    },
    { timeoutMs: 60_000 },
  );
  assert.deepEqual(Object.keys(await load.stop()), ['200']);
  assert.ok(tail.lines().length < load.count());
});

test('triggers that share a path and a function each have their own traffic', async () => {
  await until(async () => (await trafficOf('trigger', 'default/a'))?.calls === 3);
  const [a, b, office] = await Promise.all(
    ['a', 'b', 'office'].map((name) => trafficOf('trigger', `default/${name}`)),
  );
  assert.deepEqual(
    [a.clientErrors, b.calls, b.clientErrors, office.calls, office.clientErrors],
    [2, 1, 0, 2, 2],
  );
  assert.equal(office.failingSince, undefined);
});

test('a function that fails is first in the list, degrades the router, and is logged a few times', async () => {
  const began = Date.now();
  await Promise.all(times(60, () => router.get('/broken?status=500')));
  await until(async () => (await trafficOf('function', 'default/broken'))?.failed === 60);
  const { items } = await page.api('function-traffic');
  assert.deepEqual(
    items.map(({ name, failingSince }) => [name, failingSince !== undefined]),
    [
      ...['broken', 'late', 'unborn'].map((name) => [`default/${name}`, true]),
      ...['busy', 'cart', 'fine'].map((name) => [`default/${name}`, false]),
    ],
  );
  assert.ok(Date.parse(items[0].failingSince) >= began);
  assert.ok(items[1].steps.findLast(({ calls }) => calls > 0).p95Ms >= 1000);
  assert.equal((await page.api('health')).state, 'degraded');

  const { code, stdout } = await status();
  assert.match(stdout, /3 faults:.*function default\/broken are failing\. \(since \d\d:/s);
  assert.equal(code, 1);
  await until(() => router.process.logs.some((line) => line.function === 'default/broken'));
  const logged = router.process.logs.filter(({ msg }) => msg === 'a request failed');
  assert.ok(
    logged.some(({ reason, function: name }) => reason === 'function_timeout' && name === 'default/late'),
  );
  assert.ok([1, 2].includes(logged.filter((line) => line.function === 'default/broken').length));
  assert.ok(logged.every(({ status: code }) => code >= 500));
});

test("a function's view has its versions, triggers, pods, cold starts and last errors", async () => {
  const cart = await page.api('function?name=default/cart');
  assert.deepEqual(
    [cart.versions, cart.triggers].map(([{ name, calls }]) => [name, calls]),
    [
      ['default/cart:cart-v1', 1],
      ['default/pinned', 1],
    ],
  );
  assert.deepEqual([cart.pools[0].podCount, cart.coldStarts.length, cart.lastErrors], [1, 1, []]);
  assert.equal((await page.api('function?name=default/late')).lastErrors[0].reason, 'function_timeout');
  assert.match((await page.api('function?name=late')).error, /no function late/);
});

test('a closed trigger is a fault and a metric, and its refusals go with its policy', async () => {
  router.write('shut.yaml', [trigger('shut', to('fine'), annotated({ auth: 'absent' }))]);
  await router.serves('/shut', 503);
  await hasFault(/trigger default\/shut is closed: .*absent/);
  await scrapeUntil(router, 'fission_envoy_trigger_closed', { trigger_name: 'shut' }, 1);
  await scrapeUntil(router, 'fission_invocation_failures_total', { reason: 'trigger_closed' }, 1);
  const refusals = async () => (await page.api('triggers?q=shut.yaml')).items[0].refusals;
  assert.deepEqual(await refusals(), { invalid: 1 });
  router.write('shut.yaml', [trigger('shut', to('fine'), annotated({ 'max-body': '1Ki' }))]);
  await router.serves('/shut');
  assert.deepEqual(await refusals(), {});
  assert.doesNotMatch(await faults(), /closed/);
});

test('an unreadable trigger is not served, and one whose last good version is served says so', async () => {
  const bad = { methods: 7 };
  router.write('shut.yaml', [trigger('shut', { ...to('fine'), ...bad }), trigger('never', bad)]);
  await until(async () => (await page.api('overview')).unserved === 1);
  const [never, shut] = (await page.api('triggers?q=shut.yaml')).items;
  assert.deepEqual([never.name, never.served, never.reason], ['default/never', false, 'Unreadable']);
  assert.match(shut.outdated, /last good version is served: spec.methods/);
  assert.match(
    (await status()).stdout,
    /10 of 11 served.*Also:\n- The trigger default\/shut cannot be read/s,
  );
  router.write('shut.yaml', [version('absent', 1)]);
  await until(async () => (await page.api('problems?q=default/absent')).total === 1);
});

test('certificates that are expired or unusable are faults, and so is an executor that has gone', async () => {
  writeCertificate(path.join(folder, 'old'), 'DNS:old.test', { days: 0 });
  fs.writeFileSync(path.join(folder, 'shop', 'tls.key'), 'nonsense');
  await hasFault(/certificate old expired at/);
  await hasFault(/shop, tls.key is not/);
  router.executor.stop();
  const { faults: found, replicas } = JSON.parse((await status('--json')).stdout);
  assert.match(found.find(({ kind }) => kind === 'executor').message, /ECONNREFUSED/);
  assert.deepEqual([replicas[0].isReady, replicas[0].enforcesGuards], [true, true]);
});

test('both commands name what is wrong with their flags, or with the page', async () => {
  const nowhere = `http://127.0.0.1:${await freePort()}`;
  for (const [args, message] of [
    [['tail', '--status-url', page.url, '--status', '50'], /such as 404 or 5xx/],
    [['tail', '--status-url', nowhere], /Cannot watch .*ECONNREFUSED/],
    [['status', '--status-url', `http://127.0.0.1:${router.metricsPort}`], /it is no status page/],
  ]) {
    const { code, stdout, stderr } = await runCli(args);
    assert.match(stdout + stderr, message);
    assert.equal(code, 1);
  }
  assert.equal((await send(page.port, '/api/redrive', { method: 'POST' })).status, 405);
});
