/** How commands find a project's spec folder, and what `check` says of the objects beside the routes. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { readEnvFile } from '../../src/dev/project/env-file.js';
import { RecentOutput } from '../../src/dev/recent-output.js';
import { archiveFiles } from '../../src/specs/archive-files.js';
import { environment, object, owner, packaged, project } from '../support/dev-project.js';

const projectOf = (t, files) => project(owner(t.after.bind(t)), files);
const SOUND = [environment('node', 'node-env'), packaged('f', 'node', { include: ['f.js'] })];

test('the folder is an argument, --specs, or ./specs unless a cluster is named', async (t) => {
  const { run } = projectOf(t, { 'f.js': '', 'specs/all.yaml': SOUND });
  for (const args of [[], ['specs'], ['--specs', 'specs'], ['.']])
    assert.equal(
      (await run(['check', ...args])).stdout,
      'Read 1 trigger and 1 function: 0 errors, 0 warnings.\n',
    );
  assert.match((await run(['explain', 'GET', '/f', 'specs'])).stdout, /default\/f takes the request/);
  assert.match((await run(['routes'], { KUBECONFIG: 'absent' })).stderr, /Cannot use the kubeconfig absent/);
  assert.match((await run(['serve', 'specs', '--specs', 'other'])).stderr, /specs or --specs, not both/);
});

test('check reports what is named and missing, mistyped annotations, and faults that no route depends on', async (t) => {
  const functionref = { type: 'name', name: 'gone' };
  const annotations = {
    'fission-envoy.io/comand': 'x',
    'fision-envoy.io/command': 'x',
    'fission.io/other': 'x',
  };
  const { run, folder } = projectOf(t, {
    'specs/all.yaml': [
      SOUND,
      object(
        'Function',
        'g',
        { environment: { name: 'e' }, package: { packageref: { name: 'p' } } },
        { annotations },
      ),
      object('Package', 'q', { source: { url: 'archive://a' } }),
      object('Recorder', 'r', { name: 'r', triggers: ['f', 'gone'] }),
      object(
        'TimeTrigger',
        't',
        { cron: '@daily', functionref },
        { annotations: { 'fission-envoy.io/command': 'x' } },
      ),
      object('MessageQueueTrigger', 'm', { functionref, topic: 't' }),
      object('KubernetesWatchTrigger', 'k', { functionref }),
      object('CanaryConfig', 'c', { trigger: 'f', oldfunction: 'f', newfunction: 'gone' }),
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { key: 'hunter2!' } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data: { '../up': 'x' } },
      { apiVersion: 'v1', kind: 'Configmap', metadata: { name: 'd' } },
      { apiVersion: 'v1', kind: 'Service', metadata: { name: 'd' } },
    ],
  });
  const { code, stdout } = await run(['check', '--json']);
  const { problems } = JSON.parse(stdout);
  const unknown = (name) => `metadata.annotations.${name} is unknown and has no effect`;
  assert.deepEqual(
    problems.map(
      ({ subject, message }) => `${subject ?? 'file'}: ${message.replace(' is not in the spec folder', '?')}`,
    ),
    [
      `ArchiveUploadSpec f: no file in ${folder} matches f.js`,
      'Function default/g: Environment default/e?',
      'Function default/g: Package default/p?',
      `Function default/g: ${unknown('fission-envoy.io/comand')}`,
      `Function default/g: ${unknown('fision-envoy.io/command')}`,
      'Package default/q: ArchiveUploadSpec a?',
      'Recorder default/r: HTTPTrigger default/gone?',
      'TimeTrigger default/t: Function default/gone?',
      `TimeTrigger default/t: ${unknown('fission-envoy.io/command')}`,
      'MessageQueueTrigger default/m: Function default/gone?',
      'KubernetesWatchTrigger default/k: Function default/gone?',
      'CanaryConfig default/c: Function default/gone?',
      'Secret default/s: data.key must be base64',
      'ConfigMap default/c: data.../up must be a mapping whose keys are letters, digits, "-", "_" and "."',
      'file: the kind "Configmap" is unknown',
    ],
  );
  assert.equal(problems[3].remedy, 'Write "fission-envoy.io/command".');
  assert.equal(problems[8].remedy, 'Move it to the Function or Environment.');
  const errors = problems.filter(({ severity }) => severity === 'error').map(({ subject }) => subject);
  assert.deepEqual(errors, [
    'ArchiveUploadSpec f',
    'Function default/g',
    'Function default/g',
    'Package default/q',
    undefined,
  ]);
  assert.equal(code, 1);
});

test('check finds the folder that dev would serve', async (t) => {
  const { run } = projectOf(t, { 'f.js': '', 'deploy/specs/all.yaml': SOUND, 'deploy/f.js': '' });
  assert.equal((await run(['check'])).stdout, 'Read 1 trigger and 1 function: 0 errors, 0 warnings.\n');
});

/** Each problem of these objects as one line, and the exit codes without and with `--strict`. */
async function checked(t, objects) {
  const { run, folder } = projectOf(t, { 'f.js': '', 'specs/all.yaml': objects });
  const [plain, strict] = await Promise.all([run(['check', '--json']), run(['check', '--strict'])]);
  const lines = JSON.parse(plain.stdout).problems.map(
    ({ severity, message }) => `${severity}: ${message.replace(folder, '.')}`,
  );
  return { lines, codes: [plain.code, strict.code] };
}

