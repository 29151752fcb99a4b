/** Each row is a snapshot, and what `plan` must do about it. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { plan } from '../../src/activator/plan/plan.js';
import { ExecutorError } from '../../src/fission/executor.js';
import { times } from '../support/client.js';
import { counted, leased, NOW, pod, shared, unlisted } from '../support/snapshots.js';

const numbers = (pods) => [...pods].map(({ target }) => target.host.split('.')[3]).join();

/** The actions that show outside the pool, in words. The others only keep its records. */
const WORDS = {
  refuse: ({ waiter, refusal }) => `refuse ${waiter.retryId}: ${refusal.reason}`,
  drop: ({ backend }) => `drop ${numbers([backend])}`,
  reinstate: ({ backend }) => `reinstate ${numbers([backend])}`,
  open: ({ shares }) =>
    [...shares].flatMap(([envoy, pods]) => (pods.size ? `open ${numbers(pods)} to ${envoy}` : [])),
  publish: ({ upstreams }) => upstreams.map(({ address }) => `publish ${address.host}`),
  grant: ({ waiter }) => `grant ${waiter.retryId}`,
  release: ({ slot }) => `release ${numbers([slot.pod])}`,
  ask: ({ call }) => call,
  'roll call': ({ sought }) => `roll call for ${numbers(sought)}`,
  sentinel: ({ isUp }) => (isUp ? 'raise sentinel' : []),
};

const TICK = { type: 'tick' };
const UNDER_WAY = { pending: 1, expected: 1 };
const JUST_ENDED = { startedAt: NOW - 1500, endedAt: NOW };
const failure = (status) => ({ failure: new ExecutorError('no', status), limit: 0 });
const slot = (last?) => ({
  pod: pod(1),
  takenAt: NOW - 50,
  last: last && { at: NOW, missedGrants: 0, ...last },
});

