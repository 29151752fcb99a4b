/**
 * Envoy's configuration for each folder of test/golden: the objects in its specs/, with the settings in env.yaml.
 * `npm run golden` rewrites the files, so that a review reads what a change does to the configuration.
 */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import YAML from 'yaml';
import { DEFAULT_PORTS } from '../../src/cli/arguments.js';
import { judge, readObjects } from '../../src/cli/commands/snapshot.js';
import { clusterResources } from '../../src/envoy/clusters.js';
import { readableResources, translation } from '../../src/inspection/translation.js';
import { Environment } from '../../src/settings/environment.js';
import { readDataPlaneSettings } from '../../src/settings/router.js';
import { GOLDEN, goldenCases } from '../support/golden.js';
import { runCli } from '../support/program.js';

/** Every other case shows only what differs from this one. */
const BASE = 'base';

/** A script is reviewed in envoy/, so only its settings are kept. */
function withoutScripts(_key, value) {
  const settings = /^jit\.off.*?\["settings"\] = function\(\)\nreturn (\{[^\n]*)/s.exec(value);
  return typeof value === 'string' && settings
    ? `Lua with ${settings[1].replace(/\["(\w+)"\]/g, '$1')}`
    : value;
}

/** Leaves out each long part that is in `seen`, and adds the others to it. */
function abridged(value, seen) {
  const once = (key, part) => {
    const text = JSON.stringify(part, withoutScripts);
    if (typeof part !== 'object' || text.length < 200) return withoutScripts(key, part);
    if (seen.has(text)) return `${part.name ?? 'all'} as before`;
    seen.add(text);
    return part;
  };
  return JSON.parse(JSON.stringify(value, once));
}

function assertGolden(file, value, known = []) {
  const seen = new Set();
  abridged(known, seen);
  const text = YAML.stringify(abridged(value, seen), { lineWidth: 0 });
  if (process.env.UPDATE_GOLDEN) fs.writeFileSync(path.join(GOLDEN, file), text);
  assert.equal(text, fs.readFileSync(path.join(GOLDEN, file), 'utf8'), 'If this is meant: npm run golden');
}

async function output(args, env = {}) {
  const { code, stdout, stderr } = await runCli(args, { FISSION_ENVOY_HOST: '0.0.0.0', ...env });
  assert.deepEqual([code, stderr], [0, '']);
  return JSON.parse(stdout);
}

/** What the `translate` command prints, without the cost of a process for each case. */
async function translate({ specs, env }) {
  const variables = Object.entries(env);
  const environment = new Environment(
    Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
  );
  const settings = readDataPlaneSettings(environment, DEFAULT_PORTS, '0.0.0.0');
  const { objects, problems } = judge(await readObjects({ specs }, environment), settings);
  environment.warnings.sendTo(assert.fail);
  assert.deepEqual(
    problems.filter(({ severity }) => severity === 'error'),
    [],
  );
  return JSON.parse(JSON.stringify(translation(objects, settings).resources));
}

describe('golden files', () => {
  const cases = goldenCases();
  const baseCase = cases.find(({ name }) => name === BASE);
  const base = translate(baseCase);
  for (const each of cases) {
    const { name } = each;
    test(name, async () => {
      const known = name === BASE ? [] : await base;
      const isNew = (resource) => !known.some((other) => isDeepStrictEqual(other, resource));
      assertGolden(`${name}/envoy.yaml`, (await translate(each)).filter(isNew), known);
    });
  }

  test('the command prints the same', async () => {
    assert.deepEqual(
      (await output(['translate', '--json', '--specs', baseCase.specs], baseCase.env)).resources,
      await base,
    );
  });

  test('bootstrap', async () => {
    const bootstrap = await output(['bootstrap', '--xds-addr', '127.0.0.1:18000']);
    assertGolden('bootstrap.yaml', { ...bootstrap, node: { ...bootstrap.node, id: 'random' } });
  });

  test('the clusters of a pool', () => {
    const ports = { routerPort: 8888, routerInternalPort: 8889 };
    const settings = readDataPlaneSettings(new Environment({}), ports, '0.0.0.0');
    const fn = { key: 'default/hello', timeoutSeconds: 60 };
    const upstream = { address: { host: '10.0.0.1', port: 8888 }, executorAddress: '10.0.0.1:8888' };
    const specs = [
      { kind: 'pod', name: 'pool.0', counted: 'pool.0', fn, upstream },
      { kind: 'shared', name: 'service.0', counted: 'service.0', fn, upstreams: [upstream] },
      { kind: 'sentinel', name: 'pool.queue' },
    ];
    assertGolden(
      'clusters.yaml',
      readableResources(specs.flatMap((spec) => clusterResources(spec, settings))),
    );
  });
});
