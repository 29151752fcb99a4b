/** The commands of Functions and Environments, and `--inspect`. */
import assert from 'node:assert/strict';
import { on, once } from 'node:events';
import { SourceMap } from 'node:module';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { WebSocket } from 'ws';
import { send } from '../support/client.js';
import { environment, object, owner, packaged, project } from '../support/dev-project.js';
import { alias, trigger, version } from '../support/manifests.js';
import { freePort } from '../support/program.js';
import { until } from '../support/until.js';

/** Its functions are text files. It is slow to load one, and would answer 503 meanwhile. */
const TEXT_SERVER = `
  let loaded;
  require('http').createServer(async (request, response) => {
    if (!request.url.endsWith('/specialize')) return response.writeHead(loaded ? 200 : 503).end(loaded);
    const { filepath, functionName } = await require('stream/consumers').json(request);
    const text = require('fs').readFileSync(request.url === '/specialize' ? process.env.FISSION_ENVOY_CODE : filepath, 'utf8');
    if (text === 'bad') return response.writeHead(500).end(filepath + ':1: no good');
    setTimeout(() => response.writeHead(202).end(void (loaded = [request.url, functionName, text].join(' '))), 100);
  }).listen(process.env.PORT, process.env.HOST);`;

test("an Environment's command is specialized by its version, and a Function's command wins", async (t) => {
  const command = 'node server.cjs';
  const own = packaged('own', 'text', { include: ['a.txt'] });
  own[2].metadata.annotations = { 'fission-envoy.io/command': 'node own.cjs' };
  const { write, at, dev } = project(owner(t.after.bind(t)), {
    'server.cjs': TEXT_SERVER,
    'own.cjs': `require('http').createServer((_, response) => response.end('own')).listen(process.env.PORT, process.env.HOST);`,
    'a.txt': 'first',
    'specs/all.yaml': [
      environment('text', 'fission/node-env', { command }),
      environment('old', 'text-env', { command, version: 1 }),
      packaged('two', 'text', { include: ['a.txt'], functionName: 'Entry' }),
      packaged('one', 'old', { include: ['a.txt'], functionName: 'Entry' }),
      own,
    ],
  });
  // With no folder named, ./specs is read, and commands run in the current folder.
  const { get } = await dev();
  assert.equal((await get('/two')).text, '/v2/specialize Entry first');
  assert.equal((await get('/one')).text, '/specialize  first');
  assert.equal((await get('/own')).text, 'own');

  write('a.txt', 'bad');
  const refused = await get('/two');
  assert.equal(refused.status, 500);
  assert.ok(
    refused.text.includes(`answered /v2/specialize with 500: ${at('a.txt')}:1: no good`),
    refused.text,
  );
  write('a.txt', 'second');
  assert.equal((await get('/two')).text, '/v2/specialize Entry second');
  write('server.cjs', TEXT_SERVER.replace("join(' ')", "join('+')"));
  assert.equal((await get('/two')).text, '/v2/specialize+Entry+second');
});

test('with no folder named, spec files outside ./specs are served too', async (t) => {
  const { dev } = project(owner(t.after.bind(t)), {
    'specs/readme.txt': '',
    'deploy/echo.yaml': [
      object('Function', 'echo', {}),
      object('HTTPTrigger', 'echo', {
        relativeurl: '/echo',
        methods: ['GET'],
        functionref: { name: 'echo' },
      }),
    ],
  });
  assert.match((await (await dev(['--echo'])).get('/echo')).json.note, /it names no Package/);
});

/** Where a debugger puts a breakpoint for a line of the user's file: in the script of that URL, or by a source map. */
function locationOf(scripts, url, line) {
  for (const { url: own, sourceMapURL } of scripts) {
    if (own === url) return { url: own, lineNumber: line };
    if (!sourceMapURL?.startsWith('data:')) continue;
    const map = new SourceMap(JSON.parse(atob(sourceMapURL.split(',')[1])));
    for (let columnNumber = 0; columnNumber < 1000; columnNumber++) {
      for (const lineNumber of [0, 1, 2]) {
        const { originalSource, originalLine } = map.findEntry(lineNumber, columnNumber);
        if (originalSource === url && originalLine === line) return { url: own, lineNumber, columnNumber };
      }
    }
  }
  assert.fail(`no script leads to ${url}`);
}

