import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { repositoryFile } from '../support/helm.js';
import { assertInstallsGlobally, assertWorks, copyOfSource, run } from '../support/install.js';
import { scratchFolder } from '../support/scratch.js';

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
