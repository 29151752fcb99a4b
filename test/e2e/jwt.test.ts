import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, test } from 'node:test';
import { jwtVerify } from 'jose';
import WebSocket from 'ws';
import { send } from '../support/client.js';
import { bearer, jwtEnv, signed, SIGNING_KEY } from '../support/credentials.js';
import { fn, served, trigger } from '../support/manifests.js';
import { startRouter } from '../support/router.js';

const MALFORMED = 'unauthorized: malformed token\n';
const NOT_CURRENT = 'unauthorized: token is either expired or not active yet\n';
const PREFLIGHT = { origin: 'https://a.test', 'access-control-request-method': 'GET' };
const toLocked = { functionref: { type: 'name', name: 'locked' } };

let router;
before(async () => {
  router = await startRouter({
    env: {
      ...jwtEnv('auth: { enabled: true, authUriPath: /in, jwtExpiryTime: 300, jwtIssuer: us }'),
      LOG_LEVEL: 'debug',
    },
    objects: [
      served('hello'),
      fn('locked'),
      trigger('options', { ...toLocked, methods: ['OPTIONS'] }),
      trigger('cors', { ...toLocked, corsConfig: { allowOrigins: ['https://a.test'] } }),
      trigger('any', {
        ...toLocked,
        relativeurl: '/{x}',
        methods: ['GET', 'POST', 'OPTIONS'],
        host: 'any.test',
      }),
      trigger('root', { ...toLocked, relativeurl: '/', host: 'root.test' }),
    ],
  });
});
after(() => router?.stop());

const now = () => Math.floor(Date.now() / 1000);
const call = (authorization) => router.get('/hello', { headers: { authorization } });
const logIn = (body) => router.get('/in', { method: 'POST', body });
const outcome = ({ status, text }) => [status, text];

test('a good token reaches the function, in its header', async () => {
  for (const alg of ['HS256', 'HS384', 'HS512']) {
    const authorization = await bearer(
      { iss: 'anyone', aud: 'anything', iat: now(), exp: now() + 60 },
      { alg },
    );
    const { status, json } = await call(authorization);
    assert.equal(status, 200);
    assert.equal(json.headers.authorization, authorization);
    assert.deepEqual(
      Object.keys(json.headers).filter((name) => name.includes('envoy')),
      [],
    );
  }
  assert.equal((await call(await bearer())).status, 200);
});

test('the scheme may be in any letter case, and a refusal names it', async () => {
  const good = await bearer();
  for (const scheme of ['bearer', 'BEARER', 'bEaReR '])
    assert.equal((await call(good.replace('Bearer', scheme))).status, 200, scheme);
  assert.equal((await call('')).headers['www-authenticate'], 'Bearer realm="fission"');
  assert.equal(
    (await call(`${good}x`)).headers['www-authenticate'],
    'Bearer realm="fission", error="invalid_token"',
  );
});

test("a bad token gets Fission's text", async () => {
  const good = await bearer();
  const withHeader = (header) =>
    good.replace(/ [^.]+/, ` ${Buffer.from(JSON.stringify(header)).toString('base64url')}`);
  const cases = [
    ['', MALFORMED],
    ['Bearer ', MALFORMED],
    ['Bearer nonsense', MALFORMED],
    [good.replace('Bearer', 'Basic'), MALFORMED],
    [`${good} ${good}`, MALFORMED],
    [await bearer({ exp: now() }), NOT_CURRENT],
    [await bearer({ exp: 1 }), NOT_CURRENT],
    [await bearer({ nbf: now() + 30 }), NOT_CURRENT],
    [await bearer({ iat: now() + 30 }), NOT_CURRENT],
    [await bearer({}, { key: 'another' }), 'unauthorized: signature is invalid\n'],
    [await bearer({ exp: 1 }, { key: 'another' }), 'unauthorized: signature is invalid\n'],
    [withHeader({ alg: 'RS256' }), 'unauthorized: key is of invalid type\n'],
    [withHeader({ alg: 'XX' }), 'unauthorized: signing method (alg) is unavailable.\n'],
    [withHeader({}), 'unauthorized: signing method (alg) is unspecified.\n'],
  ];
  for (const [authorization, text] of cases)
    assert.deepEqual(outcome(await call(authorization)), [401, text], authorization);
  assert.equal((await call(withHeader({ alg: 'none' }).replace(/[^.]+$/, ''))).status, 401);
});

test('a token that was accepted is refused once it expires', async () => {
  const authorization = await bearer({ exp: now() + 3 });
  assert.equal((await call(authorization)).status, 200);
  assert.equal((await router.serves('/hello', 401, { headers: { authorization } })).text, NOT_CURRENT);
});

