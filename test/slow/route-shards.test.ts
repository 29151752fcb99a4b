import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { fits } from '../../src/routing/explain/path-match.js';
import { RouteTable } from '../../src/routing/route-table.js';
import { changes, fn, prefix, trigger } from '../support/route-objects.js';

/** Knows only what the table's changes have told it, as Envoy does. */
class Follower {
  table = new RouteTable({});
  verdicts = new Map();
  public = { shards: new Map(), directory: new Map() };
  internal = { shards: new Map(), directory: new Map() };

  apply(batch) {
    const result = this.table.apply(batch);
    for (const [listener, { changed, removed, directory }] of Object.entries(result.shards)) {
      const view = this[listener];
      for (const name of removed) assert.ok(view.shards.delete(name));
      for (const shard of changed) view.shards.set(shard.name, shard);
      view.directory = directory ?? view.directory;
      assert.deepEqual([...view.directory.values()].sort(), [...view.shards.keys()].sort());
    }
    for (const [key, verdict] of result.verdicts) {
      if (verdict) this.verdicts.set(key, verdict);
      else this.verdicts.delete(key);
    }
    return result.shards.public;
  }

  shardFor(path) {
    const prefixes = [...this.public.directory.keys()].filter((text) => path.startsWith(text));
    return this.public.shards.get(this.public.directory.get(prefixes.sort().at(-1)));
  }
}

const many = (count, pathOf) =>
  Array.from({ length: count }, (_, index) => trigger(`t${index}`, pathOf(index)));

test('a prefix is a shard from 64 entries on, and the shard it is carved from is renamed', () => {
  const follower = new Follower();
  const [last, ...others] = many(64, (index) => `/api/${index}`);
  const before = follower.apply(changes(others.slice(4), [fn('f')])).directory;
  assert.deepEqual([...follower.apply(changes(others)).directory.keys()], ['', '/']);
  const split = follower.apply(changes([last]));
  assert.deepEqual([...split.directory.keys()], ['', '/api/']);
  assert.notEqual(split.directory.get(''), before.get(''));
  assert.match(split.directory.get('/api/'), /^public\/[a-z0-9]+$/);
  const merged = follower.apply(changes([last, ...others.slice(0, 4)].map(({ key }) => key)));
  assert.deepEqual(merged.directory, before);
});

test('shards stay small under a long shared prefix, and one change rewrites one', () => {
  const follower = new Follower();
  const base = '/one/long/prefix/for/all/';
  const { changed } = follower.apply(
    changes(
      many(5000, (index) => `${base}${index}/{id}`),
      [fn('f')],
    ),
  );
  assert.ok(changed.every((shard) => shard.entries.length <= 111));
  const one = follower.apply(changes([trigger('new', `${base}1234/x`)]));
  assert.deepEqual(one, { changed: [follower.shardFor(`${base}1234/x`)], removed: [] });
  assert.deepEqual(follower.table.shardsOf('default/new'), [one.changed[0].name]);

  const all = follower.apply(changes([prefix('catch-all', '/{x}')]));
  assert.deepEqual(
    follower.table.shardsOf('default/catch-all').sort(),
    all.changed.map(({ name }) => name).sort(),
  );
  assert.equal(all.changed.length, changed.length);
});

test('no prefix ends inside a surrogate pair', () => {
  const triggers = many(64, (index) => `/e/${String.fromCodePoint(0x1f600 + index)}`);
  assert.deepEqual([...new Follower().apply(changes(triggers, [fn('f')])).directory.keys()], ['', '/e/']);
});

