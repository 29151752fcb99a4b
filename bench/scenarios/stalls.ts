import { setTimeout as sleep } from 'node:timers/promises';
import { times } from '../../test/support/client.js';
import { routeOf, served, type Route } from '../objects.js';
import { row, type Row } from '../report.js';
import type { Rig } from '../rig.js';
import { takeTurns } from '../rounds.js';
import type { Running } from '../running.js';
import type { Scenario } from '../scenario.js';
import { median, p99 } from '../statistics.js';
import { tableSize } from './scale.js';

/** Calls one cold function after another until `work` ends. It keeps its pace, so a stall hits many calls. */
async function coldStartsDuring(rig: Rig, router: Running, cold: Route[], work: Promise<unknown>) {
  let working = true;
  const ended = Promise.allSettled([work]).then(() => (working = false));
  const calls: Promise<number>[] = [];
  const failures: unknown[] = [];
  const called = new Set<string>();
  rig.executor.calls.length = 0;
  while (working && cold.length > 0) {
    const { path, fn } = cold.pop();
    called.add(fn);
    calls.push(router.time(path).catch((error) => failures.push(error)));
    await sleep(rig.size(30, 50));
  }
  if (working) failures.push(new Error('the cold functions ran out'));
  await ended;
  const [waits] = await Promise.all([Promise.all(calls), work]);
  if (failures.length > 0) throw failures[0];
  for (const { name } of rig.executor.calls) called.delete(name);
  if (called.size > 0) throw new Error(`${called.size} functions were not cold`);
  return { p50: median(waits), p99: p99(waits) };
}

async function applyInBulk(rig: Rig, router: Running) {
  const names: string[] = times(rig.size(1000, 50), () => rig.unique('bulk'));
  await router.source.add(rig.backWithNginx(names.flatMap((name) => served(name))));
  for (const name of names.filter((_, index) => index % 50 === 49))
    await router.untilServed(routeOf(name), 50);
}

async function measureStalls(rig: Rig, kind: 'kubernetes' | 'specs') {
  const { source, routes, sample } = await rig.table(kind, tableSize(rig));
  const cold = routes.filter((route) => !sample.includes(route));
  const routers = await rig.enterAll(kind === 'kubernetes' ? rig.routers : [rig.ours], source, sample);
  const ms = rig.settings.seconds * 1000;
  const phases: Record<string, (router: Running) => Promise<unknown>> = {
    quiet: () => sleep(ms),
    scrapes: (router) => router.scrapeUntil(AbortSignal.timeout(ms), 250),
    'bulk apply': (router) => applyInBulk(rig, router),
  };
  const rows: Row[] = [];
  for (const [phase, work] of Object.entries(phases)) {
    const results = await takeTurns(rig, routers, (router) =>
      coldStartsDuring(rig, router, cold, work(router)),
    );
    const label = `${kind === 'specs' ? 'Spec files' : 'Kubernetes'}, ${phase}`;
    rows.push(
      row(`${label}, p50, ms`, results, 'p50', ['ours', 'Fission']),
      row(`${label}, p99, ms`, results, 'p99', ['ours', 'Fission']),
    );
  }
  return rows;
}

export const stalls: Scenario = {
  about:
    'A cold start every 30 ms among 10,000 functions, with an executor that answers at once: when quiet, ' +
    'during four scrapes a second, and while 1,000 more triggers and functions are applied.',
  run: async (rig) => [...(await measureStalls(rig, 'kubernetes')), ...(await measureStalls(rig, 'specs'))],
};