for (const file of ['f.js', 'f.ts'])
  test(`--inspect stops at a breakpoint in ${file}, past the timeout, in one process`, async (t) => {
    const code = (word) =>
      `module.exports = async () => {\n  return { status: 200, body: '${word} ' + process.pid };\n};`;
    const { at, write, run, dev } = project(owner(t.after.bind(t)), {
      [file]: code('old'),
      'specs/all.yaml': [
        environment('node', 'node-env'),
        packaged('f', 'node', { include: [file], functionTimeout: 1, onceOnly: true }),
      ],
    });
    const port = await freePort();
    const ports = [
      '--inspect-port',
      port,
      '--routerPort',
      await freePort(),
      '--routerInternalPort',
      await freePort(),
    ];
    const unknown = await run(['dev', '--inspect', 'g', ...ports]);
    assert.equal(unknown.code, 1);
    assert.match(unknown.stderr, /no Function "g". Name one of: f\./);

    const { get, program } = await dev(['--specs', 'specs', '--inspect', 'f', '--inspect-port', port]);
    await until(() => program.stderr.includes('Started a pod'));
    const socket = new WebSocket((await send(port, '/json')).json[0].webSocketDebuggerUrl);
    const messages = on(socket, 'message');
    const scripts = [];
    const next = async (wanted) => {
      for (;;) {
        const message = JSON.parse((await messages.next()).value[0]);
        if (message.method === 'Debugger.scriptParsed') scripts.push(message.params);
        if (wanted(message)) return;
      }
    };
    await once(socket, 'open');
    const call = (id, method, params = {}) => {
      socket.send(JSON.stringify({ id, method, params }));
      return next((message) => message.id === id);
    };
    await call(1, 'Debugger.enable');
    await call(2, 'Debugger.setBreakpointByUrl', locationOf(scripts, pathToFileURL(at(file)).href, 1));
    const replies = [get('/f'), get('/f')];
    await next(({ method }) => method === 'Debugger.paused');
    const pausedAt = Date.now();
    await until(() => Date.now() - pausedAt > 1500);
    socket.close();
    const [first, second] = await Promise.all(replies);
    assert.match(first.text, /^old \d+$/);
    assert.equal(second.text, first.text);

    write(file, code('new'));
    assert.match((await get('/f')).text, /^new /);
    assert.equal((await send(port, '/json')).status, 200);
  });

test('--inspect takes the calls of a version that the function stands in for, and leaves a real one alone', async (t) => {
  const literal = `module.exports = async () =>
    ({ status: 200, body: { pid: process.pid, port: process.env.FISSION_ENVOY_INSPECT_PORT } });`;
  const { write, dev } = project(owner(t.after.bind(t)), {
    'specs/all.yaml': [
      environment('node', 'node-env'),
      packaged('f', 'node', { literal }),
      alias('prod', 'f', { version: 'f-v1' }),
      trigger('live', { functionref: { name: 'f', alias: 'prod' } }),
    ],
  });
  const port = await freePort();
  const { get } = await dev(['--inspect', 'f', '--inspect-port', port]);
  const debugged = (await get('/f')).json;
  assert.equal(debugged.port, String(port));
  assert.deepEqual((await get('/live')).json, debugged);

  const snapshot = { environment: { name: 'node' }, package: { packageref: { name: 'f' } } };
  write('specs/version.yaml', [version('f', 1, snapshot)]);
  const apart = await until(async () => {
    const { json } = await get('/live');
    return json.pid && json.pid !== debugged.pid && json;
  });
  assert.equal(apart.port, undefined);
});

test("a Function's command is restarted for an edit to its code or to --env-file, and not for what it writes", async (t) => {
  const annotations = { 'fission-envoy.io/command': 'node server.cjs visits.log' };
  const { write, dev } = project(owner(t.after.bind(t)), {
    'server.cjs': `const word = require('./lib/word.cjs');
      require('http').createServer((_, response) => {
        require('fs').appendFileSync(process.argv[2], 'visit');
        response.end([word, process.env.MOOD, process.pid].join(' '));
      }).listen(process.env.PORT, process.env.HOST);`,
    'lib/word.cjs': `module.exports = 'one';`,
    'local.env': 'MOOD=calm',
    'specs/all.yaml': [object('Function', 'own', {}, { annotations }), trigger('own')],
  });
  const { get } = await dev(['--env-file', 'local.env']);
  const first = (await get('/own')).text;
  assert.match(first, /^one calm /);
  assert.equal((await get('/own')).text, first);
  write('lib/word.cjs', `module.exports = 'two';`);
  assert.match((await get('/own')).text, /^two calm /);
  write('local.env', 'MOOD="a#b" # a comment');
  assert.match((await get('/own')).text, /^two a#b /);
  write('local.env', 'MOOD glad');
  assert.match((await get('/own')).text, /local.env cannot be used: line 1 is not NAME=value/);
});
