/** One kind of abuse at a time, or under `npm run test:soak` several that a seed mixes, beside a bystander. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { memoryBudget } from '../../src/envoy/memory.js';
import { READINESS_SECONDS } from '../../src/swap/probes.js';
import { startBystander } from '../support/bystander.js';
import { send, times } from '../support/client.js';
import { passesLivenessProbe } from '../support/liveness.js';
import {
  abuses,
  honestCallers,
  memoryOf,
  openQuietCalls,
  startAbuse,
  startNeighbourhood,
} from '../support/neighbours.js';
import { SEED, shortOrLong } from '../support/soak.js';
import { until } from '../support/until.js';

const GRACE_MS = 5000;
const ABUSE_MS = GRACE_MS + shortOrLong(2000, 55_000);
const RECOVERY_MS = 2000;
const ROUND_TRIP_MS = 250;
const MAIN_KINDS = [
  'held crowd',
  'unread replies over HTTP/2',
  'unfinished headers',
  'stalled uploads',
  'WebSockets',
  'crowd over many functions',
];
const BURSTS = [
  'unfinished headers on open connections',
  'repeated headers over HTTP/2',
  'stalled webhooks on open connections',
  'stalled internal calls on open connections',
];

const successes = (outcomes) =>
  (outcomes[200] ?? 0) / Object.values(outcomes).reduce((sum, count) => sum + count);

/**
 * Runs the abuse, checks that the router has come through and recovers, and returns what the bystander saw. `heapMib`
 * is the memory that was in use as the abuse ended.
 */
