/** Abuse under a real memory limit. Fission's router takes the same load, and its result is only reported. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { memoryBudget } from '../../src/envoy/memory.js';
import { abuses } from '../support/neighbours.js';
import { SEED, shortOrLong } from '../support/soak.js';
import { FISSION, get, IMAGE, kubectl, swap } from './support/commands.js';
import { standIn } from './support/fission-router.js';
import { setStage } from './support/stage.js';
import { caller, startAbuser } from './support/tools.js';
import { underTraffic } from './support/traffic.js';
import { podsOf, restart, restartsOf, settle, urlOf } from './support/workloads.js';

const ROUTER = 'deployment/router';
const [GRACE_S, ABUSE_S] = [5, shortOrLong(12, 60)];
const ALONE = ['held crowd', 'unfinished headers', 'stalled uploads', 'WebSockets'];
/** The router here has no TLS port, no policies and few functions, and only its public port is called. */
const KINDS = Object.keys(abuses(256)).filter(
  (kind) => !/TLS|internal|max-body|keys|webhooks|policies|many|unread WebSockets/.test(kind),
);
const MIXES = fc.sample(fc.subarray(KINDS, { minLength: 3, maxLength: 4 }), {
  seed: SEED,
  numRuns: shortOrLong(1, 6),
});

/** How many of the kubelet's probes of the pod have failed so far. */
async function failedProbes({ name }) {
  const selector = `--field-selector=involvedObject.name=${name},reason=Unhealthy`;
  const { items } = await get(FISSION, 'events', selector);
  return items.reduce((sum, { count }) => sum + count, 0);
}

async function abuse(t, limitMib, kinds, warm) {
  const [{ metadata, status }] = await podsOf(ROUTER);
  const url = urlOf(status.podIP, 8888, warm);
  assert.equal(await caller('first', url), 200);
  const failedBefore = await failedProbes(metadata);
  const { headers } = memoryBudget(limitMib * 0.75 * 2 ** 20);
  // The bystander starts first. On a slow machine it would otherwise begin only when the abuse was over.
  const traffic = await underTraffic(t, url, async ({ restartCount }) => {
    const abusers = kinds.map((kind) =>
      startAbuser(
        ABUSE_S,
        kind,
        Math.ceil(abuses(limitMib)[kind] / kinds.length),
        headers.kibibytes,
        headers.count,
        status.podIP,
        8888,
        0,
      ),
    );
    await sleep(GRACE_S * 1000);
    restartCount();
    // `timeout` exits with this status when it has had to end the abuser.
    for (const abuser of abusers) assert.equal(await abuser.exited, 124, abuser.stderr);
  });
  const restarts = await restartsOf(ROUTER);
  const probesFailed = (await failedProbes(metadata)) - failedBefore;
  t.diagnostic(`restarts: ${JSON.stringify(restarts)}; failed probes: ${probesFailed}`);
  return { ...traffic, restarts, probesFailed };
}

test('a bystander beside abuse', async (t) => {
  const { router, functions, cleanUps } = await setStage(t);
  await functions.add('narrow', { requestsPerPod: 1, concurrency: 2, functionTimeout: 600 });
  for (const name of ['wide', 'replies', 'sockets'])
    await functions.add(name, { requestsPerPod: 100_000, functionTimeout: 600 });
  await standIn(cleanUps, router, 'Deployment', { limits: { memory: '256Mi' } });
  cleanUps.after(() => swap('--undo', '--drop-policies'));
  await kubectl(FISSION, 'scale', ROUTER, '--replicas=1');
  await settle(ROUTER);
  const loads = [...ALONE.map((kind) => [kind]), ...MIXES];

  for (const kinds of loads) {
    await t.test(`Fission's router at 256Mi: ${kinds.join(' and ')}`, async (t) => {
      const { restarts } = await abuse(t, 256, kinds, functions.warm);
      if (Object.keys(restarts).length > 0) await restart(ROUTER);
    });
  }

  for (const limitMib of [256, 128]) {
    await kubectl(FISSION, 'set', 'resources', ROUTER, `--limits=memory=${limitMib}Mi`);
    await swap('--image', IMAGE);
    await settle(ROUTER);
    for (const kinds of loads) {
      await t.test(`ours at ${limitMib}Mi: ${kinds.join(' and ')}`, async (t) => {
        const { served, failed, restarts, probesFailed } = await abuse(t, limitMib, kinds, functions.warm);
        assert.deepEqual([restarts, probesFailed], [{}, 0]);
        assert.ok(served > 0 && failed <= 0.001 * served);
      });
    }
    await swap('--undo');
  }
});
