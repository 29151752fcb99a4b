import assert from 'node:assert/strict';
import net from 'node:net';
import { test } from 'node:test';
import { FEED_RATES } from '../../src/contract/limits.js';
import { steadyLoad, times } from '../support/client.js';
import { fn, served, STRICT, trigger } from '../support/manifests.js';
import { scrape, sum } from '../support/metrics.js';
import { startRouter } from '../support/router.js';
import { shortOrLong } from '../support/soak.js';
import { until } from '../support/until.js';

const WARM_UP_ROUNDS = 100;
const ROUNDS = shortOrLong(300, 3000);
/** So many passing functions exist at a time. Each has a name that was never used before. */
const PASSING = 20;
const KIB = 2 ** 10;
const HEAP_PROBE = new URL('../support/heap-probe.js', import.meta.url);
const PATIENTLY = { timeoutMs: 60_000, pauseMs: 200 };
/**
 * A round leaves one deleted trigger, whose request counters Envoy keeps and goes on reporting.
 * That is all that may grow with the rounds. The rest allows for noise.
 */
const ALLOWED_GROWTH = {
  heap: (4 * ROUNDS + 768) * KIB,
  envoyMemory: (2.5 * ROUNDS + 512) * KIB,
  otherEnvoyStats: 20,
  timers: 2,
  series: 20,
};

/** The functions under load. Each round moves a weight, and every tenth starts a new generation of all. */
function steadyObjects(round) {
  const spec = { requestsPerPod: 2, idletimeout: 5, functionTimeout: 60 + Math.floor(round / 10) };
  const functionweights = { counted: round % 101, service: 100 - (round % 101) };
  return [
    served('counted', spec),
    served('service', { ...spec, type: 'newdeploy' }),
    served('strict', spec, STRICT),
    trigger('canary', { functionref: { type: 'function-weights', functionweights } }),
  ];
}

async function replacePassingFunction(router, round) {
  const name = `passing-${round}`;
  const match = [{}, { relativeurl: '', prefix: `/${name}` }, { relativeurl: `/{first:${name}}` }][round % 3];
  router.write(`${round % PASSING}.yaml`, [fn(name, { idletimeout: 5 }), trigger(name, match)]);
  await until(async () => (await router.get(`/${name}`, { method: 'PUT' })).status === 405);
  for (const { status, text } of await Promise.all(times(3, () => router.get(`/${name}?ms=20`))))
    assert.equal(status, 200, text);
}

/** As on SIGTERM: the newest pod finishes what it has, and takes nothing more. */
function terminatePod(executor, name) {
  const pod = executor.podsOf(name).at(-1);
  pod.gone = true;
  pod.server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
  net.Server.prototype.close.call(pod.server);
}

async function churn(router, first, count) {
  const { executor } = router;
  const loads = ['counted', 'strict', 'canary'].map((name) => steadyLoad(router.port, `/${name}?ms=20`, 3));
  let outcomes;
  try {
    await until(() => loads.every((load) => load.count() > 0));
    for (let round = first; round < first + count; round++) {
      router.write('objects.yaml', steadyObjects(round));
      await replacePassingFunction(router, round);
      if (round % 10 === 5) terminatePod(executor, 'counted');
      executor.pods = executor.pods.filter(({ gone }) => !gone);
      for (const pod of executor.pods) pod.requests.length = 0;
    }
  } finally {
    outcomes = await Promise.all(loads.map((load) => load.stop()));
  }
  assert.deepEqual(outcomes.flatMap(Object.keys), ['200', '200', '200'], JSON.stringify(outcomes));
}

/** The status page keeps a number of the last requests. If that list filled later, it would look like a leak. */
async function fillRecentRequests(router) {
  const page = () => router.process.logs.find(({ msg }) => msg === 'ready').status;
  const recent = async () => (await (await fetch(`${page()}api/requests?watch`)).json()).items;
  const isFull = async () => (await recent()).length === FEED_RATES.filtered;
  // Envoy reports only so many requests a second, so the list may take longer to fill than the warm-up lasts.
  const load = steadyLoad(router.port, '/service?ms=20', 3);
  await until(isFull, { ...PATIENTLY, pauseMs: 1000 }).finally(() => load.stop());
}

/** The least of a few readings, since one may fall in the middle of a report from Envoy. */
async function liveBytes(program) {
  const readings = () => program.logs.flatMap((line) => line.liveBytes ?? []);
  const { length: earlier } = readings();
  for (let count = 1; count <= 3; count++) {
    program.child.kill('SIGURG');
    await until(() => readings().length === earlier + count);
  }
  return Math.min(...readings().slice(earlier));
}

/** The steady functions stay, so what piles up within a function that lives on is counted too. */
async function measureAtRest(router, ownClusters) {
  for (const file of times(PASSING, String)) router.write(`${file}.yaml`, []);
  await until(async () => {
    const left = (await router.clusters()).filter((name) => !ownClusters.includes(name));
    assert.equal(left.length, 0, `clusters are left: ${left.slice(0, 5)}`);
    return true;
  }, PATIENTLY);
  const samples = await until(async () => {
    const all = await scrape(router);
    return all.every(({ labels }) => !labels.function_name?.startsWith('passing')) && all;
  }, PATIENTLY);
  for (const name of ['counted', 'strict']) await until(() => router.executor.slotsTaken(name) === 0);
  const stats = (await router.admin('/stats')).split('\n');
  return {
    heap: await liveBytes(router.process),
    envoyMemory: Number(JSON.parse(await router.admin('/memory')).allocated),
    otherEnvoyStats: stats.filter((line) => !line.startsWith('fission.')).length,
    timers: sum(samples, 'nodejs_active_resources', { type: 'Timeout' }) ?? 0,
    // Which statuses the executor has answered with so far is a matter of chance, and they are few.
    series: samples.filter(({ name, labels }) => !name.includes('executor_call') || labels.code === '200')
      .length,
  };
}

test('triggers, functions and pods come and go under load: no request fails, and nothing piles up', async (t) => {
  const router = await startRouter({
    objects: steadyObjects(0),
    env: { NODE_OPTIONS: `--import=${HEAP_PROBE}` },
  });
  t.after(() => router.stop());
  const ownClusters = await router.clusters();

  await Promise.all([churn(router, 0, WARM_UP_ROUNDS), fillRecentRequests(router)]);
  const before = await measureAtRest(router, ownClusters);
  await churn(router, WARM_UP_ROUNDS, ROUNDS);
  const after = await measureAtRest(router, ownClusters);

  for (const [figure, allowed] of Object.entries(ALLOWED_GROWTH)) {
    const change = `${figure} went from ${before[figure]} to ${after[figure]}, and may grow by ${allowed}`;
    t.diagnostic(change);
    assert.ok(after[figure] - before[figure] <= allowed, change);
  }

  router.write('objects.yaml', []);
  await until(async () => (await scrape(router)).every(({ labels }) => !labels.function_name), PATIENTLY);
});