async function survives(
  t,
  limitMib,
  callersByKind,
  { callersOf = honestCallers, targetOf = (router) => router, ...size } = {},
) {
  const router = await startNeighbourhood(t, limitMib, size);
  const memory = memoryOf(router);
  const allocatedMib = async () => JSON.parse(await router.admin('/memory')).allocated / 2 ** 20;
  const before = await allocatedMib();

  const quietCalls = await openQuietCalls(router);
  const bystander = await startBystander(t, await callersOf(router, GRACE_MS));
  const abusers = callersByKind.map(([kind, callers]) => startAbuse(t, targetOf(router), kind, callers));
  await sleep(ABUSE_MS);
  const seen = { ...(await bystander.stop()), heapMib: Math.round(await allocatedMib()) };
  const peakMib = Math.round(memory.peakMib());
  t.diagnostic(JSON.stringify({ ...seen, peakMib, abusers: abusers.map(({ outcomes }) => outcomes()) }));
  for (const abuser of abusers) assert.ok(abuser.alive, abuser.stderr);
  await Promise.all(abusers.map((abuser) => abuser.stop('SIGKILL')));

  assert.ok(peakMib < limitMib, `Envoy took ${peakMib} MiB`);
  assert.doesNotMatch(router.process.stderr, /not valid HTTP \(overload|script log/);
  const isServed = async (path) =>
    (await router.get(path, { method: 'POST', body: Buffer.alloc(2 ** 20) })).status === 200;
  await until(async () => (await isServed('/cold')) && isServed('/warm'), { timeoutMs: RECOVERY_MS });
  assert.deepEqual(await quietCalls.finish(), [200, 200, 'echo']);
  // The buckets of rate limits stay, and may take an eighth of the heap.
  await until(async () => (await allocatedMib()) < before + limitMib / 8);
  await until(() => memory.mib() < limitMib * 0.75);
  return seen;
}

async function withstands(t, limitMib, kinds) {
  const shares = kinds.map((kind) => [kind, Math.ceil(abuses(limitMib)[kind] / kinds.length)]);
  const { probes, healthChecks, warm, cold, overHttp2 } = await survives(t, limitMib, shares);
  for (const outcomes of [probes, healthChecks]) assert.deepEqual(Object.keys(outcomes), ['200']);
  for (const outcomes of [warm, cold, overHttp2]) assert.ok(successes(outcomes) >= 0.999);
}

test('a new TLS client is served beside more silent ones than may be open', async (t) => {
  const { secure } = await survives(t, 128, [
    ['silent connections over TLS', abuses(128)['idle connections']],
  ]);
  assert.deepEqual(Object.keys(secure), ['200']);
});

test('a warm function is served beside a flood on the readiness port', async (t) => {
  const kind = 'unfinished headers';
  // Longer headers would be refused at once.
  const targetOf = (router) => ({
    ...router,
    port: router.readinessPort,
    headerLimits: { kibibytes: 8, count: 100 },
  });
  const { warm } = await survives(t, 128, [[kind, abuses(128)[kind]]], { targetOf });
  assert.deepEqual(Object.keys(warm), ['200']);
});

test('a warm function is served beside a crowd for cold ones, while the control plane lags', async (t) => {
  const router = await startNeighbourhood(t, 256, { warmFunctions: 1 });
  const kind = 'many short headers over many functions';
  const callers = abuses(256)[kind];
  async function lookBesideCrowd() {
    const abuser = startAbuse(t, router, kind, callers);
    await Promise.all([until(() => abuser.outcomes()[503] > callers), sleep(GRACE_MS + 2000)]);
    return [JSON.parse(await router.admin('/memory')), await router.get('/warm')];
  }
  const { child } = router.process;
  child.kill('SIGSTOP');
  const [{ allocated }, { status }] = await lookBesideCrowd().finally(() => child.kill('SIGCONT'));
  assert.ok(
    allocated < memoryBudget(192 * 2 ** 20).shedding.goAway,
    `${allocated / 2 ** 20} MiB were in use`,
  );
  assert.equal(status, 200);
});

for (const [which, warmFunctions] of Object.entries({ others: 500, 'others that are all warm': 1000 }))
  test(`a quick function is served beside a stalled call to each of a thousand ${which}`, async (t) => {
    const kind = 'unread late replies over many functions';
    // No slice lists the pods here, and on two cores the roll calls of so many fall behind. A Service needs no roll call.
    async function callersOf(router) {
      const { probes, healthChecks, warm } = honestCallers(router, GRACE_MS);
      for (const path of ['/busy-service', '/rare-service']) {
        await router.get(path);
        await Promise.all(times(32, () => router.get(path)));
      }
      const rare = { ...warm, path: '/rare-service', pauseMs: GRACE_MS + 1000 };
      // A health check of the public port queues behind this crowd, so it gets as long as any other new connection.
      const queued = { ...healthChecks, timeoutMs: undefined };
      return { probes, healthChecks: queued, rare, busy: { ...warm, path: '/busy-service' } };
    }
    const options = { functions: 1000, warmFunctions, callersOf };
    const { heapMib, ...seen } = await survives(t, 256, [[kind, abuses(256)[kind]]], options);
    for (const outcomes of Object.values(seen))
      assert.deepEqual(Object.keys(outcomes), ['200'], JSON.stringify({ ...seen, heapMib }));
    // Envoy cannot shed these calls, so any step that they reached would last as long as they do.
    assert.ok(heapMib * 2 ** 20 < memoryBudget(192 * 2 ** 20).shedding.goAway, `${heapMib} MiB were in use`);
  });

test('a distant HTTP/2 client gets the end of its replies in a flood of connections', async (t) => {
  const router = await startNeighbourhood(t, 128);
  async function callFromAfar() {
    const session = http2.connect(`http://127.0.0.1:${router.port}`, { settings: { initialWindowSize: 0 } });
    const call = session.request({ ':path': '/replies?bytes=6000' });
    await once(call, 'response');
    await sleep(ROUND_TRIP_MS);
    session.settings({ initialWindowSize: 65_535 });
    return Buffer.concat(await call.toArray().finally(() => session.destroy())).length;
  }
  const abuser = startAbuse(t, router, 'idle connections', abuses(128)['idle connections']);
  await until(() => abuser.outcomes().closed > 0);
  for (let call = 0; call < 10; call++) assert.equal(await callFromAfar(), 6000);
});

test('the readiness and the liveness probe pass while a flood keeps new connections waiting, and not if Envoy hangs', async (t) => {
  const router = await startNeighbourhood(t, 128);
  const { admin, pid } = router.process.logs.find(({ msg }) => msg === 'Envoy started');
  const isReady = async () => {
    const signal = AbortSignal.timeout(READINESS_SECONDS * 1000);
    return (await send(router.readinessPort, '/readyz', { signal })).status === 200;
  };
  const probes = () => Promise.all([isReady(), passesLivenessProbe(admin.split(':')[1], router.port)]);
  const kind = 'idle connections over HTTP/2';
  const abuser = startAbuse(t, router, kind, 3 * abuses(128)[kind]);
  await until(() => abuser.outcomes().closed > 0);
  await until(async () => (await router.get('/readyz', { signal: AbortSignal.timeout(3000) })).error);
  assert.deepEqual(await probes(), [true, true]);

  await abuser.stop('SIGKILL');
  process.kill(pid, 'SIGSTOP');
  assert.deepEqual(await probes().finally(() => process.kill(pid, 'SIGCONT')), [false, false]);
});

for (const limitMib of [128, 256]) {
  // These floods can touch the last step, and one failed call of a short run's hundred misses the bystander's bound. So CI
  // checks only that the router survives them. The tests below check that bound too, but CI leaves these kinds out.
  for (const kind of BURSTS)
    test(`at a limit of ${limitMib}Mi, the router survives ${kind}`, (t) =>
      survives(t, limitMib, [[kind, abuses(limitMib)[kind]]]));

  describe(`at a limit of ${limitMib}Mi, a bystander is served beside`, () => {
    const kinds = Object.keys(abuses(limitMib));
    // A short run has every kind at the smallest limit, where the margins are narrowest.
    for (const kind of limitMib === 128 ? kinds : shortOrLong(MAIN_KINDS, kinds))
      test(kind, (t) => withstands(t, limitMib, [kind]));
    const mixes = fc.sample(fc.subarray(kinds, { minLength: 3, maxLength: 4 }), {
      seed: SEED,
      numRuns: shortOrLong(1, 6),
    });
    for (const mix of mixes) test(`${mix.join(' and ')} (seed ${SEED})`, (t) => withstands(t, limitMib, mix));
  });
}
