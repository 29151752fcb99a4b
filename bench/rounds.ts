/** Contestants take turns, so that a slow spell of the machine falls on all of them. */
import { messageOf } from '../src/lib/errors.js';
import type { Rig } from './rig.js';
import type { Running } from './running.js';
import { measureLoad, type Load } from './wrk.js';

const ADDRESS_CALLS = ['getServiceForFunction', 'ensureCapacity'];

/** V8 has compiled the code that each request runs only after about this many. Until then it is half as fast. */
export const WARM_UP_REQUESTS = 8000;

type Figures = Record<string, number>;

/** By contestant: the figures of each round, or why there are none. */
export type Results = Record<string, { rounds: Figures[]; failure?: string }>;

/** One failure discards all of a contestant's rounds. */
export async function alternate<T extends { name: string }>(
  rounds: number,
  entrants: T[],
  measure: (entrant: T, round: number) => Promise<Figures>,
): Promise<Results> {
  const results: Results = Object.fromEntries(entrants.map(({ name }) => [name, { rounds: [] }]));
  for (let round = 0; round < rounds; round++) {
    for (const entrant of round % 2 ? entrants.toReversed() : entrants) {
      if (results[entrant.name].failure) continue;
      try {
        results[entrant.name].rounds.push(await measure(entrant, round));
      } catch (error) {
        results[entrant.name] = { rounds: [], failure: messageOf(error) };
      }
    }
  }
  return results;
}

/** Runs `action` with this router thawed. */
export async function awake<T>(router: Running, action: () => Promise<T>): Promise<T> {
  try {
    await router.thaw();
    return await action();
  } finally {
    router.freeze();
  }
}

export const takeTurns = (rig: Rig, routers: Running[], measure: (router: Running) => Promise<Figures>) =>
  alternate(rig.settings.rounds, routers, (router) => awake(router, () => measure(router)));

/** A first load that does not count opens the connections to the pods, and lets compilers warm up. */
export function loadInTurns(rig: Rig, entrants: { name: string; router: Running; load: () => Load }[]) {
  const { loads, seconds, quick } = rig.settings;
  return alternate(loads, entrants, ({ router, load }, round) =>
    awake(router, async () => {
      for (let left = round === 0 && !quick ? WARM_UP_REQUESTS : 0; left > 0;)
        left -= (await measureLoad(router, load(), 1)).requests;
      rig.executor.calls.length = 0;
      const figures = await measureLoad(router, load(), seconds);
      const asked = rig.executor.calls.filter(({ call }) => ADDRESS_CALLS.includes(call)).length;
      return { ...figures, askedPercent: (100 * asked) / figures.requests };
    }),
  );
}

export const sameLoad = (routers: Running[], load: Load) =>
  routers.map((router) => ({ name: router.name, router, load: () => load }));
