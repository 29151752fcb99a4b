import assert from 'node:assert/strict';
import { test } from 'node:test';
import { RouteTable } from '../../src/routing/route-table.js';
import {
  changes,
  cors,
  fn,
  nameOf,
  prefix,
  tableOf,
  trigger,
  triggerEntries,
} from '../support/route-objects.js';

const reasons = ({ verdicts }) =>
  Object.fromEntries([...verdicts].map(([key, verdict]) => [key, verdict?.reason]));
const verdictFor = (fields) => tableOf([trigger('a', '/a', fields)]).verdictOf('default/a');

test('the first apply gives both directories even when empty, and the next gives nothing', () => {
  const table = new RouteTable({});
  const { shards } = table.apply(changes([]));
  for (const { changed, directory } of Object.values(shards)) {
    assert.deepEqual([...directory], [['', changed[0].name]]);
  }
  assert.deepEqual(
    shards.public.changed[0].entries.map((entry) => nameOf(entry.target)),
    ['version', 'readyz', 'healthz', 'home'],
  );
  const none = { changed: [], removed: [] };
  assert.deepEqual(table.apply(changes([])).shards, { public: none, internal: none });
});

test('entries rank by tier, then length in bytes, then age, namespace and name', () => {
  const table = tableOf(
    [
      prefix('short', '/abc/'),
      prefix('wide', '/éé/'),
      trigger('young', '/y', { createdAt: '2026-01-02T00:00:00.000Z' }),
      trigger('z-old', '/{x}', { createdAt: '2026-01-01T00:00:00.000Z' }),
      trigger('a-in-n-2', '/n', { namespace: 'n-2' }),
      trigger('b-in-n', '/n', { namespace: 'n' }),
      prefix('hosted', '/h', { host: 'h.test' }),
    ],
    [fn('f'), fn('f', { namespace: 'n' }), fn('f', { namespace: 'n-2' })],
  );
  assert.equal(
    table
      .entries('public')
      .map((entry) => nameOf(entry.target))
      .join(' '),
    'version login readyz healthz hosted hosted b-in-n a-in-n-2 z-old young wide short home',
  );
});

test('a trigger follows its function as it comes, changes and goes', () => {
  const table = tableOf([trigger('a', '/a')], []);
  assert.match(table.verdictOf('default/a').message, /default\/f does not exist/);
  assert.deepEqual(reasons(table.apply(changes([], [fn('f')]))), { 'default/a': 'RouteAdmitted' });
  const edit = table.apply(changes([], [fn('f', { generation: 2 })]));
  assert.deepEqual(reasons(edit), {});
  assert.equal(edit.shards.public.changed.length, 1);
  assert.equal(triggerEntries(table)[0].target.backends[0].fn.generation, 2);
  assert.deepEqual(reasons(table.apply(changes([], ['default/f']))), { 'default/a': 'FunctionNotFound' });
  assert.deepEqual(triggerEntries(table), []);
});

test('a function of weight 0 must exist but is no backend', () => {
  const functions = [
    { name: 'f', weight: 3 },
    { name: 'g', weight: 0 },
  ];
  const table = tableOf([trigger('a', '/a', { functions })]);
  assert.equal(table.verdictOf('default/a').reason, 'FunctionNotFound');
  table.apply(changes([], [fn('g')]));
  assert.deepEqual(triggerEntries(table)[0].target.backends, [{ fn: fn('f'), weight: 3 }]);
  assert.deepEqual(table.apply(changes([], [fn('g', { generation: 2 })])).shards.public.changed, []);
  assert.equal(verdictFor({ functions: [] }).reason, 'MuxBuildFailed');
  assert.equal(verdictFor({ functions: [{ name: 'f', weight: 0 }] }).reason, 'MuxBuildFailed');
});

test('the loser of a conflict stays served, and hears when the winner comes or goes', () => {
  const table = tableOf([
    prefix('b', '/x', { methods: ['GET', 'POST'] }),
    trigger('c', '/x', { methods: ['PUT'] }),
  ]);
  const [before] = triggerEntries(table);
  assert.deepEqual(reasons(table.apply(changes([trigger('a', '/x')]))), {
    'default/a': 'RouteAdmitted',
    'default/b': 'RouteConflict',
  });
  assert.equal(table.verdictOf('default/b').served, true);
  assert.match(table.verdictOf('default/b').message, /default\/a .* GET$/);
  assert.equal(triggerEntries(table)[1], before);
  assert.deepEqual(reasons(table.apply(changes(['default/a']))), {
    'default/a': undefined,
    'default/b': 'RouteAdmitted',
  });
});

test('other hosts, overlapping patterns and the OPTIONS of CORS make no conflict', () => {
  const table = tableOf([
    trigger('a', '/x', { cors: cors() }),
    trigger('b', '/x', { cors: cors(), methods: ['POST'] }),
    trigger('c', '/x', { host: 'h.test' }),
    trigger('d', '/{x}'),
  ]);
  assert.deepEqual(
    [...table.verdicts()].map((verdict) => verdict.reason),
    Array(4).fill('RouteAdmitted'),
  );
});

test('a rejected trigger stays out until its generation changes', () => {
  const table = tableOf([trigger('a', '/x'), trigger('b', '/x')]);
  assert.deepEqual(reasons(table.reject('default/a', 'too odd')), {
    'default/a': 'MuxBuildFailed',
    'default/b': 'RouteAdmitted',
  });
  table.apply(changes([trigger('a', '/x')], [fn('f', { generation: 2 })]));
  assert.match(table.verdictOf('default/a').message, /too odd/);
  assert.deepEqual(table.shardsOf('default/a'), []);
  table.apply(changes([trigger('a', '/x', { generation: 2 })]));
  assert.equal(table.verdictOf('default/a').reason, 'RouteAdmitted');
  assert.deepEqual(reasons(table.reject('default/gone', 'late')), {});
});

test('CORS rules become header values', () => {
  const origins = ['https://a.test:8443', 'http://[::1]', 'app://x'];
  const config = cors({ allowOrigins: origins, allowHeaders: ['A', 'B'], maxAge: '1m30.5s' });
  const [entry] = triggerEntries(tableOf([trigger('a', '/a', { methods: ['GET', 'PUT'], cors: config })]));
  assert.deepEqual(entry.methods, ['GET', 'PUT', 'OPTIONS']);
  assert.deepEqual(entry.target.cors, {
    origins,
    methods: 'GET, PUT',
    headers: 'A, B',
    exposeHeaders: '',
    credentials: false,
    maxAge: '90',
  });
});

test('bad CORS rules keep a trigger out and name the field', () => {
  for (const fields of [
    { allowOrigins: ['*'], allowCredentials: true },
    ...['a.test', 'https://a.test/', 'https://u@a.test', 'https://a.test?x', 'https://', ''].map(
      (origin) => ({
        allowOrigins: [origin],
      }),
    ),
    { maxAge: '600' },
    { maxAge: '-1s' },
    { allowMethods: ['GET\0'] },
    { allowHeaders: ['A\r\nB: c'] },
    { exposeHeaders: ['x'.repeat(8001)] },
  ]) {
    const { reason, served, message } = verdictFor({ cors: cors(fields) });
    assert.deepEqual([reason, served], ['InvalidCorsConfig', false]);
    assert.ok(message.startsWith(`corsConfig.${Object.keys(fields)[0]} `), message);
  }
});
