// Runs the named folders of test/. Node 20's runner takes no globs.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { findEnvoy } from '../dist/local/envoy-binary.js';

const files = process.argv.slice(2).flatMap((suite) =>
  fs
    .readdirSync(path.join('test', suite), { recursive: true })
    .filter((file) => file.endsWith('.test.ts'))
    .map((file) => path.join('test', suite, file)),
);
const options = ['--import=tsx', '--test', '--test-reporter=spec', '--test-concurrency=2'];
const env = { ...process.env, ENVOY_BIN: await findEnvoy(console.error) };
process.exit(spawnSync(process.execPath, [...options, ...files], { stdio: 'inherit', env }).status ?? 1);
