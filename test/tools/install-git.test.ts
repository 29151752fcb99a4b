import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { assertInstallsGlobally, assertWorks, copyOfSource, run } from '../support/install.js';
import { scratchFolder } from '../support/scratch.js';

function committedSource(t) {
  const source = copyOfSource(t);
  const git = (...args) =>
    run(source, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args);
  git('init');
  git('add', '.');
  git('commit', '-m', 'Snapshot');
  return { source, url: `git+${pathToFileURL(source).href}` };
}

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