test('changes in any order give the shards and verdicts of one build, and shards match as the whole table does', () => {
  const text = (...pieces) =>
    fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((chosen) => `/${chosen.join('')}`);
  const name = fc.nat(399).map((index) => `t${index}`);
  const functionName = fc.nat(159).map((index) => `f${index}`);
  const fields = fc.record({
    path: fc.tuple(text('a', 'a', 'a', 'b', '/', '😀', '😁'), fc.constantFrom('', '', '', '', '{x}', '{')),
    isPrefix: fc.boolean(),
    host: fc.constantFrom('', 'h'),
    methods: fc.subarray(['GET', 'PUT']),
    createdAt: fc.constantFrom('2025', '2026'),
    functions: fc.tuple(fc.record({ name: fc.constantFrom('f', 'f', 'f', 'f1'), weight: fc.constant(1) })),
  });
  const batch = (maxLength) =>
    fc.tuple(
      fc.array(fc.tuple(name, fc.option(fields, { freq: 3 })), { maxLength, size: 'max' }),
      fc.array(fc.tuple(functionName, fc.boolean()), { maxLength, size: 'max' }),
    );
  const paths = fc.array(text('a', 'a', 'b', '/', '😀', '😁'), { minLength: 8, maxLength: 8 });
  let merges = 0;

  const check = (batches, requests) => {
    const follower = new Follower();
    const all = changes([], [fn('f')]);
    follower.apply(all);
    let generation = 0;
    for (const [triggers, functions] of batches) {
      const next = changes(
        triggers.map(([name, spec]) =>
          spec
            ? trigger(name, '', { ...spec, path: spec.path.join(''), generation: ++generation })
            : `default/${name}`,
        ),
        functions.map(([name, exists]) =>
          exists ? fn(name, { generation: ++generation }) : `default/${name}`,
        ),
      );
      const shardCount = follower.public.shards.size;
      follower.apply(next);
      if (follower.public.shards.size < shardCount) merges++;
      for (const kind of ['triggers', 'functions'])
        next[kind].forEach((value, key) => all[kind].set(key, value));

      const fresh = new Follower();
      fresh.apply(all);
      for (const part of ['public', 'internal', 'verdicts']) assert.deepEqual(follower[part], fresh[part]);
    }
    const flat = follower.table.entries('public');
    for (const path of requests) {
      const fitting = (entries) => entries.filter((entry) => fits(entry.pattern, path));
      assert.deepEqual(fitting(follower.shardFor(path).entries), fitting(flat));
    }
    for (const key of all.triggers.keys()) {
      const holders = [...follower.public.shards.values()].filter(({ entries }) =>
        entries.some(({ target }) => target.trigger?.key === key),
      );
      assert.deepEqual(follower.table.shardsOf(key).sort(), holders.map(({ name }) => name).sort());
    }
  };
  const batches = fc.array(fc.oneof(batch(3), batch(400)), { minLength: 6, maxLength: 10 });
  fc.assert(fc.property(batches, paths, check), { seed: 1, numRuns: 25 });
  assert.ok(merges > 0, 'no run made a shard disappear');
});

test('catch-all templates at most double the table', () => {
  const templates = Array.from({ length: 1200 }, (_, index) =>
    trigger(`c${index}`, `/{tenant}/orders${index}`),
  );
  const triggers = [...many(12_000, (index) => `/service${index}/a`), ...templates];
  const { changed } = new Follower().apply(changes(triggers, [fn('f')]));
  assert.ok(changed.length > 2);
  assert.ok(changed.flatMap(({ entries }) => entries).length <= 2 * triggers.length);
});

test('the newest catch-all templates beyond the limit are left out until older ones go', () => {
  const table = new RouteTable({ catchAllLimit: 2 });
  const catchAll = (name, createdAt) => trigger(name, `/{tenant}/${name}`, { createdAt });
  const served = () =>
    [...table.verdicts()].flatMap(({ trigger, served }) => (served ? trigger.name : [])).sort();
  table.apply(changes([catchAll('b', '2'), catchAll('c', '3'), trigger('other', '/other/{id}')], [fn('f')]));
  const { verdicts } = table.apply(changes([catchAll('a', '1')]));
  assert.deepEqual(served(), ['a', 'b', 'other']);
  assert.match(verdicts.get('default/c').remedy, /FISSION_ENVOY_CATCH_ALL_LIMIT/);
  table.apply(changes(['default/b']));
  assert.deepEqual(served(), ['a', 'c', 'other']);
});
