/** The binary runner, build commands, downloads, and functions that cannot run. */
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { after, before, test } from 'node:test';
import AdmZip from 'adm-zip';
import { send } from '../support/client.js';
import { environment, object, owner, packaged, project } from '../support/dev-project.js';
import { statusPageOf } from '../support/status-page.js';
import { until } from '../support/until.js';

const zip = new AdmZip();
zip.addFile('run.sh', Buffer.from('echo zipped'));
const hosted = { '/plain': 'echo first', '/zip': zip.toBuffer() };
const fetched = [];
const host = http.createServer(({ url }, response) => {
  fetched.push(url);
  response.writeHead(hosted[url] ? 200 : 404).end(hosted[url]);
});

const own = owner(after);
const machine = project(own, {});
const env = { XDG_CACHE_HOME: machine.at('cache'), FISSION_ENVOY_STATUS_ADDR: '0', OF_SHELL: 'set' };
const shop = project(own, {
  'cgi.sh': 'echo "$REQUEST_METHOD $REQUEST_URI $CONTENT_LENGTH $HTTP_ACCEPT ${OF_SHELL-unset}"; cat',
  'fail.sh': 'echo lost; echo why >&2; exit 3',
  'tools/main.sh': '/userfunc/deployarchive/helper.sh; helper.sh; echo "/secrets/default/db $0"',
  'tools/helper.sh': '#!/bin/sh\ncat </secrets/default/db/token',
  'built/build.sh': `#!/bin/sh -e
    apk add gcc
    echo >>${machine.at('builds')}
    echo "echo $(cat word) $1 $FLAVOUR" >$SRC_PKG/made.sh
    cp -r $SRC_PKG $DEPLOY_PKG`,
  'built/word': 'one',
  'hung/build.sh': '#!/bin/sh\nexec sleep 600',
  'hung/run.sh': 'echo mended',
  'standard/build.sh': '#!/bin/sh\necho "echo made" >made.sh',
  'standard/notes': '',
  'wrapped/build.sh': '#!/bin/sh\necho "module.exports = 7" >seven.js && build',
  'wrapped/package.json': '{ "dependencies": { "near": "file:./near" } }',
  'wrapped/near/index.js': 'module.exports = 6;',
  'wrapped/index.js': `module.exports = async () => ({ status: 200, body: [require('./seven') * require('near')] });`,
});
let dev;
const text = async (...args) => (await dev.get(...args)).text;

before(async () => {
  await once(host.listen(0, '127.0.0.1'), 'listening');
  own(() => host.close());
  const url = (path) => `http://127.0.0.1:${host.address().port}${path}`;
  const checksum = (content) => ({ type: 'sha256', sum: hash('sha256', content) });
  const builder = { command: 'build', container: { env: [{ name: 'FLAVOUR', value: 'mint' }] } };
  const container = { InvokeStrategy: { ExecutionStrategy: { ExecutorType: 'container' } } };
  shop.write('specs/all.yaml', [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { token: 'sesame ' } },
    environment('sh', 'ghcr.io/fission/binary-env', { builder }),
    environment('node', 'registry.test/base:1', { runner: 'node' }),
    environment('jvm', 'fission/jvm-env'),
    environment('stub', 'fission/node-env', { runner: 'echo' }),
    packaged('cgi', 'sh', { include: ['cgi.sh'] }),
    packaged('fail', 'sh', { include: ['fail.sh'] }),
    packaged('tools', 'sh', { include: ['tools/*'], functionName: 'main.sh', secrets: [{ name: 'db' }] }),
    packaged('built', 'sh', { include: ['built/*'], functionName: 'made.sh', buildcmd: './build.sh flag' }),
    packaged('standard', 'sh', { include: ['standard/*'], functionName: 'made.sh', buildcmd: 'build' }),
    packaged('hung', 'sh', { include: ['hung/*'], functionName: 'run.sh', buildcmd: './build.sh hung' }),
    packaged('wrapped', 'node', { include: ['wrapped/*'], buildcmd: './build.sh' }),
    packaged('piped', 'sh', { include: ['cgi.sh'], buildcmd: 'make && make install' }),
    packaged('plain', 'sh', { url: url('/plain') }),
    packaged('zip', 'sh', { url: url('/zip'), checksum: checksum(hosted['/zip']), functionName: 'run.sh' }),
    packaged('forged', 'sh', { url: url('/zip'), checksum: checksum('other') }),
    packaged('gone', 'sh', { url: url('/gone?token=secret') }),
    packaged('java', 'jvm', { include: ['cgi.sh'] }),
    packaged('stub', 'stub', { include: ['cgi.sh'] }),
    packaged('noenv', 'shh', { include: ['cgi.sh'] }),
    packaged('noarchive', 'sh', { url: 'archive://cgj' }),
    packaged('nopackage', 'sh', { literal: 'x', package: { packageref: { name: 'cgj' } } }),
    packaged('noentry', 'sh', { include: ['tools/*'], functionName: 'mian.sh' }),
    packaged('image', 'sh', { literal: 'x', ...container }),
    packaged('h2c', 'sh', { literal: 'x', annotations: { 'fission-envoy.io/protocol': 'h2c' } }),
    object(
      'HTTPTrigger',
      'closed',
      { relativeurl: '/closed', methods: ['GET'], functionref: { name: 'cgi' } },
      { annotations: { 'fission-envoy.io/auth': 'nobody' } },
    ),
    object('TimeTrigger', 'tick', { cron: '@daily', functionref: { name: 'nopackage' } }),
  ]);
  dev = await shop.dev([], env);
});

