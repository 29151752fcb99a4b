import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { until } from '../support/until.js';
import { triggerYaml, watchedSpecs } from '../support/watched-specs.js';

const [A, B, C] = ['a', 'b', 'c'].map((name) => triggerYaml(name));

describe('a watched spec folder', { concurrency: 4 }, () => {
  test('reports only the objects that changed, and keeps the lines of the others true', async (t) => {
    const specs = await watchedSpecs(t, { 'a.yaml': A + B + C });
    specs.write('a.yaml', `# note\n${A}${triggerYaml('b', '/new')}`);
    await specs.serves('/a', '/new');
    assert.deepEqual(specs.history, ['default/b /new', 'default/c deleted']);
    assert.equal(specs.triggers.get('default/a').origin.line, 2);
  });

  test('hands many new objects over file by file, but many edits at once', async (t) => {
    const specs = await watchedSpecs(t);
    for (const [version, batchSizes] of [
      ['v1', [100, 100]],
      ['v2', [200]],
    ]) {
      for (const file of ['a', 'b']) {
        const names = Array.from({ length: 100 }, (_, index) => `${file}${index}`);
        specs.write(`${file}.yaml`, names.map((name) => triggerYaml(name, `/${version}/${name}`)).join(''));
      }
      await until(() => specs.paths().filter((path) => path.includes(version)).length === 200);
      assert.deepEqual(specs.batchSizes.splice(0), batchSizes);
    }
  });

  test('follows a file that is replaced by rename, time after time', async (t) => {
    const specs = await watchedSpecs(t, { 'a.yaml': A });
    for (const url of ['/1', '/2']) {
      specs.write('a.yaml.tmp', triggerYaml('a', url));
      fs.renameSync(specs.at('a.yaml'), specs.at('a.yaml~'));
      fs.renameSync(specs.at('a.yaml.tmp'), specs.at('a.yaml'));
      await specs.serves(url);
    }
    assert.deepEqual(specs.history, ['default/a /1', 'default/a /2']);
  });

  test('keeps the routes between a truncation and the write, but not for ever', async (t) => {
    const specs = await watchedSpecs(t, { 'a.yaml': A });
    specs.write('a.yaml', '');
    await specs.settle();
    specs.write('a.yaml', A + B);
    await specs.serves('/a', '/b');
    assert.deepEqual(specs.history, ['default/b /b']);
    specs.write('a.yaml', '');
    await specs.serves();
  });

  test('does not delete an object that moves to another file', async (t) => {
    const specs = await watchedSpecs(t, { 'a.yaml': A + B });
    specs.write('a.yaml', A + C);
    await until(() => specs.triggers.has('default/c'), { pauseMs: 1 });
    specs.write('b.yaml', B);
    await specs.settle();
    assert.deepEqual([specs.history, specs.problems()], [['default/c /c'], []]);
    assert.deepEqual(specs.triggers.get('default/b').origin, { file: specs.at('b.yaml'), line: 1 });
  });

  const breakages = {
    'an object turns bad': triggerYaml('a', 'no-slash') + B,
    'an object loses its name': A.replace('name: a', 'name:') + B,
    'a file stops parsing': 'spec: [',
    'a file turns binary': Buffer.alloc(9),
  };
  for (const [breakage, content] of Object.entries(breakages)) {
    test(`keeps the last good version when ${breakage}`, async (t) => {
      const specs = await watchedSpecs(t, { 'a.yaml': A + B });
      specs.write('a.yaml', content);
      await specs.settle();
      assert.deepEqual([specs.history, specs.problems().length], [[], 1]);
      specs.write('a.yaml', B);
      await specs.serves('/b');
      assert.deepEqual(specs.problems(), []);
    });
  }

  test('uses the first definition by path, whichever came first in time', async (t) => {
    const specs = await watchedSpecs(t, { 'm.yaml': triggerYaml('a', '/m') });
    specs.write('z.yaml', triggerYaml('a', '/z'));
    specs.write('a.yaml', A + triggerYaml('a', '/second'));
    await until(() => specs.problems().length === 3);
    assert.deepEqual(specs.history, ['default/a /a']);
    for (const { message } of specs.problems())
      assert.ok(message.includes(`${specs.at('a.yaml')}:1`), message);
    for (const name of ['a.yaml', 'm.yaml']) fs.rmSync(specs.at(name));
    await specs.serves('/z');
    assert.deepEqual(specs.problems(), []);
  });

  test('follows subfolders that come, are made anew, move and go', async (t) => {
    const specs = await watchedSpecs(t);
    specs.write('x/y/a.yaml', A);
    await specs.serves('/a');
    fs.rmSync(specs.at('x'), { recursive: true });
    specs.write('x/y/b.yaml', B);
    await specs.serves('/b');
    fs.renameSync(specs.at('x'), specs.at('z'));
    await specs.settle();
    specs.write('z/y/c.yaml', C);
    await specs.serves('/b', '/c');
    assert.deepEqual(specs.problems(), []);
    fs.rmSync(specs.at('z'), { recursive: true });
    await specs.serves();
  });

  test("follows a ConfigMap's swap of ..data", async (t) => {
    const specs = await watchedSpecs(t, { '..1/a.yaml': A + B }, (at) => {
      fs.symlinkSync('..1', at('..data'));
      fs.symlinkSync('..data/a.yaml', at('a.yaml'));
    });
    specs.write('..2/a.yaml', A + triggerYaml('b', '/new'));
    fs.symlinkSync('..2', specs.at('..data_tmp'));
    fs.renameSync(specs.at('..data_tmp'), specs.at('..data'));
    fs.rmSync(specs.at('..1'), { recursive: true });
    await specs.settle();
    assert.deepEqual([specs.history, specs.problems()], [['default/b /new'], []]);
  });

  test('follows a link to a file elsewhere', async (t) => {
    const specs = await watchedSpecs(t, { '../elsewhere': A }, (at) =>
      fs.symlinkSync('../elsewhere', at('a.yaml')),
    );
    specs.write('../elsewhere', A + B);
    await specs.serves('/a', '/b');
  });

  test('keeps its routes while the folder is away, and watches the one that replaces it', async (t) => {
    const specs = await watchedSpecs(t, { 'a.yaml': A, 'b.yaml': B });
    fs.rmSync(specs.folder, { recursive: true });
    await until(() => /has gone/.test(specs.problems()[0].message));
    specs.write('new.yaml', A);
    await specs.serves('/a');
    specs.write('c.yaml', C);
    await specs.serves('/a', '/c');
    assert.deepEqual([specs.history, specs.problems()], [['default/b deleted', 'default/c /c'], []]);
  });

  test('applies a changed .specignore', async (t) => {
    const specs = await watchedSpecs(t, { 'a.yaml': A, 'b.yaml': B, '.specignore': 'a.yaml' });
    specs.write('.specignore', 'b.yaml');
    await specs.serves('/a');
  });
});
