/** Installing the package. Its dependencies come from npm's cache or its configured registry. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { repositoryFile } from './helm.js';
import { Program } from './program.js';
import { scratchFolder } from './scratch.js';

// npm tells its scripts where the checkout is, and an npm started from one would act there.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_config_.*prefix$/.test(name))),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};
export const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, stdio: 'pipe' }).toString();

/** The work tree without its ignored files, so that no build here disturbs the checkout's dist/. */
export function copyOfSource(t) {
  const folder = scratchFolder(t);
  const listed = run(
    repositoryFile(''),
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  for (const file of listed.split('\0').filter((name) => name && fs.existsSync(repositoryFile(name))))
    fs.cpSync(repositoryFile(file), path.join(folder, file));
  return folder;
}

/** Makes a project with the installed command, far from any checkout, and runs that project's test under `dev`. */
export async function assertWorks(t, program, installed) {
  for (const file of [
    'deploy/chart/values.schema.json',
    'deploy/helm-plugin/plugin.yaml',
    'docs/tutorial.md',
  ])
    assert.ok(fs.existsSync(path.join(installed, file)), file);
  const project = scratchFolder(t);
  run(project, program, 'init');
  const dev = new Program(
    program,
    ['dev', '--', 'node', '--test', '--test-reporter=tap'],
    {},
    { cwd: project },
  );
  t.after(() => dev.stop());
  assert.equal(await dev.exited, 0, dev.stdout + dev.stderr);
  assert.match(dev.stdout, /^# pass 1$/m);
}

/** Runs npm with a global folder of its own, and tries the command that it has put there. */
export async function assertInstallsGlobally(t, cwd, args, afterwards = () => {}) {
  const prefix = scratchFolder(t);
  execFileSync('npm', args, { cwd, env: { ...env, npm_config_prefix: prefix }, stdio: 'pipe' });
  afterwards();
  const installed = path.join(prefix, 'lib/node_modules/fission-envoy');
  await assertWorks(t, path.join(prefix, 'bin/fission-envoy'), installed);
}
