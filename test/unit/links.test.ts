import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const files = execFileSync('git', ['ls-files', '--cached', '--others', '--exclude-standard'], { cwd: ROOT })
  .toString()
  .split('\n')
  .filter((file) => fs.statSync(path.join(ROOT, file), { throwIfNoEntry: false })?.isFile());
const pages = files.filter((file) => file.endsWith('.md'));

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const proseOf = (page) => read(page).replace(/^ *```[^]*?^ *```$/gm, '');

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

/** The relative links of a page, as paths from the root of the repository. */
const linksOf = (page) =>
  [...proseOf(page).matchAll(/(?:\]\(|^\[\w+\]: )(?!\w+:)([^)\s]+)/gm)].map(([, link]) =>
    link.startsWith('#') ? page + link : path.join(path.dirname(page), link),
  );

function isBroken(link) {
  const [file, anchor] = link.split('#');
  return !fs.existsSync(path.join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
}

const brokenIn = (file, links) => links.filter(isBroken).map((link) => `${file}: ${link}`);

test('each relative link in a page leads to a file and a heading', () => {
  assert.deepEqual(
    pages.flatMap((page) => brokenIn(page, linksOf(page))),
    [],
  );
});

test('each page that the code, the chart or a message names exists', () => {
  const named = (file) => read(file).match(/\bdocs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [];
  const others = files.filter((file) => !pages.includes(file));
  assert.deepEqual(
    others.flatMap((file) => brokenIn(file, named(file))),
    [],
  );
});

test('the index lists every page of the manual', () => {
  const listed = ['docs/README.md', ...linksOf('docs/README.md')];
  assert.deepEqual(
    pages.filter((page) => page.startsWith('docs/') && !listed.includes(page)),
    [],
  );
});