test('check fails on a mistyped name, runner or kind, and on a bad schedule', async (t) => {
  const { lines, codes } = await checked(t, [
    SOUND,
    environment('odd', 'node-env', { runner: 'nod' }),
    object('Function', 'g', { environment: { name: 'nodde' }, package: { packageref: { name: 'ff' } } }),
    object('TimeTrigger', 't', { cron: '0 99 * * *', functionref: { name: 'f' } }),
    object('HttpTrigger', 'h', {}),
  ]);
  assert.deepEqual(lines, [
    'error: fission-envoy.io/runner is "nod", and there is no such runner',
    'error: Environment default/nodde is not in the spec folder',
    'error: Package default/ff is not in the spec folder',
    'error: spec.cron is not a schedule: the hour "99" is not from 0 to 23',
    'error: the kind "HttpTrigger" is unknown',
  ]);
  assert.deepEqual(codes, [1, 1]);
});

test('what may be kept elsewhere, and one glob that matches nothing, fail only a strict check', async (t) => {
  const keyRef = (key, optional) => ({
    name: 'V',
    valueFrom: { configMapKeyRef: { name: 'site', key, optional } },
  });
  const { lines, codes } = await checked(t, [
    packaged('f', 'shared', {
      include: ['f.js', 'node_modules/'],
      secrets: [{ name: 'db' }],
      env: [keyRef('color'), keyRef('size'), keyRef('shape', true)],
    }),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'site' }, data: { color: 'red' } },
  ]);
  assert.deepEqual(lines, [
    'warning: no file in . matches node_modules/',
    'warning: Environment default/shared is not in the spec folder',
    'warning: Secret default/db is not in the spec folder',
    'warning: the key size of ConfigMap default/site is not in the spec folder',
  ]);
  assert.deepEqual(codes, [0, 1]);
  assert.deepEqual(await checked(t, SOUND), { lines: [], codes: [0, 0] });
});

test('an --env-file is read as people write it, or refused with the lines that would be misread', (t) => {
  const { at } = projectOf(t, {
    'good.env': '\uFEFF# a#b\r\n \r\nexport A=1 # c\r\nB="x#y"\nC=\'two\nlines\' # d\nD=\nE = spaced\nF= # e',
    'bad.env': 'PASSWORD=pa#ss\nRATE 12\nCOLOR=#fff\nA="x"',
  });
  assert.deepEqual(readEnvFile(at('good.env')), {
    A: '1',
    B: 'x#y',
    C: 'two\nlines',
    D: '',
    E: 'spaced',
    F: '',
  });
  assert.throws(
    () => readEnvFile(at('bad.env')),
    /line 1 has a # in its value[^;]*; line 2 is not NAME=value; line 3 has a #[^;]*$/,
  );
});

test("globs follow Go's rules, from the spec folder's parent or rootdir", (t) => {
  const names = [
    'a.js',
    'b.js',
    '.hidden',
    'x/c.js',
    'x/y/d.js',
    '{a}+.js',
    'deploy/fission-deployment-config.yaml',
  ];
  const { folder, at } = projectOf(t, Object.fromEntries(names.map((name) => [name, ''])));
  const matches = (glob, rootDir?) =>
    archiveFiles({ include: [glob], rootDir, origin: { file: at('deploy/in/f.yaml') } }, folder)
      .map((file) => path.relative(folder, file))
      .join(' ');
  assert.deepEqual(
    ['.*', '**/*.js', '[^a].js', './?.js', '{a}+.*', 'x/', '[z-a]'].map((glob) => matches(glob)),
    ['.hidden', 'x/c.js', 'b.js', 'a.js b.js', '{a}+.js', 'x', ''],
  );
  assert.equal(matches('*.js', 'x/y'), 'x/y/d.js');
});

test("a function's kept output is its newest, and is bounded in bytes", () => {
  const output = new RecentOutput();
  for (let line = 0; line < 100; line++) output.add('default/f', 'stdout', `${line} ${'é'.repeat(100_000)}`);
  const lines = output.of('default/f');
  assert.ok(Buffer.byteLength(lines.map(({ text }) => text).join('')) <= 64 * 1024);
  assert.match(lines.at(-1).text, /^99 é+.?…$/);
  assert.deepEqual(output.of('default/g'), []);
});
