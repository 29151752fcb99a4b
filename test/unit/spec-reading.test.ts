import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { SpecFile } from '../../src/specs/spec-file.js';
import { SpecSource } from '../../src/specs/spec-source.js';
import { capturedLog } from '../support/captured-log.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';
import { triggerYaml, watchedSpecs } from '../support/watched-specs.js';

const CLEAN = triggerYaml('a', '/é') + triggerYaml('b');
const items = CLEAN.split('---\n')
  .slice(0, 2)
  .map((text) => parse(text));
const utf16 = (text) => Buffer.from(text, 'utf16le');
const bare = items.map(({ metadata, spec }) => ({ metadata, spec }));

const FORMS = {
  'a byte order mark': `\uFEFF${CLEAN}`,
  'joined files with byte order marks': `\uFEFF${triggerYaml('a', '/é')}\uFEFF${triggerYaml('b')}`,
  CRLF: CLEAN.replaceAll('\n', '\r\n'),
  'UTF-16LE': utf16(`\uFEFF${CLEAN}`),
  'UTF-16BE': utf16(`\uFEFF${CLEAN}`).swap16(),
  'UTF-16 without a mark': utf16(CLEAN),
  'directives, comments and end markers': `# top\n%YAML 1.2\n---\n${CLEAN.replace('---', '...\n%YAML 1.2\n--- # next')}`,
  'an end marker alone between documents': CLEAN.replace('---', '...'),
  'lower-case methods': CLEAN.replaceAll('GET', 'get'),
  'a List in JSON with tabs': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, '\t'),
  'a typed list': JSON.stringify({ apiVersion: 'fission.io/v1', kind: 'HTTPTriggerList', items: bare }),
  'an array': JSON.stringify(items),
  'merge keys': `- &a ${JSON.stringify(items[0])}\n- { <<: *a, ${JSON.stringify(bare[1]).slice(1)}`,
  'other kinds and groups': `${CLEAN}kind: DeploymentConfig\napiVersion: fission.io/v1\n---\nkind: Function\napiVersion: pkg.crossplane.io/v1\n---\nname: x\n`,
};

for (const [form, content] of Object.entries(FORMS)) {
  test(`reads ${form} like a clean file`, async (t) => {
    const clean = await watchedSpecs(t, { 'a.yaml': CLEAN });
    const specs = await watchedSpecs(t, { 'a.yaml': content });
    const routes = ({ triggers }) =>
      [...triggers.values()].map((each) => ({ ...each, origin: 0, generation: 0 }));
    assert.deepEqual(specs.problems(), []);
    assert.deepEqual(specs.paths(), ['/b', '/é']);
    assert.deepEqual(routes(specs), routes(clean));
    assert.equal(specs.functions.size, 0);
  });
}

const growing = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`).join('\n');
const FAULTS = [
  ['a bad field', triggerYaml('b', 'b'), 'error', 15, /spec.relativeurl must begin with/],
  ['a bad list item', triggerYaml('b').replace('[GET]', '\n  - GET\n  - FETCH'), 'error', 18, /methods\[1\]/],
  [
    'a missing field',
    triggerYaml('b').replace(/ {2}functionref.*\n/, ''),
    'error',
    14,
    /functionref is missing/,
  ],
  ['bad syntax', triggerYaml('b').replace('  methods', '\tmethods'), 'error', 16, /not valid YAML/],
  ['a repeated key', triggerYaml('b').replace('methods', 'relativeurl'), 'error', 16, /unique/],
  ['a misspelt kind', triggerYaml('b').replace('HTTPTrigger', 'HttpTriger'), 'error', 11, /HttpTriger/],
  ['a kind in full-width letters', 'kind: Ｆｕｎｃｔｉｏｎ', 'error', 10, /is unknown/],
  ['Latin-1', Buffer.from(triggerYaml('b', '/é'), 'latin1'), 'error', 15, /not UTF-8/],
  ['deep nesting', `a: ${'['.repeat(101)}${']'.repeat(101)}`, 'error', 10, /limit of 100 levels/],
  [
    'nesting past the stack',
    `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`,
    'error',
    10,
    /limit of 100 levels/,
  ],
  ['aliases that multiply', `k0: &k0 x\n${growing}`, 'error', 25, /aliases .* 100 times/],
  ['an alias within its anchor', 'a: &a [*a]', 'error', 10, /is an alias.*no complete anchor/],
  ['a secret that begins with *', 'a: *hush', 'error', 10, /^(?!.*hush).*is an alias/],
  ['a secret that begins with |', 'a: |hush', 'error', 10, /^(?!.*hush).*extra characters/],
];

for (const [fault, content, severity, line, message] of FAULTS) {
  test(`reports ${fault} with its line, and serves the rest`, async (t) => {
    const specs = await watchedSpecs(t, {
      'a.yaml': Buffer.concat([triggerYaml('a'), content].map(Buffer.from)),
    });
    const [problem, ...others] = specs.problems();
    assert.match(problem.message, message);
    assert.deepEqual([problem.severity, problem.origin], [severity, { file: specs.at('a.yaml'), line }]);
    assert.ok(problem.remedy);
    assert.deepEqual(others, []);
    assert.deepEqual(specs.paths(), ['/a']);
  });
}

test('warns of a misspelt key, but not of one that is merely unknown', async (t) => {
  const specs = await watchedSpecs(t, {
    'a.yaml': triggerYaml('a').replace('---', '  keepPrefx: true\n  novelty: 1'),
  });
  const said = specs.problems().map(({ severity, origin, remedy }) => [severity, origin.line, remedy]);
  assert.deepEqual(said, [['warning', 9, 'Write "keepPrefix".']]);
  assert.deepEqual(specs.paths(), ['/a']);
});

const told = (specs) =>
  specs.problems().map(({ severity, origin, message }) => `${severity} ${origin.line} ${message}`);

test("keys count in any letter case, as for Fission's CLI", async (t) => {
  const specs = await watchedSpecs(t, {
    'f.yaml': `APIVersion: fission.io/v1
