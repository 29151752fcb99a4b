import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { test } from 'node:test';
import { RECORDS } from '../../src/contract/records.js';
import { writeRecord } from '../../src/contract/text-record.js';
import { History, STEP_MS } from '../../src/dashboard/history.js';
import { Traffic } from '../../src/dashboard/traffic.js';
import { times } from '../support/client.js';
import { until } from '../support/until.js';

const START = 60_000_000 * STEP_MS;
const at = (seconds) => START + seconds * 1000;
const calls = (count, status = 200, bucket = 0) => ({ count, status, bucket });

test('it holds a quarter of an hour, however long it has run', () => {
  const history = new History();
  for (let seconds = 0; seconds < 3600; seconds += 5)
    history.add({ calls: [calls(2), calls(1, 404)] }, at(seconds));
  const view = history.view(at(3599));
  assert.deepEqual([view.calls, view.clientErrors, view.failed, view.steps.length], [540, 180, 0, 30]);
  assert.equal(history.view(at(3599 + 600)).calls, 180);
  history.add({ calls: [calls(1)] }, at(9000));
  assert.equal(history.view(at(9000)).calls, 1);
  assert.deepEqual([history.isEmpty(at(9899)), history.isEmpty(at(9900))], [false, true]);
});

test("a step's latency is the bucket of its 95th percentile", () => {
  const history = new History();
  history.add({ calls: [calls(95, 200, 1), calls(5, 200, 11)] }, at(0));
  history.add({ calls: [calls(94, 200, 1)] }, at(30));
  history.add({ calls: [calls(6, 200, 11)] }, at(34));
  const latencies = history.view(at(60)).steps.map(({ p95Ms, isSlower }) => [p95Ms, isSlower]);
  assert.deepEqual(latencies.slice(-3), [
    [10, undefined],
    [10_000, true],
    [undefined, undefined],
  ]);
});

test('trouble keeps its beginning while it lasts, and ends only after a success', () => {
  const history = new History();
  history.add({ calls: [calls(100), calls(1, 500)] }, at(0));
  assert.equal(history.failingSince(at(0)), undefined);
  for (let seconds = 4; seconds <= 2000; seconds += 4) history.add({ calls: [calls(10, 504)] }, at(seconds));
  assert.equal(history.failingSince(at(2300)), at(4));
  history.add({ calls: [calls(1, 401)] }, at(2301));
  assert.equal(history.failingSince(at(2302)), at(4));
  history.add({ calls: [calls(1)] }, at(2304));
  assert.equal(history.failingSince(at(2305)), undefined);
  history.add({ calls: [calls(1, 500)] }, at(2400));
  assert.deepEqual([history.failingSince(at(2401)), history.failingSince(at(3400))], [at(2400), undefined]);
});

test('callers who leave are trouble only if most do, however seldom the function is called', () => {
  const [busy, seldom] = [new History(), new History()];
  busy.add({ calls: [calls(60), calls(40, 499)] }, at(0));
  assert.equal(busy.failingSince(at(0)), undefined);
  const since = [0, 120, 240].map((seconds) => {
    seldom.add({ calls: [calls(1, 499)] }, at(seconds));
    return seldom.failingSince(at(seconds));
  });
  assert.deepEqual(since, [undefined, undefined, at(240)]);
});

test('a reply that broke off is no recovery', () => {
  const history = new History();
  history.add({ calls: [calls(2)], broken: 2 }, at(0));
  assert.equal(history.failingSince(at(300)), at(0));
});

test(
  'the traffic of 10,000 functions is paged, does not grow, and is forgotten when it stops',
  { timeout: 120_000 },
  async (t) => {
    t.mock.timers.enable({ apis: ['Date'], now: START });
    const stats = new EventEmitter();
    const traffic = new Traffic(stats, () => true);
    const counter = (n) => {
      const series = writeRecord(RECORDS.series, {
        inHttpMetrics: true,
        route: 'r',
        method: 'GET',
        functionKey: `ns/f${n}`,
      });
      return [`fission.requests.of.${n === 9876 ? 500 : 200}_${series}.headers.1.end.1.on.ns/t${n}`, 1];
    };
    async function report(count, calls) {
      stats.emit('growth', times(count, counter));
      await until(() => traffic.viewOf('trigger', `ns/t${count - 1}`)?.calls === calls);
    }
    const before = process.memoryUsage().arrayBuffers;
    for (let minute = 0; minute < 20; minute += 4) {
      await report(10_000, Math.min(minute / 4 + 1, 4));
      await until(() => traffic.viewOf('trigger', 'ns/t9999').steps.at(-1).calls === 1);
      t.mock.timers.tick(240_000);
    }
    assert.ok(process.memoryUsage().arrayBuffers - before < 16 * 2 ** 20);
    const { total, items } = await traffic.section('function')(new URLSearchParams());
    assert.deepEqual([total, items.length, items[0].name], [10_000, 25, 'ns/f9876']);

    t.mock.timers.tick(900_000);
    await report(1, 1);
    assert.deepEqual([traffic.names('function'), traffic.names('trigger')], [['ns/f0'], ['ns/t0']]);
  },
);
