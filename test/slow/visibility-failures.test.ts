/** The failures that are easy to miss: beside a flood, after a 200, when the caller leaves, and after a restart. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { after, before, test } from 'node:test';
import { steadyLoad, times } from '../support/client.js';
import { answerWith } from '../support/function-behaviour.js';
import { served } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { CLI, freePort, runCli, startCli } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { statusPageOf } from '../support/status-page.js';
import { until } from '../support/until.js';

const WIDE = { requestsPerPod: 100 };
const NAMES = ['noisy', 'quiet', 'rare', 'hung', 'torn', 'picky', 'steady', 'early'];
let router, page;

before(async () => {
  router = await startRouter({
    separateEnvoy: true,
    objects: [...NAMES.map((name) => served(name, WIDE)), served('cut', { ...WIDE, functionTimeout: 1 })],
    env: { FISSION_ENVOY_STATUS_ADDR: await freePort() },
  });
  page = await statusPageOf(router.process);
});
after(() => router?.stop());

const viewOf = (name) => page.api(`function?name=default/${name}`);
const trafficWhen = (name, isDue) =>
  until(
    async () => {
      const { traffic } = await viewOf(name);
      return traffic && isDue(traffic) && traffic;
    },
    { pauseMs: 100 },
  );
const loggedFor = (name) =>
  router.process.logs.filter(
    (line) => line.msg === 'a request failed' && line.function === `default/${name}`,
  );
const status = async () => (await runCli(['status', '--status-url', `localhost:${page.port}`])).stdout;
const linesOf = ({ stdout }) => stdout.split('\n').slice(0, -1);

async function startTail(t, ...flags) {
  const program = startCli(['tail', '--json', '--status-url', page.url, ...flags]);
  t.after(() => program.stop());
  await until(() => program.stderr.includes('Watching'));
  return program;
}

/** Calls `target` at about 600 a second, which is beyond every rate but that of a watcher with a filter. */
function flood(t, target) {
  const load = steadyLoad(router.port, () => `${target()}&ms=20`, 14);
  t.after(load.stop);
  const goesOnFor = (calls) => {
    const count = load.count() + calls;
    return until(() => load.count() > count);
  };
  return { goesOnFor, stop: load.stop };
}

test("a flood of one function's failures hides no other function's from the log or from its view", async (t) => {
  router.executor.overrides.set('quiet', () => ({ status: 400, body: 'no such package' }));
  let count = 0;
  const noise = flood(t, () => `/noisy?status=${500 + (count++ % 40)}`);
  await noise.goesOnFor(200);
  for (const target of ['/quiet', '/rare?status=501', '/rare?status=502', '/rare?status=503'])
    await router.get(target);
  await until(() => loggedFor('quiet').length === 1 && loggedFor('rare').length === 3);
  assert.equal((await page.api('requests?limit=0')).isSampled, true);
  await noise.stop();

  const [{ trigger, status: code, reason }] = loggedFor('quiet');
  assert.deepEqual([trigger, code, reason], ['default/quiet', 500, 'specialization_failed']);
  assert.deepEqual((await viewOf('rare')).lastErrors.map((one) => one.status).sort(), [501, 502, 503]);
  await until(() => router.process.logs.some(({ kinds }) => kinds > 0));
});

test('among many other requests, tail shows every one that its filter asks for', async (t) => {
  const tail = await startTail(t, '--function', 'rare');
  let count = 0;
  const noise = flood(t, () => `/noisy?status=${count++ % 2 ? 500 : 200}`);
  await noise.goesOnFor(500);
  for (let call = 0; call < 20; call++) {
    await router.get(`/rare?status=${call % 2 ? 500 : 200}`);
    await noise.goesOnFor(20);
  }
  await until(() => linesOf(tail).length === 20);
  assert.doesNotMatch(tail.stderr, /sample|missing/);
});

test('a reply that breaks off after a 200 is a failure', async (t) => {
  const tail = await startTail(t);
  answerWith(router, 'torn', (_request, response) =>
    response
      .writeHead(200, { 'content-type': 'text/plain' })
      .write('x', () => setTimeout(() => response.destroy(), 50)),
  );
  // The first of each is a cold start. It goes through the holding listener, which hides why the reply ended.
  for (let call = 0; call < 2; call++)
    for (const { status: code, error } of await Promise.all([
      router.get('/cut?hold&chunk'),
      router.get('/torn'),
    ]))
      assert.deepEqual([code, error], [200, 'ECONNRESET']);
  // Envoy reports in batches, so the last of an earlier test's flood may come after `tail` has begun.
  const shown = () =>
    linesOf(tail)
      .map((line) => JSON.parse(line))
      .filter((one) => one.function !== 'default/noisy');
  await until(() => shown().length >= 4);
  assert.deepEqual(
    shown()
      .map((one) => `${one.function} ${one.status} ${one.reason}`)
      .sort(),
    [
      'default/cut 200 broken_off',
      'default/cut 200 function_timeout',
      ...times(2, () => 'default/torn 200 broken_off'),
    ],
  );
  const traffic = await trafficWhen('cut', ({ failed }) => failed === 2);
  assert.equal(traffic.calls, 2);
  const { lastErrors } = await viewOf('cut');
  assert.ok(traffic.failingSince <= lastErrors[0].time);
  assert.ok(loggedFor('torn').length > 0);
  await scrapeUntil(router, 'fission_envoy_broken_replies_total', { function_name: 'torn' }, 2);
});

