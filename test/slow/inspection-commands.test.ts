import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import YAML from 'yaml';
import { deriveKey } from '../../src/fission/signing.js';
import { times } from '../support/client.js';
import { jwtEnv } from '../support/credentials.js';
import { fn, trigger } from '../support/manifests.js';
import { runCli, startCli } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';

const SECRETS = {
  JWT_SIGNING_KEY: 'jwt-key-that-must-stay-hidden-0123456789',
  AUTH_PASSWORD: 'password-that-must-stay-hidden',
  FISSION_INTERNAL_AUTH_SECRET: 'internal-secret-that-must-stay-hidden',
  FISSION_INTERNAL_AUTH_SECRET_OLD: 'older-secret-that-must-stay-hidden-00',
};

const to = (name, spec = {}) => trigger(name, { functionref: { type: 'name', name: 'f' }, ...spec });

/** Object number `n`, from 0, is on line `2n + 1`. */
function specs(t, objects) {
  const folder = scratchFolder(t);
  const file = path.join(folder, 'a.yaml');
  fs.writeFileSync(file, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
  const run = (args, env = {}) => runCli([...args, '--specs', folder], env);
  return {
    folder,
    file,
    run,
    json: async (args, env = {}) => JSON.parse((await run([...args, '--json'], env)).stdout),
  };
}

test('check gives file, line and remedy for each error, and exits with 1', async (t) => {
  const { file, run, json } = specs(t, [
    fn('f'),
    trigger('orphan'),
    to('odd', { methods: ['FETCH'] }),
    to('fine'),
  ]);
  const { code, stdout } = await run(['check']);
  assert.equal(code, 1);
  assert.deepEqual(stdout.split('\n').slice(0, 2), [
    `${file}:3: error: HTTPTrigger default/orphan: FunctionNotFound: function default/orphan does not exist`,
    "  Create the function in the trigger's namespace, or correct spec.functionref.",
  ]);
  const { errors, problems } = await json(['check']);
  assert.equal(errors, 2);
  assert.deepEqual(problems[1].origin, { file, line: 5 });
  assert.match(problems[1].remedy, /spec\.methods/);
  assert.match((await run(['routes'])).stderr, /has 2 errors/);
});

test('conflicts and shadowed triggers get one warning each, and pass', async (t) => {
  const { run } = specs(t, [
    fn('f'),
    to('a', { relativeurl: '/users/{id}' }),
    to('b', { relativeurl: '/users/me' }),
    to('c', { relativeurl: '/users/{id}' }),
    to('d', { methods: [] }),
  ]);
  const { code, stdout } = await run(['check']);
  assert.equal(code, 0);
  assert.match(
    stdout,
    /:5: warning: HTTPTrigger default\/b: Shadowed: all its requests go to trigger default\/a\n/,
  );
  assert.match(stdout, /:7: warning: HTTPTrigger default\/c: RouteConflict/);
  assert.match(stdout, /:9: warning: HTTPTrigger default\/d: NoMethods/);
  assert.match(stdout, /Read 4 triggers and 1 function: 0 errors, 3 warnings\.\n$/);
});

test('routes are listed in order of precedence, with the login route of the environment', async (t) => {
  const { json } = specs(t, [
    fn('f'),
    to('a', { prefix: '/p/' }),
    to('b', { prefix: '/p/q/' }),
    to('c'),
    to('d', { host: 'x.test' }),
  ]);
  const names = async (args, env = {}) =>
    (await json(['routes', ...args], env)).routes.map(({ name }) => name).join(' ');
  assert.equal(await names([]), 'version readyz healthz default/d default/c default/b default/a home');
  assert.equal(await names(['--internal']), 'default/f');
  assert.match(await names([], jwtEnv()), /login/);
});

test('explain names the winner, what it is sent, and why the others lost', async (t) => {
  const { run, file } = specs(t, [
    fn('f'),
    to('user', { relativeurl: '/users/{id}' }),
    to('write', { relativeurl: '/users/{id}', methods: ['POST'] }),
    trigger('orphan', { relativeurl: '/users/7' }),
    trigger('unrelated'),
    to('broken', { relativeurl: '/users/{id:(}' }),
  ]);
  const { stdout } = await run(['explain', 'get', 'http://x.test/users/7?a=b#top']);
  assert.match(stdout, /^Trigger default\/user takes the request\.\n/);
  assert.match(stdout, /Path sent +\/\?a=b\n +Parameter +X-Fission-Params-Id: 7\n/);
  assert.ok(stdout.includes(`FunctionNotFound: function default/orphan does not exist (${file}:7)`));
  assert.match(stdout, /default\/broken +InvalidRouteTemplate/);
  assert.match(stdout, /default\/write +\/users\/\{id\} +it allows POST/);
  assert.doesNotMatch(stdout, /unrelated/);

  assert.match((await run(['explain', 'GET', '/fission-function/f'])).stdout, /404.*\n.*Add --internal/);
  assert.match(
    (await run(['explain', 'GET', '/fission-function/f/x', '--internal'])).stdout,
    /Path sent +\/x\n/,
  );
});

test('explain goes by the port of a URL, and prints its leads', async (t) => {
  const { run } = specs(t, [fn('f'), to('hello')]);
  const explain = async (url) => (await run(['explain', 'GET', url])).stdout;
  assert.match(await explain('localhost:8888/helo'), /default\/hello +\/hello +it has "hello", not "helo"/);
  assert.match(
    await explain('localhost:8889/fission-function/default/f'),
    /404.*\nThe namespace "default" is left out of the path: \/fission-function\/f\.\n/,
  );
});

test('bad arguments are named', async (t) => {
  const { run, folder } = specs(t, []);
  for (const [args, message] of [
    [['explain', 'GET', 'hello'], /"hello" is neither a path/],
    [['explain', '/hello', 'GET'], /"\/hello" is not an HTTP method/],
    [['explain', 'GET', '/', '-H', 'Host'], /"Host" must have the form/],
    [['check', '--kubeconfig', path.join(folder, 'none')], /cannot be used with/],
  ]) {
    const { code, stderr } = await run(args);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
  assert.match((await runCli(['check', '--specs', path.join(folder, 'none')])).stderr, /does not exist/);
});

test("control characters in users' text are escaped, and lose nothing in JSON or YAML", async (t) => {
  const odd = '/a\u202eb';
  const { run, json, folder } = specs(t, [
    fn('f'),
    to('odd', { relativeurl: odd }),
    to('any', { relativeurl: '/v/{x}' }),
  ]);
  fs.writeFileSync(path.join(folder, '\u001b[2J\u009b.yaml'), JSON.stringify(trigger('orphan')));
  for (const args of [
    ['check'],
    ['routes'],
    ['check', '--json'],
    ['explain', 'GET', '/v/a%E2%80%AEb'],
    ['translate'],
  ]) {
    const { stdout } = await run(args);
    assert.match(stdout, /\\u001b\[2J\\u009b|a\\u202eb|path: \/a%202E;b/);
    assert.doesNotMatch(stdout.replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
  }
  assert.ok((await json(['routes'])).routes.some((route) => route.path === odd));
  assert.deepEqual(YAML.parse((await run(['translate'])).stdout), await json(['translate']));
});

test('translate gives the same bytes in whatever order the objects come, and all of them through a pipe', async (t) => {
  const objects = [
    ...times(3, (n) => fn(`s${n}`, { streaming: { idleTimeoutSeconds: 10 + n } })),
    fn('f'),
    ...times(150, (n) =>
      to(`t${n}`, n % 2 ? { prefix: `/api/${n}` } : { relativeurl: `/${n % 4}/{id}/${n}` }),
    ),
  ];
  const shuffled = objects.map((_, index) => objects[(index * 37 + 11) % objects.length]);
  const [first, second] = [specs(t, objects), specs(t, shuffled)];
  const { stdout } = await first.run(['translate', '--json']);
  assert.equal((await second.run(['translate', '--json'])).stdout, stdout);
  assert.ok(stdout.length > 2 ** 17);
  const { resources } = JSON.parse(stdout);
  assert.deepEqual(
    [...new Set(resources.map((resource) => resource['@type'].split('.').at(-1)))],
    ['Cluster', 'TokenBucket', 'Listener', 'ScopedRouteConfiguration', 'RouteConfiguration'],
  );
  assert.ok(stdout.includes('/api/149'));

  const cut = startCli(['translate', '--json', '--specs', first.folder]);
  cut.child.stdout.once('data', () => cut.child.stdout.destroy());
  assert.deepEqual([await cut.exited, cut.stderr], [0, '']);
});

test('translate shows no secret, in any spelling', async (t) => {
  const token = 'collector-token-that-must-stay-hidden';
  const { run } = specs(t, [fn('f'), to('a')]);
  const { code, stdout } = await run(['translate', '--json'], {
    ...jwtEnv(),
    ...SECRETS,
    OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1',
    OTEL_EXPORTER_OTLP_HEADERS: `x-collector-token=${token}`,
    DISPLAY_ACCESS_LOG: 'true',
    OTEL_LOGS_ENABLED: 'true',
  });
  assert.equal(code, 0);
  assert.match(stdout, /jwt_authn/);
  assert.match(stdout, /x-collector-token/);
  const derived = deriveKey(SECRETS.FISSION_INTERNAL_AUTH_SECRET, 'router-internal');
  // Fields of bytes are printed in base64, and may hold a key that is in base64 itself.
  const decoded = stdout.match(/[\w+/]{24,}/g).map((text) => Buffer.from(text, 'base64').toString('latin1'));
  const everything = [stdout, ...decoded].join('\n');
  for (const secret of [...Object.values(SECRETS), token, derived]) {
    for (const encoding of ['latin1', 'hex', 'base64', 'base64url'])
      assert.ok(!everything.includes(Buffer.from(secret).toString(encoding)), `${secret} in ${encoding}`);
  }
});