test('a refusal has the usual headers', async () => {
  for (const [target, host] of [
    ['/hello', 'a.test'],
    ['/', 'root.test'],
  ]) {
    const { status, text, headers } = await router.get(target, { headers: { host } });
    assert.deepEqual([status, text], [401, MALFORMED]);
    assert.match(headers['x-fission-request-id'], /^[0-9a-f-]{36}$/);
    assert.equal(headers['content-type'], 'text/plain; charset=utf-8');
    assert.equal(headers['x-content-type-options'], 'nosniff');
    assert.equal(headers.vary, 'Origin');
    assert.equal(headers['www-authenticate'], 'Bearer realm="fission"');
  }
});

test('health checks, the login and preflights are exempt, and nothing else', async () => {
  const cases = [
    ['GET', '/readyz', 200],
    ['GET', '/ready%7A?x', 200],
    ['GET', '/router-healthz', 200],
    ['GET', '/', 200],
    ['POST', '/readyz', 405],
    ['GET', '/in', 405],
    ['OPTIONS', '/cors', 204, PREFLIGHT],
    ['OPTIONS', '/cors', 403, { ...PREFLIGHT, origin: 'https://b.test' }],
    ['OPTIONS', '/cors', 401],
    ['POST', '/', 401],
    ['GET', '/nope', 401],
    ['GET', '/_version', 401],
    ['POST', '/auth/login', 401],
  ];
  for (const [method, target, status, headers] of cases)
    assert.equal((await router.get(target, { method, headers })).status, status, `${method} ${target}`);
});

test('no request without a token reaches a function', async () => {
  const forged = {
    'x-fission-envoy-refusal': '',
    'x-fission-envoy-action': 'login',
    'x-fission-envoy-scope': 'forward',
  };
  const upgrade = { connection: 'upgrade', upgrade: 'websocket' };
  const host = 'any.test';
  const cases = [
    ['OPTIONS', '/options', 401, PREFLIGHT],
    ['OPTIONS', '/x', 401, { ...PREFLIGHT, host }],
    ['OPTIONS', '/options', 401, { ...PREFLIGHT, ...upgrade }],
    ['OPTIONS', '/options', 401, { ...PREFLIGHT, ...forged, connection: 'x-fission-envoy-refusal' }],
    ['GET', '/', 401, { host: 'root.test', connection: 'close, x-fission-envoy-refusal' }],
    ['GET', '/', 401, { host: 'root.test', te: 'trailers', connection: 'te, x-fission-envoy-refusal' }],
    ['GET', '/cors', 401, forged],
    ['GET', '/cors', 401, upgrade],
    ['GET', '/readyz/../cors', 401],
    ['GET', '/readyz%3F', 401, { host }],
    ['GET', '/readyz', 200, { host }],
    ['POST', '/%69n', 400, { host }],
  ];
  for (const [method, target, status, headers] of cases)
    assert.equal((await router.get(target, { method, headers })).status, status, `${method} ${target}`);
  assert.deepEqual(router.executor.callsFor('locked'), []);
});

test('a WebSocket opens with a token', async () => {
  const socket = new WebSocket(`ws://127.0.0.1:${router.port}/hello`, {
    headers: { authorization: await bearer() },
  });
  await once(socket, 'open');
  socket.send('hi');
  assert.equal(String((await once(socket, 'message'))[0]), 'hi');
  socket.terminate();
});

test('the internal listener asks for no token', async () => {
  const target = '/fission-function/hello';
  assert.equal((await send(router.internalPort, target, { headers: signed(target) })).status, 200);
});

test('the login gives a token that works', async () => {
  const { status, headers, json } = await logIn('{"Username":"admin","password":"open sesame"}');
  assert.deepEqual([status, headers['content-type'], json.tokentype], [201, 'application/json', 'Bearer']);
  assert.ok(headers['x-fission-request-id']);
  const { payload } = await jwtVerify(json.accesstoken, Buffer.from(SIGNING_KEY), { algorithms: ['HS256'] });
  assert.deepEqual(payload, { iss: 'us', nbf: payload.nbf, exp: payload.nbf + 300 });
  assert.equal((await call(`Bearer ${json.accesstoken}`)).status, 200);
});

test('a bad login is refused', async () => {
  for (const body of [
    '{"username":"admin","password":"x"}',
    '{"username":"x","password":"open sesame"}',
    '{}',
    'null',
  ])
    assert.deepEqual(outcome(await logIn(body)), [401, 'unauthorized: invalid username or password\n']);
  for (const body of ['', '{', '[]', '{"username":1}']) assert.equal((await logIn(body)).status, 400, body);
  assert.deepEqual(outcome(await logIn(' '.repeat(20_000))), [
    413,
    '413 a login may have at most 16384 bytes\n',
  ]);
});

test('no secret is logged', () => {
  for (const secret of [
    SIGNING_KEY.slice(0, 13),
    Buffer.from(SIGNING_KEY).toString('base64url'),
    'open sesame',
  ])
    assert.ok(!router.process.stderr.includes(secret));
});