test('a function whose callers all give up is a fault, and a caller who leaves a reply is none', async () => {
  const leaving = new AbortController();
  const calls = [
    ...times(4, () => router.get('/hung?hold', { signal: leaving.signal })),
    ...times(4, () => fetch(`http://127.0.0.1:${router.port}/steady?hold&chunk`, { signal: leaving.signal })),
  ];
  await Promise.all(calls.slice(4));
  await until(() => router.executor.podsOf('hung').flatMap(({ held }) => held).length === 4);
  leaving.abort();
  await Promise.all(times(3, () => router.get('/picky?status=422')));
  await trafficWhen('picky', ({ calls: count }) => count === 3);
  const hung = await trafficWhen('hung', ({ unanswered }) => unanswered === 4);
  assert.deepEqual([hung.clientErrors, hung.failingSince !== undefined], [0, true]);
  assert.equal((await trafficWhen('steady', ({ calls: count }) => count === 4)).failed, 0);
  assert.equal((await until(() => loggedFor('hung')[0])).status, 499);

  // Five are named, in the order in which they began to fail.
  assert.match(await status(), /6 faults:.*Failing functions: 1 more/s);
  const { items } = await page.api('function-traffic');
  assert.deepEqual(
    items.slice(-2).map(({ name }) => name),
    ['default/picky', 'default/steady'],
  );
  router.write(
    'objects.yaml',
    ['hung', 'steady', 'early'].map((name) => served(name, WIDE)),
  );
  await router.serves('/noisy', 404);
  assert.match(
    await status(),
    /1 fault:\n- Most callers of the function default\/hung leave before it answers/,
  );
});

test('tail loses nothing while its reader stalls, and says so when it has been suspended itself', async (t) => {
  const child = spawn(process.execPath, [
    CLI,
    'tail',
    '--json',
    '--function',
    'steady',
    '--status-url',
    page.url,
  ]);
  t.after(() => child.kill('SIGKILL'));
  const seen = { stdout: '', stderr: '' };
  child.stderr.on('data', (text) => (seen.stderr += text));
  await until(() => seen.stderr.includes('Watching'));
  // The load lasts longer than a watch that is not renewed, and its lines are more than a pipe holds.
  const load = steadyLoad(router.port, '/steady?ms=20', 10);
  t.after(load.stop);
  await until(() => load.count() > 4000, { timeoutMs: 60_000 });
  const { 200: sent } = await load.stop();
  child.stdout.on('data', (text) => (seen.stdout += text));
  await until(() => linesOf(seen).length === sent);
  assert.doesNotMatch(seen.stderr, /missing/);

  child.kill('SIGSTOP');
  await until(async () => {
    const { cursor } = await page.api('requests?limit=0');
    await router.get('/steady');
    await router.get('/nowhere');
    const { items } = await until(async () => {
      const reply = await page.api(`requests?after=${cursor}`);
      return reply.items.some(({ reason }) => reason === 'no_route') && reply;
    });
    return items.length === 1;
  });
  child.kill('SIGCONT');
  await until(() => seen.stderr.includes('may be missing'));
});

test('failures in the first seconds after the control plane has restarted are counted', async () => {
  await router.serves('/early');
  await until(async () => (await router.stat('^server\\.uptime$')) > 31, { timeoutMs: 60_000, pauseMs: 250 });
  await router.process.stop('SIGKILL');
  router.startControlPlane();
  page = await statusPageOf(router.process);
  await until(async () => (await page.api('envoys')).items.length > 0);
  await Promise.all(times(5, () => router.get('/early?status=500')));
  const { failed, failingSince } = await trafficWhen('early', () => true);
  assert.deepEqual([failed, failingSince !== undefined], [5, true]);
});

test('a stream that reaches its longest duration counts as a broken reply', async (t) => {
  const own = await startRouter({
    objects: [served('endless', { ...WIDE, streaming: { maxDurationSeconds: 1 } })],
  });
  t.after(() => own.stop());
  await own.serves('/endless');
  assert.equal((await own.get('/endless?hold&chunk')).error, 'ECONNRESET');
  await scrapeUntil(own, 'fission_envoy_broken_replies_total', { function_name: 'endless' }, 1);
  await until(() => own.process.logs.some(({ reason }) => reason === 'stream_max_duration'));
});
