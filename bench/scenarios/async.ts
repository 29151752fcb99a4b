import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { ASYNC } from '../../test/support/async.js';
import { send, times } from '../../test/support/client.js';
import { crd } from '../../test/support/kube-objects.js';
import { Pod } from '../../test/support/pod.js';
import { startPostgres } from '../../test/support/postgres.js';
import { until } from '../../test/support/until.js';
import { fission, variant } from '../contestants.js';
import { ROOMY, served } from '../objects.js';
import { row } from '../report.js';
import { awake, takeTurns, WARM_UP_REQUESTS } from '../rounds.js';
import type { Running } from '../running.js';
import type { Scenario } from '../scenario.js';
import { median } from '../statistics.js';

const { FISSION_MAIN_BUNDLE } = process.env;
const CALLERS = 16;

export const asyncCalls: Scenario = {
  about:
    "Async calls, each router with a PostgreSQL of its own. FISSION_MAIN_BUNDLE adds the router of Fission's main branch. " +
    `Throughput is from the first of 2,000 calls by ${CALLERS} callers to the last delivery.`,
  async run(rig) {
    await (
      await rig.cluster()
    ).installCrds(['FunctionVersion', 'FunctionAlias'].map((kind) => crd('fission.io', kind)));
    const pod = await new Pod(rig.backend.hosts[0]).listen();
    const agent = new http.Agent({ keepAlive: true });
    rig.defer(() => [pod.close(), agent.destroy()]);
    const deliveries: number[] = [];
    pod.handler = (_, response) => response.end(() => deliveries.push(performance.now()));
    rig.executor.pods.push({ port: pod.port, idleMs: Infinity, close() {} });
    rig.executor.overrides.set('async', () => pod.address);
    const source = await rig.namespace();
    await source.addAdmitted(served('async', ROOMY));
    await source.listPods('async', [pod.host], pod.port);

    const routers: Running[] = [];
    for (const contestant of [rig.ours, ...(FISSION_MAIN_BUNDLE ? [fission(FISSION_MAIN_BUNDLE)] : [])]) {
      const postgres = await startPostgres();
      rig.defer(postgres.stop);
      routers.push(
        await rig.enter(variant(contestant, contestant.name, postgres.env), source, [{ path: '/async' }]),
      );
    }

    async function accept(router: Running) {
      const { status, text } = await send(router.ports.public, '/async', { agent, headers: ASYNC });
      if (status !== 202) throw new Error(`an async call gave ${status} ${text}`);
    }
    async function perSecond(router: Running, count: number) {
      deliveries.length = 0;
      const began = performance.now();
      await Promise.all(
        times(CALLERS, async () => {
          for (let sent = 0; sent < count / CALLERS; sent++) await accept(router);
        }),
      );
      await until(() => deliveries.length >= count, { timeoutMs: 300_000 });
      return (1000 * count) / (deliveries.at(-1) - began);
    }
    async function idleDelayMs(router: Running) {
      const delays: number[] = [];
      while (delays.length < rig.size(9, 2)) {
        // So that calls do not fall in step with a poll.
        await sleep(Math.random() * 1000);
        deliveries.length = 0;
        await accept(router);
        const acceptedAt = performance.now();
        delays.push((await until(() => deliveries[0])) - acceptedAt);
      }
      return median(delays);
    }

    // As with the other loads, a first one that does not count opens connections and lets compilers warm up.
    for (const router of routers)
      await awake(router, () => perSecond(router, rig.size(WARM_UP_REQUESTS, 64)));
    const results = await takeTurns(rig, routers, async (router) => ({
      perSecond: await perSecond(router, rig.size(2000, 64)),
      delayMs: await idleDelayMs(router),
    }));
    return [
      row('Deliveries a second', results, 'perSecond', ['ours', 'Fission', 2, 'at least']),
      row('From 202 to delivery on an idle queue, p50, ms', results, 'delayMs', ['ours', 'Fission', 0.1]),
    ];
  },
};