test('a script gets the request as variables and standard input, and fails by its exit code', async () => {
  const body = Buffer.of(0, 200, 255);
  const { bytes } = await dev.get('/cgi/a?b=1', { method: 'POST', headers: { accept: 'x/y' }, body });
  assert.deepEqual(bytes, Buffer.concat([Buffer.from('POST /a?b=1 3 x/y unset\n'), body]));
  assert.equal((await dev.get('/cgi', { method: 'HEAD' })).headers['content-length'], '16');
  const failed = await dev.get('/fail', { method: 'POST', body: Buffer.alloc(2 ** 20) });
  assert.deepEqual([failed.status, failed.text], [500, 'failed to wait for subprocess: exit status 3']);
  await until(() => dev.program.logs.some(({ msg }) => msg === 'why'));
});

test("scripts find /userfunc and /secrets, and their caller sees a pod's paths", async () => {
  assert.equal(await text('/tools'), 'sesame sesame /secrets/default/db /userfunc/deployarchive/main.sh\n');
});

test('a build command runs once for each content, in a copy, and its failure is the answer', async () => {
  for (const word of ['one', 'two', 'one']) {
    shop.write('built/word', word);
    assert.equal(await text('/built'), `${word} flag mint\n`);
  }
  assert.equal(fs.readFileSync(machine.at('builds'), 'utf8'), '\n\n');
  assert.deepEqual(fs.readdirSync(shop.at('built')), ['build.sh', 'word']);
  shop.write('built/build.sh', '#!/bin/sh\necho no compiler; exit 2');
  assert.match(await text('/built'), /build command ".\/build.sh flag" exited with code 2:\nno compiler/);
  shop.write('built/build.sh', '#!/bin/sh');
  assert.match(await text('/built'), /wrote nothing to \$DEPLOY_PKG/);
});

test("a build command may call the builder's standard one", async () => {
  assert.equal(await text('/wrapped'), '[42]');
});

test("the binary environment's standard build runs the source's build.sh", async () => {
  assert.equal(await text('/standard'), 'made\n');
});

test('a first build that hangs gives way to the edit that mends it', async () => {
  const caller = http.get(`http://127.0.0.1:${dev.port}/hung`).on('error', () => {});
  await until(() => dev.program.stderr.includes('build.sh hung'));
  caller.destroy();
  shop.write('hung/build.sh', '#!/bin/sh\ncp -r $SRC_PKG $DEPLOY_PKG');
  assert.equal(await text('/hung'), 'mended\n');
});

