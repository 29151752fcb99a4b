/** These install dependencies, from npm's cache or its configured registry. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { send } from '../support/client.js';
import { repositoryFile } from '../support/helm.js';
import { freePort, Program } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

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

async function assertRunsDev(t, program, installed) {
  for (const file of [
    'deploy/chart/values.schema.json',
    'deploy/helm-plugin/plugin.yaml',
    'docs/reference/install.md',
  ])
    assert.ok(fs.existsSync(path.join(installed, file)), file);
  const port = await freePort();
  const ports = ['--routerPort', port, '--routerInternalPort', await freePort()];
  const dev = new Program(
    program,
    ['dev', path.join(installed, 'examples'), ...ports],
    {},
    { cwd: installed },
  );
  t.after(() => dev.stop());
  await until(async () => !dev.alive || (await send(port, '/readyz')).status === 200, { timeoutMs: 90_000 });
  assert.equal((await send(port, '/hello')).status, 200, dev.stderr);
  assert.equal(await dev.stop(), 0);
}

async function assertInstalls(t, source) {
  const project = scratchFolder(t);
  fs.writeFileSync(path.join(project, 'package.json'), '{}');
  run(project, 'npm', 'install', source);
  const modules = path.join(project, 'node_modules');
  await assertRunsDev(t, path.join(modules, '.bin/fission-envoy'), path.join(modules, 'fission-envoy'));
}

test("the Dockerfile's build stage makes a folder that runs dev, and a tarball that installs", async (t) => {
  const source = copyOfSource(t);
  const [, buildStage] = fs.readFileSync(repositoryFile('Dockerfile'), 'utf8').split(/^FROM /m);
  for (const [, line] of buildStage.matchAll(/^RUN (.*)$/gm)) run(source, 'sh', '-c', line);
  await assertRunsDev(t, path.join(source, 'package/dist/cli/main.js'), path.join(source, 'package'));

  const tarball = fs.readdirSync(source).find((name) => name.endsWith('.tgz'));
  await assertInstalls(t, path.join(source, tarball));
});

test('a git URL installs, and runs dev', async (t) => {
  const source = copyOfSource(t);
  const git = (...args) =>
    run(source, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args);
  git('init');
  git('add', '.');
  git('commit', '-m', 'Snapshot');
  await assertInstalls(t, `git+${pathToFileURL(source).href}`);
});
