import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { matchFormRegex } from '../../src/envoy/match-form.js';
import { UNICODE_CLASSES } from '../../src/routing/expression.js';
import { Rejection } from '../../src/routing/rejection.js';
import { patternsOf } from '../../src/routing/template.js';
import { findEnvoy } from '../../src/server/envoy/binary.js';
import { expressions } from '../support/template-fuzz.js';

const admits = (path) => !(patternsOf(path, true) instanceof Rejection);

function regexesOf(path) {
  const { regex, rest, parameters } = patternsOf(path, true).at(-1).template;
  return [regex, rest, parameters.at(-1).regex].map(matchFormRegex);
}

/** Has Envoy compile the paths' expressions, each to at most `programSize` instructions. */
async function validate(t, paths, programSize = 1_000_000) {
  const routes = paths
    .flatMap(regexesOf)
    .map((regex) => ({ match: { safe_regex: { regex } }, direct_response: { status: 200 } }));
  const manager = {
    '@type':
      'type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager',
    stat_prefix: 'test',
    route_config: { virtual_hosts: [{ name: 'all', domains: ['*'], routes }] },
  };
  const listener = {
    address: { socket_address: { address: '127.0.0.1', port_value: 0 } },
    filter_chains: [{ filters: [{ name: 'http', typed_config: manager }] }],
  };
  const limits = {
    name: 'limits',
    static_layer: {
      're2.max_program_size.error_level': programSize,
    },
  };
  const folder = await mkdtemp(join(tmpdir(), 'template-limits-'));
  t.after(() => rm(folder, { recursive: true }));
  const file = join(folder, 'envoy.json');
  await writeFile(
    file,
    JSON.stringify({ static_resources: { listeners: [listener] }, layered_runtime: { layers: [limits] } }),
  );
  await promisify(execFile)(await findEnvoy(console.error), [
    '--mode',
    'validate',
    '-l',
    'error',
    '-c',
    file,
  ]);
}

/** A path with as many copies of `atom` as are admitted, to within 2%. */
function largest(atom) {
  const pathOf = (count) =>
    `/{v:(?i)${`${atom}{0,1000}`.repeat(Math.floor(count / 1000))}${atom}{0,${count % 1000}}}`;
  // Counting down is quick, since a path over the limit is never compiled.
  let count = 10_000;
  while (!admits(pathOf(count))) count = Math.floor(count * 0.98);
  return pathOf(count);
}

test('Envoy compiles the largest templates that are admitted', async (t) => {
  const atoms = String.raw`. k θ \W \pL \PL \P{Ll} [^\pL\pN] [\x{100}-\x{1e943}] [^θ𐐀ⅷ] (?:a|\b|é*)`;
  const paths = [
    ...atoms.split(' ').map(largest),
    `/${'😀'.repeat(1023)}{v}`,
    `/{v:${'(a|'.repeat(100)}${')*'.repeat(100)}}`,
    Array.from({ length: 64 }, (_, index) => `/${'x'.repeat(55)}{v${index}}`).join(''),
  ];
  await validate(t, paths);
  await assert.rejects(validate(t, paths.slice(0, 1), 100), /program size/);
});

test('Envoy knows each Unicode class that is admitted', async (t) => {
  await validate(
    t,
    [...UNICODE_CLASSES].map((name) => `/{v:\\p{${name}}}`),
  );
});

test('Envoy compiles random templates that are admitted', async (t) => {
  const samples = fc.sample(fc.tuple(expressions, expressions), { seed: 1, numRuns: 4000 });
  const paths = samples.map(([first, second]) => `/{a:${first}}/{b:${second}}`).filter(admits);
  assert.ok(paths.length > 500);
  await validate(t, paths);
});