test('a function that cannot run answers 500 with the cause and the cure', async () => {
  for (const [name, report] of Object.entries({
    java: /no runner fits the image "fission\/jvm-env".*Set fission-envoy.io\/runner/,
    noenv: /Environment default\/shh is not in the spec folder. Add the Environment/,
    noarchive: /ArchiveUploadSpec cgj is not in the spec folder. Add the/,
    nopackage: /Package default\/cgj is not in the spec folder. Add the Package/,
    noentry: /no file "mian.sh". Set functionName.*helper.sh, main.sh/,
    image: /container image. Give the Function the annotation fission-envoy.io\/command/,
    h2c: /asks for h2c.*Remove fission-envoy.io\/protocol/,
    piped: /needs a shell.*Move it into a script/,
    forged: /has the SHA-256 \w+, but \w+ was expected. Correct the Package's checksum/,
    gone: /\/gone cannot be downloaded: the server answered 404. Correct/,
  })) {
    const reply = await dev.get(`/${name}`);
    assert.equal(reply.status, 500, name);
    assert.match(reply.text, report);
  }
  assert.match((await dev.get('/stub')).json.note, /Environment default\/stub asks for one/);
});

test('a closed trigger answers 503 with the cause and the cure', async () => {
  const reply = await dev.get('/closed');
  assert.equal(reply.status, 503);
  assert.match(reply.text, /nobody[^]*FISSION_ENVOY_OIDC/);
});

test('fire fails for such a function, and the status page lists what is missing', async () => {
  const fired = await shop.run(['fire', 'tick', '--routerInternalPort', dev.internalPort]);
  assert.equal(fired.code, 1);
  assert.match(fired.stdout, /Package default\/cgj is not in the spec folder/);
  const { json } = await send((await statusPageOf(dev.program)).port, '/api/problems');
  assert.deepEqual(
    json.items.map(({ subject }) => subject),
    ['Function default/noenv', 'Package default/noarchive', 'Function default/nopackage'],
  );
});

test('a download with a checksum is fetched once; one without, once by each dev that can reach it', async () => {
  const both = async () => [await text('/plain'), await text('/zip')];
  const restart = async () => {
    await dev.program.stop();
    dev = await shop.dev(['--echo'], env);
  };
  assert.deepEqual(await both(), ['first\n', 'zipped\n']);
  hosted['/plain'] = 'echo second';
  fetched.length = 0;
  await restart();
  assert.deepEqual([await both(), fetched], [['second\n', 'zipped\n'], ['/plain']]);
  host.close();
  await restart();
  assert.deepEqual(await both(), ['second\n', 'zipped\n']);
});

test('in a folder without Environments, the name of one chooses the runner', async () => {
  const { get } = await project(own, {
    'specs/all.yaml': ['binary', 'jvm'].map((name) => packaged(name, name, { literal: 'echo ran' })),
  }).dev();
  assert.equal((await get('/binary')).text, 'ran\n');
  assert.match((await get('/jvm')).text, /Environment default\/jvm is not in the spec folder/);
});

test('TypeScript is compiled again after an edit to a tsconfig that it extends', async () => {
  const base = (jsxFactory) => JSON.stringify({ compilerOptions: { jsxFactory } });
  const { write, dev } = project(own, {
    'base.json': base('one'),
    'fn/tsconfig.json': '{ "extends": "../base" }',
    'fn/index.tsx': `export const one = () => 'one', two = () => 'two';
      export default async () => ({ status: 200, body: <b /> });`,
    'specs/all.yaml': [environment('node', 'node-env'), packaged('fn', 'node', { include: ['fn/*'] })],
  });
  const { get } = await dev();
  assert.equal((await get('/fn')).text, 'one');
  write('base.json', base('two'));
  assert.equal((await get('/fn')).text, 'two');
});

test('with --echo, a function that has no code or runner here echoes', async () => {
  for (const name of ['java', 'nopackage', 'h2c'])
    assert.match((await dev.get(`/${name}`)).json.note, /answers with an echo, because/);
});
