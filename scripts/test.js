// Usage: test.js [FOLDER | FILE]... [--name PATTERN]. Paths are within test/. Node 20's runner takes no globs.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { findEnvoy } from '../dist/server/envoy/binary.js';

const { values, positionals } = parseArgs({ options: { name: { type: 'string' } }, allowPositionals: true });
const wanted = positionals.length > 0 ? positionals : ['unit', 'e2e'];
const all = fs.readdirSync('test', { recursive: true }).filter((file) => file.endsWith('.test.ts'));
const files = wanted.flatMap((given) => {
  const start = given.replace(/^(\.\/)?test\//, '');
  const found = all.filter((file) => file.startsWith(start));
  if (found.length === 0) throw new Error(`There are no tests at test/${start}`);
  return found.map((file) => path.join('test', file));
});
// The live tests share one cluster, and must get to their clean-up however long they take.
const isLive = files.some((file) => file.startsWith(path.join('test', 'live')));
// A load test takes the whole machine.
const isAlone = isLive || files.some((file) => /^test.(over)?load/.test(file));
// The tests of these suites wait about half the time, so it takes four files to keep two cores busy.
const isMostlyWaiting = files.every((file) => /^test.(unit|e2e)/.test(file));
const concurrency = isAlone ? 1 : isMostlyWaiting ? 4 : 2;
const options = ['--import=tsx', '--test', '--test-reporter=spec', `--test-concurrency=${concurrency}`];
if (values.name) options.push(`--test-name-pattern=${values.name}`);
// A test that hangs then fails by name, rather than holding up the run. The limit also holds for a whole file.
if (!process.env.SOAK && !isLive) options.push(`--test-timeout=${(isAlone ? 20 : 10) * 60_000}`);
const env = { ...process.env, ENVOY_BIN: await findEnvoy(console.error) };
process.exit(spawnSync(process.execPath, [...options, ...files], { stdio: 'inherit', env }).status ?? 1);
