/** Divides the router's budget of rate-limit keys among the triggers that have `rate-limit-by`. */
import { HEADERS } from '../contract/headers.js';
import { apiKeysOf, type KeySets } from '../fission/key-sets.js';
import type { Key, Policies } from '../fission/objects.js';
import { compareText } from './precedence.js';

const FEWEST_SHARES = 8;
const SHARES_GROWTH = 4;

/** Whether each caller of `api-keys` has a bucket. */
export function limitsByCaller({ apiKeys, rateLimit }: Partial<Policies> = {}): boolean {
  const by = rateLimit?.by;
  return (
    apiKeys !== undefined &&
    (by?.source === 'api-key' || (by?.source === 'header' && by.name === HEADERS.apiKey))
  );
}

/** How many callers a limit must tell apart, or 0 if it is not by caller. */
export function callersOf(policies: Policies | undefined, sets: KeySets): number {
  const set = limitsByCaller(policies) && sets.get(policies?.apiKeys ?? '');
  return set ? apiKeysOf(set).keys.size : 0;
}

/** The room that so many callers ask for. A change of room refills the buckets, so it goes by powers of two. */
export const roomFor = (callers: number): number => callers && 2 ** Math.ceil(Math.log2(callers));

export class LimitShares {
  /** A new division refills the buckets, so the number of shares grows in large steps and never shrinks. */
  private shares = FEWEST_SHARES;

  constructor(private readonly budget: number) {}

  /**
   * Takes the room that each trigger asks for, and returns how many keys it may remember. Each gets an equal share. One
   * that asks for more gets it from the shares that no trigger has, while those last.
   */
  divide(asked: ReadonlyMap<Key, number>): Map<Key, number> {
    while (asked.size > this.shares) this.shares *= SHARES_GROWTH;
    const share = Math.ceil(this.budget / this.shares);
    const given = new Map([...asked.keys()].map((key) => [key, share]));
    let spare = this.budget - asked.size * share;
    const larger = [...asked].filter(([, room]) => room > share).sort(([a], [b]) => compareText(a, b));
    for (const [key, room] of larger) {
      if (room - share > spare) continue;
      spare -= room - share;
      given.set(key, room);
    }
    return given;
  }
}
