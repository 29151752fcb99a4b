/** These install dependencies, from npm's cache or its configured registry. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { repositoryFile } from '../support/helm.js';
import { Program } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';

// npm tells its scripts where the checkout is, and an npm started from one would act there.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_config_.*prefix$/.test(name))),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, stdio: 'pipe' }).toString();

/** The work tree without its ignored files, so that no build here disturbs the checkout's dist/. */
function copyOfSource(t) {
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
async function assertWorks(t, program, installed) {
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
async function assertInstallsGlobally(t, cwd, args, afterwards = () => {}) {
  const prefix = scratchFolder(t);
  execFileSync('npm', args, { cwd, env: { ...env, npm_config_prefix: prefix }, stdio: 'pipe' });
  afterwards();
  const installed = path.join(prefix, 'lib/node_modules/fission-envoy');
  await assertWorks(t, path.join(prefix, 'bin/fission-envoy'), installed);
}

function committedSource(t) {
  const source = copyOfSource(t);
  const git = (...args) =>
    run(source, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args);
  git('init');
  git('add', '.');
  git('commit', '-m', 'Snapshot');
  return { source, url: `git+${pathToFileURL(source).href}` };
}

test("the Dockerfile's build stage makes a folder that runs", async (t) => {
  const source = copyOfSource(t);
  const [, buildStage] = fs.readFileSync(repositoryFile('Dockerfile'), 'utf8').split(/^FROM /m);
  for (const [, line] of buildStage.matchAll(/^RUN (.*)$/gm)) run(source, 'sh', '-c', line);
  await assertWorks(t, path.join(source, 'package/dist/cli/main.js'), path.join(source, 'package'));
});

test('npm pack in a fresh clone makes a tarball that installs', async (t) => {
  const [source, elsewhere] = [copyOfSource(t), scratchFolder(t)];
  run(source, 'npm', 'pack', '--pack-destination', elsewhere);
  const [tarball] = fs.readdirSync(elsewhere);
  fs.rmSync(source, { recursive: true });
  await assertInstallsGlobally(t, elsewhere, ['install', '--global', `./${tarball}`]);
});

test('npm link in a fresh clone gives the command', (t) =>
  assertInstallsGlobally(t, copyOfSource(t), ['link']));

test('a git URL installs globally', async (t) => {
  const { source, url } = committedSource(t);
  await assertInstallsGlobally(t, scratchFolder(t), ['install', '--global', '--allow-git=all', url], () =>
    fs.rmSync(source, { recursive: true }),
  );
});

test('a git URL installs into a project', async (t) => {
  const project = scratchFolder(t);
  fs.writeFileSync(path.join(project, 'package.json'), '{}');
  run(project, 'npm', 'install', '--allow-git=all', committedSource(t).url);
  const modules = path.join(project, 'node_modules');
  await assertWorks(t, path.join(modules, '.bin/fission-envoy'), path.join(modules, 'fission-envoy'));
});
