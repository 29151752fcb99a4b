/** Docs and comments may only point at what exists. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

const FOLDERS = ['bench', 'deploy', 'docs', 'envoy', 'examples', 'proto', 'scripts', 'src', 'test', 'ui'];
const NOT_WRITTEN_BY_HAND = /^(src\/generated|test\/golden)\/|(^|\/)node_modules\//;
const PATH = new RegExp(`(?<![\\w./@:$-])(?:${FOLDERS.join('|')})/[\\w./-]*[\\w/]`, 'g');
const LINK = /\]\((?![a-z]+:)([^)\s]+)\)/g;
const CODE_BLOCK = /^```.*?^```/gms;
/** The tutorial and the guides name a file of the reader's own project above its content. */
const READERS_FILE = /`[\w./-]+`:\n\n```/g;

const C_COMMENT = /^\s*(?:\/\*|\*).*|(?:^|\s)\/\/ .*/gm;
const HASH_COMMENT = /(?:^|\s)# .*/gm;
/** The parts of a file that are written for people, by its extension. */
const PROSE = {
  '.md': /.+/g,
  '.ts': C_COMMENT,
  '.js': C_COMMENT,
  '.proto': C_COMMENT,
  '.lua': /--.*/g,
  '.tpl': /\/\*.*?\*\//gs,
  '.yaml': HASH_COMMENT,
  '.yml': HASH_COMMENT,
  '.sh': HASH_COMMENT,
};

const files = [
  ...fs.readdirSync('.'),
  ...FOLDERS.flatMap((folder) =>
    fs.readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
  ),
].filter((file) => path.extname(file) in PROSE && !NOT_WRITTEN_BY_HAND.test(file));

const read = (file) => fs.readFileSync(file, 'utf8');
const outsideCode = (file) => read(file).replace(CODE_BLOCK, '');

/** As GitHub derives them from headings. */
function anchorsOf(file) {
  return [...outsideCode(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function assertNoneBroken(references, exists) {
  assert.ok(references.length > 0);
  const broken = references.filter(([file, target]) => !exists(file, target));
  assert.deepEqual(
    broken.map((reference) => reference.join(': ')),
    [],
  );
}

test('every relative link leads to a file, and to a heading in it', () => {
  const links = files
    .filter((file) => file.endsWith('.md'))
    .flatMap((file) => [...outsideCode(file).matchAll(LINK)].map(([, link]) => [file, link]));
  assertNoneBroken(links, (file, link) => {
    const [name, anchor] = link.split('#');
    const target = name ? path.join(path.dirname(file), name) : file;
    return fs.existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
  });
});

test('every path that docs and comments name exists', () => {
  const paths = files.flatMap((file) => {
    const prose = read(file).replace(READERS_FILE, '').match(PROSE[path.extname(file)]) ?? [];
    return (prose.join('\n').match(PATH) ?? []).map((named) => [file, named]);
  });
  assertNoneBroken(
    paths,
    (file, named) => fs.existsSync(named) || fs.existsSync(path.join(path.dirname(file), named)),
  );
});

test('every page that a message or the chart names exists, with its heading', () => {
  const pages = files
    .filter((file) => !file.endsWith('.md'))
    .flatMap((file) =>
      (read(file).match(/\bdocs\/[\w/-]+\.md(#[\w-]+)?/g) ?? []).map((page) => [file, page]),
    );
  assertNoneBroken(pages, (_, page) => {
    const [target, anchor] = page.split('#');
    return fs.existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
  });
});

test('the index lists every page of the manual', () => {
  const pages = files.filter((file) => /^docs\/(?!README).*\.md$/.test(file));
  assertNoneBroken(
    pages.map((page) => ['docs/README.md', path.relative('docs', page)]),
    (index, page) => read(index).includes(`](${page})`),
  );
});
