import assert from 'node:assert/strict';
import net from 'node:net';
import { test } from 'node:test';
import { steadyLoad, times } from '../support/client.js';
import { fn, served, STRICT, trigger } from '../support/manifests.js';
import { scrape, sum } from '../support/metrics.js';
import { startRouter } from '../support/router.js';
import { shortOrLong } from '../support/soak.js';
import { until } from '../support/until.js';

const CHURN_MS = shortOrLong(30_000, 600_000);
/** So many passing functions exist at a time. Each has a name that was never used before. */
const PASSING = 20;
const MIB = 2 ** 20;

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

async function measure(router) {
  const samples = await scrape(router);
  return {
    heap: sum(samples, 'nodejs_heap_size_used_bytes'),
    envoyMemory: await router.stat('^server\\.memory_allocated$'),
    clusters: await router.stat('^cluster_manager\\.active_clusters$'),
    timers: sum(samples, 'nodejs_active_resources', { type: 'Timeout' }) ?? 0,
    series: samples.length,
  };
}

test('triggers, functions and pods come and go under load: no request fails, and nothing piles up', async (t) => {
  const router = await startRouter({ objects: steadyObjects(0) });
  t.after(() => router.stop());
  const { executor } = router;
  const clustersAtRest = await router.clusters();
  const loads = ['counted', 'strict', 'canary'].map((name) => steadyLoad(router.port, `/${name}?ms=20`, 3));
  t.after(() => Promise.all(loads.map((load) => load.stop())));

  const history = [];
  let round = 0;
  for (const end = Date.now() + CHURN_MS; Date.now() < end || round < 4 * PASSING; round++) {
    router.write('objects.yaml', steadyObjects(round));
    await replacePassingFunction(router, round);
    if (round % 10 === 5) terminatePod(executor, 'counted');
    if (round % 2 === 0) history.push(await measure(router));
    for (const pod of executor.pods) pod.requests.length = 0;
  }
  const outcomes = await Promise.all(loads.map((load) => load.stop()));
  t.diagnostic(`${round} rounds, ${executor.pods.length} pods, replies ${JSON.stringify(outcomes)}`);
  assert.deepEqual(outcomes.flatMap(Object.keys), ['200', '200', '200']);

  // Garbage makes each figure a sawtooth, so its troughs are compared.
  const trough = (figure, quarter) =>
    Math.min(
      ...history
        .slice((history.length * (quarter - 1)) / 4, (history.length * quarter) / 4)
        .map((sample) => sample[figure]),
    );
  const slack = { heap: 8 * MIB, envoyMemory: 8 * MIB, clusters: 20, timers: 10, series: 200 };
  for (const [figure, allowed] of Object.entries(slack)) {
    const troughs = [1, 2, 3, 4].map((quarter) => trough(figure, quarter));
    t.diagnostic(`${figure} by quarter: ${troughs.join(', ')}`);
    const level = Math.max(troughs[1], troughs[2]);
    assert.ok(troughs[3] <= 1.2 * level + allowed, `${figure} grows: ${troughs.join(', ')}`);
  }

  for (const file of ['objects', ...times(PASSING, String)]) router.write(`${file}.yaml`, []);
  const patiently = { timeoutMs: 60_000, pauseMs: 200 };
  await until(async () => (await router.clusters()).length === clustersAtRest.length, patiently);
  await until(async () => (await scrape(router)).every(({ labels }) => !labels.function_name), patiently);
  for (const name of ['counted', 'strict']) await until(() => executor.slotsTaken(name) === 0);
});