Kind: Function
Metadata: { Name: f, NameSpace: shop }
Spec:
  CONCURRENCY: 3
  idleTimeout: 7
  invokeStrategy: { executionStrategy: { executorType: newdeploy } }
`,
    't.yaml': triggerYaml('t').replace('relativeurl', 'relativeURL').replace('functionref', 'functionRef'),
  });
  const { concurrency, idleSeconds, executorType } = specs.functions.get('shop/f');
  assert.deepEqual([concurrency, idleSeconds, executorType, specs.paths()], [3, 7, 'newdeploy', ['/t']]);
  assert.ok(
    told(specs).includes(
      'warning 6 spec.relativeURL is read as relativeurl, though kubectl would not take it',
    ),
  );
  for (const line of told(specs)) assert.match(line, /^warning .* is read as/);
});

test('of two spellings of a key, the one that sorts last counts', async (t) => {
  const spellings = ['  relativeURL: /upper\n', '  relativeurl: /lower\n'];
  for (const lines of [spellings, spellings.toReversed()]) {
    const specs = await watchedSpecs(t, {
      'a.yaml': triggerYaml('a').replace(/ +relativeurl.*\n/, lines.join('')),
    });
    assert.deepEqual(specs.paths(), ['/lower']);
    assert.match(told(specs).join(), /relativeURL is unknown and has no effect$/);
  }
});

test('a bad value under a key in another letter case is reported at its line', async (t) => {
  const specs = await watchedSpecs(t, { 'a.yaml': triggerYaml('a').replace('methods: [GET]', 'Methods: 1') });
  assert.equal(told(specs)[0], 'error 7 spec.methods must be a list');
});

test("YAML 1.1's words for true and false are flags, and elsewhere text", async (t) => {
  const words = { yes: true, y: true, on: true, no: false, n: false, off: false };
  const text = (word) => triggerYaml(word).replace('---', `  keepPrefix: ${word}\n---`);
  const specs = await watchedSpecs(t, { 'a.yaml': Object.keys(words).map(text).join('') });
  const read = [...specs.triggers.values()].map(({ name, keepPrefix }) => [name, keepPrefix]);
  assert.deepEqual([Object.fromEntries(read), specs.problems()], [words, []]);
});

test('a path that a cluster refuses is served, with a warning', async (t) => {
  const refused = [
    '/',
    '/x/../y',
    '/x/..',
    '/readyz',
    '/router-healthz',
    '/_version',
    '/auth/login',
    '/fission-function/f',
  ];
  const admitted = ['/x..y', '/..x', '/readyz/x', '/fission-function'];
  for (const field of ['relativeurl', 'prefix']) {
    const paths = [...refused, ...admitted];
    const text = paths.map((url, index) => triggerYaml(`t${index}`, url).replace('relativeurl', field));
    const specs = await watchedSpecs(t, { 'a.yaml': text.join('') });
    assert.deepEqual(specs.paths(), paths.toSorted());
    assert.deepEqual(
      told(specs).map((line) => line.replace(/ (is|has) .*, so/, ':')),
      refused.map((_, index) => `warning ${6 + 9 * index} spec.${field}: a cluster refuses this trigger`),
    );
  }
});

for (const [marker, content, command] of [
  ['kustomization.yaml', 'namespace: shop\nresources: [a.yaml]', /kubectl kustomize/],
  ['base/kustomization.yml', 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization', /kustomize/],
  ['Chart.yaml', 'apiVersion: v2\nname: shop\nversion: 1.0.0', /helm template/],
]) {
  test(`a folder with ${marker} is said to need rendering, for as long as it has it`, async (t) => {
    const specs = await watchedSpecs(t, { [marker]: content, 'a.yaml': triggerYaml('a') });
    const [{ message, remedy, origin }, ...others] = specs.problems();
    assert.match(message, /must be rendered first.*namespace/);
    assert.match(remedy, command);
    assert.deepEqual([origin.file, others, specs.paths()], [specs.at(marker), [], ['/a']]);
    fs.rmSync(specs.at(marker));
    await until(() => specs.problems().length === 0);
  });
}

for (const [form, text, line] of [
  ['a value', triggerYaml('a', '{{ .Values.url }}'), 6],
  ['a quoted name', triggerYaml('"{{ .Release.Name }}-a"', '/a'), 4],
  ['a condition', `{{- if .Values.on }}\n${triggerYaml('a').replace('---', '{{- end }}')}`, 1],
  ['an include', triggerYaml('a').replace('spec:', '  labels:\n    {{- include "l" . | nindent 4 }}\n$&'), 6],
]) {
  test(`a Helm template with ${form} is said to need rendering`, async (t) => {
    const specs = await watchedSpecs(t, { 'a.yaml': text });
    assert.deepEqual(told(specs), [`error ${line} this is a template, which must be rendered first`]);
  });
}

test('braces in an annotation hide no other error', async (t) => {
  const text = triggerYaml('a', 'a').replace('spec:', '  annotations: { note: "{{ .Name }}" }\n$&');
  assert.deepEqual(told(await watchedSpecs(t, { 'a.yaml': text })), [
    'error 7 spec.relativeurl must begin with "/"',
  ]);
});

test('names the slip when pasted text does not parse', async (t) => {
  const specs = await watchedSpecs(t, {
    'a.yaml': `\`\`\`yaml\n${triggerYaml('a')}`,
    'b.json': `// note\n${JSON.stringify(items[1], null, 2)}`,
    'c.yaml': triggerYaml('c').replace('kind: ', 'kind:\u00A0'),
  });
  assert.match(
    specs
      .problems()
      .map(({ remedy }) => remedy)
      .join(),
    /Markdown fence.*Comments begin.*non-breaking/,
  );
});

