/** The Node runner, behind the real Envoy. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import AdmZip from 'adm-zip';
import { WebSocket } from 'ws';
import { environment, object, owner, packaged, project } from '../support/dev-project.js';
import { isRunning } from '../support/scratch.js';
import { until } from '../support/until.js';

const answering = (expression) =>
  `module.exports = async ({ request }) => ({ status: 200, body: ${expression} });\n`;
const zip = new AdmZip();
zip.addFile('lib/inner.js', Buffer.from(answering("'zipped'")));

const SINGLE = {
  parse: answering(
    '{ body: Buffer.isBuffer(request.body) ? [...request.body] : request.body, query: request.query }',
  ),
  callback: `module.exports = (context, done) => done(201, 'made', { 'x-one': ['a', 'b'] });`,
  stream: `import { Readable } from 'node:stream';
    export default async () => ({ status: 200, body: Readable.from(['a', 'b']) });`,
  socket: `module.exports = (socket, clients) => socket.on('message', (text) => socket.send(text + ' ' + clients.size));`,
  fail: `module.exports = async ({ request }) => {
    if (request.path === '/exit') process.exit(3);
    if (request.path === '/throw') throw new Error('on purpose');
    return { status: 200, body: 'well' };
  };`,
  edited: answering("'0'"),
  broken: answering("'fine'"),
  held: `module.exports = async ({ request }) => {
    console.log('holding', process.pid);
    while (!require('fs').existsSync(request.query.until)) await new Promise((go) => setTimeout(go, 10));
    return { status: 200, body: 'old' };
  };`,
};
const DATA = `import { readFileSync } from 'node:fs';
  import { readdir } from 'node:fs/promises';
  export default async () => ({ status: 200, body: {
    token: readFileSync('/secrets/default/db/token', 'utf8'),
    keys: await readdir('/configs/default/site'),
    variables: ['PLAIN', 'TOKEN', 'SITE_color', 'LOCAL', 'OWN', 'DB_token', 'FISSION_ROUTER_URL'].map((name) => process.env[name]),
  } });`;
const data = (token) => [
  { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, data: { token: btoa(token) } },
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'site' }, data: { color: 'red', empty: '' } },
];
const container = {
  envFrom: [{ prefix: 'SITE_', configMapRef: { name: 'site' } }],
  env: [
    { name: 'OWN', value: 'of the environment' },
    { name: 'PLAIN', value: 'yes' },
    { name: 'LOCAL', value: 'of the cluster' },
    { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'db', key: 'token' } } },
  ],
};

const own = owner(after);
const shop = project(own, {
  ...Object.fromEntries(Object.entries(SINGLE).map(([name, code]) => [`${name}.js`, code])),
  // It is in no archive, so it must not make the CommonJS files into ES modules.
  'package.json': '{ "type": "module", "workspaces": ["shared/*"] }',
  'tsconfig.base.json': '{ "compilerOptions": { "paths": { "~/*": ["./*"] } } }',
  'one.ts':
    'enum Word { one = "one" }\nexport default async (): Promise<object> => ({ status: 200, body: Word.one });',
  'typed/package.json': '{ "type": "module", "dependencies": { "@shop/typed": "workspace:*" } }',
  'typed/tsconfig.json':
    '// A comment\n{ "extends": "../tsconfig.base.json", "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
  'typed/main.ts': `import { a } from './lib/a';
    import { b } from '@/b.js';
    import { c } from '@shop/typed';
    export const run = async ({ request }: any) => ({ status: 200, body: a(request.path) + b + c });`,
  'typed/lib/a.ts': `interface Unused {\n  field: string;\n}\n\nexport function a(path: string): string {\n  if (path === '/throw') throw new Error('typed');\n  return 'a';\n}`,
  'typed/lib/b.ts': `export const b: string = await Promise.resolve('b');`,
  'shared/typed/package.json': '{ "name": "@shop/typed", "type": "module", "main": "index.ts" }',
  'shared/typed/index.ts': `export const c: string = 'c';`,
  'mono/package.json': '{ "dependencies": { "@shop/util": "*", "near": "file:../near" } }',
  'mono/index.js': answering("require('@shop/util') + require('near')"),
  'shared/util/package.json': '{ "name": "@shop/util", "dependencies": { "@shop/core": "^1.0.0" } }',
  'shared/util/index.js': `module.exports = 'util ' + require('@shop/core');`,
  'shared/core/package.json': '{ "name": "@shop/core", "version": "1.0.0" }',
  'shared/core/index.js': `module.exports = 'core';`,
  'near/index.js': `module.exports = ' near';`,
  'data.js': DATA,
  'local.env': '# comment\r\n  \r\nLOCAL="from the file"\r\n',
  'code.zip': zip.toBuffer(),
  'app/routes.js': `exports.list = async () => ({ status: 200, body: require('./shared/word') + require('tiny') });`,
  'app/package.json': JSON.stringify({
    dependencies: { tiny: 'file:tiny.tgz' },
    scripts: { prepare: 'exit 1' },
  }),
  'lib/shared/word.js': `module.exports = 'one';`,
  'package/package.json': '{ "name": "tiny", "version": "1.0.0" }',
  'package/index.js': `module.exports = ' and tiny';`,
  'specs/data.yaml': data('sesame'),
  'specs/all.yaml': [
    environment('node', 'ghcr.io/fission/node-env-22:1.0', { runtime: { container } }),
    ...Object.keys(SINGLE).map((name) => packaged(name, 'node', { include: [`${name}.js`] })),
    packaged('app', 'node', { include: ['app/*', 'lib/shared'], functionName: 'routes.list' }),
    packaged('zip', 'node', { include: ['code.zip'], functionName: 'lib/inner' }),
    packaged('literal', 'node', { literal: answering("'literal'") }),
    packaged('data', 'node', {
      include: ['data.js'],
      env: [{ name: 'OWN', value: 'of the function' }],
      envFrom: [{ prefix: 'DB_', secretRef: { name: 'db' } }],
      secrets: [{ name: 'db' }],
      configmaps: [{ name: 'site' }],
    }),
    packaged('one', 'node', { include: ['one.ts'] }),
    packaged('typed', 'node', { include: ['typed/*'], functionName: 'main.run' }),
    packaged('mono', 'node', { include: ['mono/*'] }),
    packaged('later', 'node', { include: ['later.js'] }),
    packaged('tick', 'node', {
      literal: answering("[request.method, request.url, request.get('x-fission-timer-name')].join(' ')"),
      trigger: false,
    }),
    object('TimeTrigger', 'hourly', { cron: '@hourly', subpath: '/run', functionref: { name: 'tick' } }),
  ],
});
const machine = project(own, { 'tmp/.keep': '' });
const SECRET = { FISSION_INTERNAL_AUTH_SECRET: 'shared' };
let dev;
const text = async (...args) => (await dev.get(...args)).text;

before(async () => {
  execFileSync('tar', ['-czf', 'app/tiny.tgz', 'package'], { cwd: shop.folder });
  const env = { ...SECRET, XDG_CACHE_HOME: machine.at('cache'), TMPDIR: machine.at('tmp') };
  dev = await shop.dev(['--env-file', 'local.env'], env);
});

test('a request has its body parsed by its type, up to the limit', async () => {
  const post = (type, body) =>
    dev.get('/parse?a=1', { method: 'POST', headers: { 'content-type': type }, body });
  assert.deepEqual((await post('application/json', '{"n":1}')).json, { body: { n: 1 }, query: { a: '1' } });
  assert.deepEqual((await post('application/x-www-form-urlencoded', 'n=1')).json.body, { n: '1' });
  assert.deepEqual((await post('application/octet-stream', Buffer.of(0, 255))).json.body, [0, 255]);
  assert.equal((await post('text/csv', 'GET / HTTP/1.1\r\n\r\n')).json.body, 'GET / HTTP/1.1\r\n\r\n');
  assert.equal((await post('text/plain', 'x'.repeat(2 ** 20))).json.body.length, 2 ** 20);
  assert.equal((await post('text/plain', 'x'.repeat(2 ** 20 + 1))).status, 413);
  assert.equal((await post('application/json', '{')).status, 400);
});

test('a handler may call back, return a stream, or take a WebSocket', async () => {
  const { status, headers, text: body } = await dev.get('/callback');
  assert.deepEqual([status, headers['x-one'], body], [201, 'a, b', 'made']);
  assert.equal(await text('/stream'), 'ab');
  const socket = new WebSocket(`ws://127.0.0.1:${dev.port}/socket`);
  await once(socket, 'open');
  socket.send('hi');
  assert.equal(String(await once(socket, 'message').then(([message]) => message)), 'hi 1');
  socket.close();
});

test("a handler's error is logged with its place, and a crash costs one request", async () => {
  const { status, text: body } = await dev.get('/fail/throw');
  assert.deepEqual([status, body], [500, 'Internal server error']);
  await until(() => dev.program.stderr.includes(`${shop.at('fail.js')}:3`));
  assert.equal((await dev.get('/fail/exit')).json.reason, 'function_error');
  await until(() => dev.program.stderr.includes('exited with code 3'));
  assert.equal(await text('/fail'), 'well');
});

test('code comes from a literal or a zip file', async () => {
  assert.deepEqual([await text('/literal'), await text('/zip')], ['literal', 'zipped']);
});

test('globs are laid out as in the archive, and dependencies are installed once, outside the project', async () => {
  const files = fs.readdirSync(shop.folder, { recursive: true });
  const replies = await Promise.all([text('/app'), text('/app')]);
  assert.deepEqual(replies, ['one and tiny', 'one and tiny']);
  shop.write('lib/shared/word.js', `module.exports = 'two';`);
  assert.equal(await text('/app'), 'two and tiny');
  assert.equal(dev.program.logs.filter(({ msg }) => msg.startsWith('Installing')).length, 1);
  assert.deepEqual(fs.readdirSync(shop.folder, { recursive: true }), files);

  shop.write('app/package.json', '{');
  assert.match(await text('/app'), new RegExp(`${shop.at('app/package.json')} cannot be read`));
});

test('packages of the workspace and of other folders are used as they are saved, and npm is not asked', async () => {
  const installs = () => dev.program.logs.filter(({ msg }) => msg.startsWith('Installing')).length;
  const before = installs();
  assert.equal(await text('/mono'), 'util core near');
  shop.write('shared/core/index.js', `module.exports = 'CORE';`);
  assert.equal(await text('/mono'), 'util CORE near');
  shop.write('mono/package.json', '{ "dependencies": { "near": "file:../far" } }');
  assert.match(await text('/mono'), /package.json depends on near at ..\/far, and nothing is there/);
  assert.equal(installs(), before);
});

test("TypeScript runs as it is, and its errors name the user's file and line", async () => {
  assert.deepEqual([await text('/one'), await text('/typed')], ['one', 'abc']);
  assert.equal((await dev.get('/typed/throw')).status, 500);
  await until(() => dev.program.stderr.includes(`${shop.at('typed/lib/a.ts')}:6:`));
  shop.write('one.ts', '\n\nconst broken: = 1;');
  assert.match(await text('/one'), new RegExp(`${shop.at('one.ts')}:3:\\d+`));
});

test('the very next request after a save runs the new code', async () => {
  for (const round of '0123') {
    shop.write('edited.js', answering(`'${round}'`));
    assert.equal(await text('/edited'), round);
  }
});

test('a running request finishes on the old code, whose process then goes', async () => {
  const running = text(`/held?until=${machine.at('go')}`);
  const [, pid] = await until(() => /holding (\d+)/.exec(dev.program.stderr));
  shop.write('held.js', answering("'new'"));
  assert.equal(await text('/held'), 'new');
  machine.write('go', '');
  assert.equal(await running, 'old');
  await until(async () => (await text('/held')) === 'new' && !isRunning(pid), { pauseMs: 100 });
});

test('a load error reaches the caller and the log with file and line, until it is mended', async () => {
  const faults = {
    'module.exports = 1;\nfoo(;': /broken\.js:2[^]*SyntaxError/,
    'export default () => 1;\n\nfoo(;': /broken\.js:3[^]*SyntaxError/,
    '\n\n\nthrow new Error("early");': /broken\.js:4[^]*early/,
    'export default () => 1;\nimport "absent";': /broken\.js:2[^]*Cannot find package 'absent'/,
    'exports.other = () => 1;': /broken\.js has no function as its default export. It exports: other/,
  };
  for (const [code, report] of Object.entries(faults)) {
    shop.write('broken.js', code);
    const reply = await dev.get('/broken');
    assert.equal(reply.status, 500);
    assert.match(reply.text, report);
    assert.ok(reply.text.includes(shop.at('broken.js')), reply.text);
  }
  assert.ok(dev.program.stderr.includes(`${shop.at('broken.js')}:3`));
  assert.equal((await dev.get('/broken', { method: 'HEAD' })).status, 500);
  shop.write('broken.js', answering("'mended'"));
  assert.equal(await text('/broken'), 'mended');
});

test('Secrets, ConfigMaps and variables reach the function, and follow edits', async () => {
  assert.deepEqual((await dev.get('/data')).json, {
    token: 'sesame',
    keys: ['color', 'empty'],
    variables: [
      'yes',
      'sesame',
      'red',
      'from the file',
      'of the function',
      'sesame',
      `http://127.0.0.1:${dev.port}`,
    ],
  });
  shop.write('local.env', 'LOCAL=edited');
  assert.equal((await dev.get('/data')).json.variables[3], 'edited');
  shop.write('specs/data.yaml', data('rotated'));
  await until(async () => (await dev.get('/data')).json.token === 'rotated');
});

test('a function whose code is not at hand answers 500 and says why, until the code is there', async () => {
  const why = `no file in ${shop.folder} matches later.js`;
  assert.match(dev.program.stdout, new RegExp(`later +${why}`));
  const reply = await dev.get('/later');
  assert.deepEqual(
    [reply.status, reply.text],
    [
      500,
      `Function default/later cannot start: ${why}. Make the files, or correct include in ArchiveUploadSpec later.\n`,
    ],
  );
  shop.write('later.js', answering("'here'"));
  assert.equal(await text('/later'), 'here');
});

test('a function without a trigger is listed, and its TimeTrigger can be fired', async () => {
  assert.ok(
    dev.program.stdout.includes(`tick  http://127.0.0.1:${dev.internalPort}/fission-function/tick\n`),
  );
  const fire = (name, env) => shop.run(['fire', name, '--routerInternalPort', dev.internalPort], env);
  const [fired, unsigned, unknown] = [
    await fire('hourly', SECRET),
    await fire('hourly'),
    await fire('daily'),
  ];
  assert.deepEqual([fired.code, fired.stdout], [0, 'POST /run hourly']);
  assert.deepEqual([unsigned.code, unknown.code], [1, 1]);
  assert.match(unsigned.stderr, /: 401/);
  assert.match(unknown.stderr, /no TimeTrigger or MessageQueueTrigger "daily". Name one of: hourly/);
});

test('no copy of code or secrets outlives dev', async () => {
  const copies = () => fs.readdirSync(machine.at('tmp')).filter((name) => name.includes('-pod-'));
  await dev.get('/data');
  assert.notDeepEqual(copies(), []);
  assert.equal(await dev.program.stop(), 0);
  assert.deepEqual(copies(), []);
});
