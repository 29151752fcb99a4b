import { setTimeout as sleep } from 'node:timers/promises';
import { times } from '../../test/support/client.js';
import { routeOf, served, type Route } from '../objects.js';
import { row } from '../report.js';
import type { Rig } from '../rig.js';
import { alternate } from '../rounds.js';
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
  const router = await rig.enter(rig.ours, source, sample);
  const ms = rig.settings.seconds * 1000;
  const phases = [
    { name: 'quiet', work: () => sleep(ms) },
    { name: 'scrapes', work: () => router.scrapeUntil(AbortSignal.timeout(ms), 250) },
    { name: 'bulk apply', work: () => applyInBulk(rig, router) },
  ].filter(({ name }) => name !== 'scrapes' || kind === 'kubernetes');
  const results = await alternate(rig.settings.rounds, phases, async ({ work }) => {
    await router.thaw();
    return coldStartsDuring(rig, router, cold, work());
  });
  await router.stop();
  const label = kind === 'specs' ? 'Spec files' : 'Kubernetes';
  return [
    row(`${label}, p99, ms`, results, 'p99', ['scrapes', 'quiet'], ['bulk apply', 'quiet']),
    row(`${label}, p50, ms`, results, 'p50'),
  ];
}

export const stalls: Scenario = {
  about:
    'A cold start every 30 ms among 10,000 functions, with an executor that answers at once: when quiet, ' +
    'during four scrapes a second, and while 1,000 more triggers and functions are applied.',
  run: async (rig) => [...(await measureStalls(rig, 'kubernetes')), ...(await measureStalls(rig, 'specs'))],
};