test('refuses a file over the size limit by naming it', async (t) => {
  const specs = await watchedSpecs(t, { 'a.yaml': '' }, (at) => fs.truncateSync(at('a.yaml'), 2 ** 26 + 1));
  assert.match(specs.problems()[0].message, /limit of 64 MiB/);
});

test("passes over editors' files, link loops and what .specignore names", async (t) => {
  const skipped = ['.a.yaml.swp', 'a.yaml~', '#a.yaml#', '.#a.yaml', 'a.yaml.bak', 'node_modules/a.yaml'];
  skipped.push('x/draft-1.yaml', 'x/old/a.yaml', 'top.yaml', 'gen/1/2/z.yml');
  const files = {
    ...Object.fromEntries(skipped.map((name) => [name, triggerYaml('skipped')])),
    '.specignore': '# drafts\r\ndraft-*.yaml\r\n!draft-[2-3].yaml\nold/\n/top.yaml\ngen/**/?.yml\n',
    'draft-2.yaml': triggerYaml('a'),
    'x/top.yaml': triggerYaml('b'),
  };
  const specs = await watchedSpecs(t, files, (at) => fs.symlinkSync('..', at('x/loop')));
  assert.deepEqual([specs.paths(), specs.problems()], [['/a', '/b'], []]);
});

test('a missing folder stops the start', async (t) => {
  const source = new SpecSource(path.join(scratchFolder(t), 'absent'), capturedLog().log);
  await assert.rejects(source.start(assert.fail), { name: 'UserError', message: /absent does not exist/ });
});

test('parses again only the documents whose text changed', async (t) => {
  const name = path.join(scratchFolder(t), 'a.yaml');
  const file = new SpecFile(name);
  const read = async (...texts) => {
    fs.writeFileSync(name, texts.join(''));
    return (await file.read()).definitions.map(({ object }) => object);
  };
  const before = await read(triggerYaml('a'), triggerYaml('b'), triggerYaml('c'));
  const after = await read(triggerYaml('a'), triggerYaml('b', '/new\n'), triggerYaml('c'));
  assert.deepEqual(
    after.map((object) => before.includes(object)),
    [true, false, true],
  );
});

test('the examples have no problems', async (t) => {
  const specs = await watchedSpecs(t, {}, (at) => fs.cpSync('examples', at('.'), { recursive: true }));
  assert.deepEqual(specs.problems(), []);
  assert.ok(specs.paths().includes('/hello'));
  for (const { functions } of specs.triggers.values())
    for (const { name } of functions) assert.ok(specs.functions.has(`default/${name}`), name);
});
