import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseFunction } from '../../src/fission/parse-function.js';
import { parseRecorder } from '../../src/fission/parse-recorder.js';
import { parseTrigger } from '../../src/fission/parse-trigger.js';
import { MemoryStore } from '../../src/recorder/memory-store.js';
import { RouteTable } from '../../src/routing/route-table.js';
import { times } from '../support/client.js';
import { fn, trigger } from '../support/manifests.js';
import { recorder } from '../support/records.js';

const DAY_MS = 86_400_000;
const byKey = (parse, objects) => new Map(objects.map(parse).map(({ value }) => [value.key, value]));

test('a retentionPolicy is days or a duration', () => {
  const policies = {
    '7': 7 * DAY_MS,
    '2d': 2 * DAY_MS,
    '1h30m': 5_400_000,
    Permanent: undefined,
    '': undefined,
  };
  for (const [retentionPolicy, milliseconds] of Object.entries(policies))
    assert.equal(parseRecorder(recorder('a', { retentionPolicy })).value.retentionMs, milliseconds);
});

test('a Recorder is refused if it selects nothing, or its list would take another key', () => {
  const cases = [
    [{ name: undefined }, /^spec\.name is missing/],
    [{ name: 'fission-envoy:by-time' }, /becomes a key in Redis/],
    [{ name: 'REQ01234567-89ab-4def-8123-456789abcdef' }, /becomes a key in Redis/],
    [{ function: '', triggers: null }, /^spec must name a function or triggers/],
    [{ triggers: ['other/trigger'] }, /^spec\.triggers\.0 must be a name/],
    [{ retentionPolicy: '0' }, /^spec\.retentionPolicy must be a number of days/],
  ];
  for (const [spec, expected] of cases) {
    const [{ path, message }] = parseRecorder(recorder('a', spec)).errors;
    assert.match(`${path.join('.')} ${message}`, expected);
  }
});

test('a change to a Recorder rewrites only the shards of what it selects', () => {
  const names = times(1000, (index) => `n${index}`);
  const table = new RouteTable({});
  const { shards } = table.apply({
    functions: byKey(
      parseFunction,
      names.map((name) => fn(name)),
    ),
    triggers: byKey(
      parseTrigger,
      names.map((name) => trigger(name)),
    ),
  });
  assert.ok(shards.public.changed.length > 5);
  const change = (spec) => {
    const recorders = new Map([['default/r', spec && parseRecorder(recorder('r', spec)).value]]);
    const { shards } = table.apply({ triggers: new Map(), functions: new Map(), recorders });
    return [shards.public.changed.map(({ name }) => name), shards.internal.changed.length];
  };
  const recorded = () =>
    table.entries('public').flatMap(({ target }) => (target.recorded ? target.trigger.name : []));

  assert.deepEqual(change({ function: 'n1', triggers: ['n500'] }), [table.shardsOf('default/n500'), 0]);
  assert.deepEqual(recorded(), ['n500']);
  assert.deepEqual(change({ triggers: ['n500'], retentionPolicy: '1h' }), [[], 0]);
  assert.deepEqual(change({ function: 'n500' }), [[], 1]);
  assert.deepEqual(change(undefined), [table.shardsOf('default/n500'), 1]);
  assert.deepEqual(recorded(), []);
});

test('memory keeps the latest records, within a number and a size', async () => {
  for (const [bytes, kept] of [
    [0, 1000],
    [1024 * 1024, 63],
  ]) {
    const [store, body] = [new MemoryStore(), Buffer.alloc(bytes)];
    const record = (time) => ({ id: `${time}`, time, target: '/', headers: {}, body });
    await store.save(times(1100, (time) => ({ record: record(time), lists: [], retentionMs: DAY_MS })));
    const listed = await store.list({ limit: 5000 });
    assert.deepEqual([listed.length, listed[0].time], [kept, 1099]);
  }
});
