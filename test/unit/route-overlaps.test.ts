import assert from 'node:assert/strict';
import { test } from 'node:test';
import { yieldingEntries } from '../../src/routing/overlaps.js';
import { times } from '../support/client.js';
import { nameOf, prefix, tableOf, trigger } from '../support/route-objects.js';

const POST = { methods: ['POST'] };
const yielding = (triggers) =>
  [...yieldingEntries(tableOf(triggers).entries('public'))].map(({ target }) => nameOf(target)).sort();

test('an entry yields only to a later one that may have its path and host, and has another method', () => {
  assert.deepEqual(yielding([trigger('a', '/x'), trigger('b', '/x', POST)]), ['a']);
  assert.deepEqual(yielding([trigger('a', '/x/y'), prefix('b', '/x/', POST)]), ['a']);
  assert.deepEqual(yielding([trigger('a', '/x/{id}'), trigger('b', '/x/y', POST)]), ['a']);
  assert.deepEqual(yielding([trigger('a', '/x'), trigger('b', '/x', { ...POST, host: 'h.test' })]), ['b']);
  assert.deepEqual(yielding([trigger('a', '/x'), trigger('b', '/x')]), []);
  assert.deepEqual(yielding([trigger('a', '/x'), trigger('b', '/xy', POST)]), []);
});

test('thousands of triggers that share their literal prefix need one route each', () => {
  assert.deepEqual(yielding(times(5000, (n) => trigger(`t${n}`, `/{tenant}/fn-${n}`))), []);
  const hosts = times(5000, (n) => trigger(`t${n}`, '/x', { host: `h${n}.test`, ...(n % 2 && POST) }));
  assert.deepEqual(yielding(hosts), []);
});