const CASES = {
  'a pool without waiters or pods does nothing': [counted({}), []],
  'a cold function asks for one pod, however many wait': [
    counted({ waitedMs: [0, 0, 0] }),
    ['getServiceForFunction'],
  ],
  'the first pod has a head start': [counted({ waitedMs: [99, 99, 99], calls: UNDER_WAY }), []],
  'after the head start, a pod is asked for each waiter that it will not take': [
    counted({ waitedMs: [100, 100, 100], calls: UNDER_WAY }),
    ['ensureCapacity', 'ensureCapacity'],
  ],
  'waiters are granted in order, as far as the capacity goes': [
    counted({ waitedMs: [3, 2, 1], backends: [pod(1)], function: { requestsPerPod: 2 } }),
    ['open 1 to a', 'grant waiter-0', 'grant waiter-1', 'ensureCapacity', 'raise sentinel'],
  ],
  'a burst begins with four calls at once': [
    counted({ waitedMs: times(50, () => 0), backends: [pod(1)], running: 1 }),
    ['open 1 to a', ...times(4, () => 'ensureCapacity'), 'raise sentinel'],
  ],
  'at `concurrency` nothing is asked for, and a waiter stays until the queue timeout': [
    counted({
      waitedMs: [14_999],
      backends: [pod(1)],
      running: 1,
      function: { concurrency: 1 },
      event: TICK,
    }),
    ['open 1 to a', 'raise sentinel'],
  ],
  'then it is refused': [
    counted({
      waitedMs: [15_000, 1],
      backends: [pod(1)],
      running: 1,
      function: { concurrency: 1 },
      event: TICK,
    }),
    ['refuse waiter-0: capacity_exceeded'],
  ],
  'a waiter for the first pod outlasts the queue timeout': [
    counted({ waitedMs: [59_999], calls: UNDER_WAY, event: TICK }),
    [],
  ],
  'but not the limit of a cold start': [
    counted({ waitedMs: [60_000], calls: UNDER_WAY, event: TICK }),
    ['refuse waiter-0: specialization_failed'],
  ],
  "the executor's 404 ends every wait": [
    counted({ waitedMs: [0, 0], calls: failure(404), event: { type: 'call failed' } }),
    ['refuse waiter-0: specialization_failed', 'refuse waiter-1: specialization_failed'],
  ],
  'its 500 ends none': [counted({ waitedMs: [0], calls: failure(500), event: { type: 'call failed' } }), []],
  'a pod that resets requests is taken back when no other can be had': [
    counted({
      waitedMs: [0],
      backends: [pod(1, { state: 'suspect', isAsideForResets: true })],
      calls: { atCapacity: true },
    }),
    ['reinstate 1'],
  ],
  'two Envoys get a pod each': [
    counted({ envoys: ['a', 'b'], backends: [pod(1), pod(2)] }),
    ['open 1 to a', 'open 2 to b'],
  ],
  'an Envoy without a pod borrows one': [
    counted({ envoys: ['a', 'b'], backends: [pod(1)] }),
    ['open 1 to a', 'open 1 to b'],
  ],
  'sticky keys need every pod on every Envoy': [
    counted({ envoys: ['a', 'b'], backends: [pod(1), pod(2)], function: { sticky: {} } }),
    ['open 1,2 to a', 'open 1,2 to b'],
  ],

  'an unlisted pod that was named a moment ago needs no roll call': [
    counted({ backends: [unlisted(1, 1999)] }),
    ['open 1 to a'],
  ],
  'after 2 s it does, and a listed pod never does': [
    counted({ backends: [unlisted(1, 2000), pod(2)] }),
    ['open 1,2 to a', 'roll call for 1'],
  ],
  'a pod that is no longer trusted gets no waiter, and is asked for rather than replaced': [
    counted({ waitedMs: [0], backends: [unlisted(1, 4200)] }),
    ['roll call for 1'],
  ],
  'it is dropped once the executor has named all its pods without it': [
    counted({
      backends: [unlisted(1, 4200), unlisted(2, 0)],
      lastRollCall: { ...JUST_ENDED, outcome: 'exhausted', perPod: 2 },
    }),
    ['drop 1'],
  ],
  'but first it is asked for with a slot to spare, since a slot on its way back may have hidden it': [
    counted({
      waitedMs: [0, 0],
      backends: [unlisted(1, 4200), unlisted(2, 0)],
      lastRollCall: { ...JUST_ENDED, outcome: 'exhausted' },
    }),
    ['open 2 to a', 'grant waiter-0', 'roll call for 1,2', 'raise sentinel'],
  ],
  'a roll call that ran out of time drops nothing, and starts no pod for each that it did not reach': [
    counted({
      waitedMs: [0, 0, 0],
      backends: [1, 2, 3].map((number) => unlisted(number, 4200)),
      lastRollCall: { ...JUST_ENDED, outcome: 'failed' },
    }),
    ['getServiceForFunction'],
  ],
  'an unlisted pod that has been idle for a minute is dropped': [
    counted({ backends: [{ ...unlisted(1, 60_001), usedAt: NOW - 60_001 }] }),
    ['drop 1'],
  ],

  'a strict function asks for a slot for each waiter, up to `concurrency`': [
    leased({ waitedMs: [0, 0, 0], function: { concurrency: 2 } }),
    ['getServiceForFunction', 'getServiceForFunction'],
  ],
  'a slot that has come free goes to the next waiter': [
    leased({ waitedMs: [0], spare: [slot({ end: 'ended' })] }),
    ['open 1 to a', 'grant waiter-0'],
  ],
  'an old slot is exchanged for a new one': [
    leased({ waitedMs: [0], spare: [{ ...slot({ end: 'ended' }), takenAt: NOW - 250 }] }),
    ['open 1 to a', 'release 1', 'getServiceForFunction'],
  ],
  'a slot whose attempt failed is returned': [
    leased({ spare: [slot({ end: 'failed' })], running: 1 }),
    ['open 1 to a', 'release 1'],
  ],
  'a `onceOnly` pod is dropped after its request': [
    leased({ spare: [slot({ end: 'ended' })], function: { onceOnly: true } }),
    ['open 1 to a', 'release 1', 'drop 1'],
  ],
  'a slot whose pod has taken 4.2 s to answer is exchanged, which has the executor check that pod': [
    leased({ waitedMs: [0], spare: [{ ...slot(), takenAt: NOW - 4201 }] }),
    ['open 1 to a', 'release 1', 'getServiceForFunction'],
  ],
  'but that of a `onceOnly` pod is used, since the executor would only start another': [
    leased({ waitedMs: [0], spare: [{ ...slot(), takenAt: NOW - 4201 }], function: { onceOnly: true } }),
    ['open 1 to a', 'grant waiter-0'],
  ],
  'a replica whose turn is over asks for nothing': [
    leased({ waitedMs: [0], turn: { yieldsUntil: NOW + 1 } }),
    [],
  ],

  "a Service's waiters share one lookup": [shared({ waitedMs: [0, 0, 0] }), ['getServiceForFunction']],
  'and are all granted once it answers': [
    shared({ waitedMs: [0, 0], service: unlisted(1, 0) }),
    ['publish 10.0.0.1', 'grant waiter-0', 'grant waiter-1'],
  ],
  'a Service in use is looked up again after a minute': [
    shared({ service: unlisted(1, 0), answeredAt: NOW - 60_001 }),
    ['publish 10.0.0.1', 'getServiceForFunction'],
  ],
};

for (const [name, [snapshot, expected]] of Object.entries(CASES)) {
  test(name, () => {
    const before = inspect(snapshot, { depth: null });
    assert.deepEqual(
      plan(snapshot).flatMap((action) => WORDS[action.type]?.(action) ?? []),
      expected,
    );
    assert.equal(inspect(snapshot, { depth: null }), before, 'the snapshot is unchanged');
  });
}
