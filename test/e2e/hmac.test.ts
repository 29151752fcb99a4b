import assert from 'node:assert/strict';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { after, before, test } from 'node:test';
import { deriveKey } from '../../src/fission/signing.js';
import { send, sendRaw } from '../support/client.js';
import { signed } from '../support/credentials.js';
import { SECRET } from '../support/executor.js';
import {
  CHUNKED,
  HELLO,
  LIMIT,
  LOCKED,
  messagesSent,
  signedCall,
  startSignedRouter,
} from '../support/signed-calls.js';

let router;
before(async () => (router = await startSignedRouter()));
after(() => router?.stop());

const call = (target, options?) => signedCall(options?.port ?? router.internalPort, target, options);

test('a signed call reaches its function, whatever its size', async () => {
  for (const [size, headers] of [
    [0],
    [7],
    [65_536],
    [65_537],
    [3_000_000],
    [0, CHUNKED],
    [3_000_000, CHUNKED],
    [LIMIT],
  ]) {
    const body = randomBytes(size);
    const reply = await call(`${HELLO}/a%20b?q=1`, { method: 'PUT', body, headers });
    assert.equal(reply.status, 200, `${size} bytes: ${reply.text}`);
    assert.deepEqual([reply.json.path, reply.json.bodySha256], ['/a%20b?q=1', hash('sha256', body)]);
    assert.deepEqual(
      Object.keys(reply.json.headers).filter((name) => name.includes('envoy')),
      [],
    );
  }
});

test('a call with a body of up to 64 KiB is checked without the control plane', async () => {
  const before = await messagesSent(router);
  const inHook = () => router.stat('^http\\.holding\\.ext_proc\\.stream_msgs_sent$');
  const held = await inHook();
  for (const size of [0, 1, 55, 56, 64, 65_536]) {
    const body = randomBytes(size);
    assert.equal((await call(HELLO, { body })).json.bodySha256, hash('sha256', body));
    assert.equal(
      (await call(HELLO, { body, signing: { body: Buffer.concat([body, Buffer.of(0)]) } })).status,
      401,
    );
  }
  assert.equal((await messagesSent(router)) - (await inHook()), before - held);
});

test('Envoy has only the derived keys', async () => {
  const dump = await router.admin('/config_dump');
  assert.ok(dump.includes(deriveKey(SECRET, 'router-internal').toString('hex')));
  for (const secret of [SECRET, 'the old secret', deriveKey(SECRET, 'executor').toString('hex')])
    assert.ok(!dump.includes(secret));
});

test('the old secret is accepted too', async () => {
  assert.equal((await call(HELLO, { signing: { secret: 'the old secret' } })).status, 200);
});

test('a wrong signature gets an empty 401, and wakes no function', async () => {
  const long = randomBytes(2_000_000);
  const cases = [
    { signing: { secret: 'another' } },
    { signing: { method: 'GET' } },
    { headers: signed(`${LOCKED}?x`, { method: 'POST' }) },
    { body: 'a', signing: { body: 'b' } },
    { body: long, signing: { body: long.subarray(1) } },
    { body: long, signing: { body: '' }, headers: CHUNKED },
    { body: 'a', signing: { body: '' }, headers: { upgrade: 'websocket' } },
  ];
  for (const options of cases) {
    const { status, text, headers } = await call(LOCKED, options);
    assert.deepEqual([status, text, headers['x-fission-request-id']], [401, '', undefined]);
  }
  const upgrade = { connection: 'upgrade', upgrade: 'websocket' };
  assert.equal(
    (await call(LOCKED, { method: 'GET', headers: upgrade, signing: { secret: 'x' } })).status,
    401,
  );
  for (const framing of [{}, CHUNKED]) {
    const { status } = await call(LOCKED, {
      body: 'a',
      signing: { body: '' },
      headers: { ...upgrade, ...framing },
    });
    assert.equal(status, 401, `a handshake with a body, framed by ${JSON.stringify(framing)}`);
  }
  assert.deepEqual(router.executor.callsFor('locked'), []);
});

test('what follows a signed handshake waits for the 101', async (t) => {
  let received = '';
  const pod = net.createServer((socket) => {
    socket.on('error', () => {}).on('data', (bytes) => (received += bytes));
    socket.once('data', () => socket.write('HTTP/1.1 400 No\r\nContent-Length: 0\r\n\r\n'));
  });
  await once(pod.listen(0, '127.0.0.1'), 'listening');
  t.after(() => pod.close());
  router.executor.overrides.set('raw', () => `127.0.0.1:${pod.address().port}`);
  const headers = { ...CHUNKED, connection: 'upgrade', upgrade: 'websocket', 'sec-websocket-key': 'a' };
  const options = { method: 'GET', headers, body: 'unsigned', signing: { body: '' } };
  for (const state of ['cold', 'warm'])
    assert.equal((await call('/fission-function/raw', options)).status, 400, state);
  assert.match(received, /^GET /);
  assert.doesNotMatch(received, /unsigned/);
});

test("a response may be longer than the listener's buffer", async () => {
  const text = 'x'.repeat(200_000);
  router.executor.beforeReply.set(
    'untyped',
    (pod) => (pod.handler = (_request, response) => response.end(text)),
  );
  for (const state of ['cold', 'warm']) {
    const { status, bytes } = await call('/fission-function/untyped', { method: 'GET' });
    assert.deepEqual([status, bytes.length], [200, text.length], state);
  }
});

test('missing and stale headers are refused without the body or the control plane', async () => {
  const before = await messagesSent(router);
  const stamps = [-90_000, 90_000].map((skew) =>
    signed(LOCKED, { method: 'POST', nowMs: Date.now() + skew }),
  );
  for (const headers of [{}, { ...signed(LOCKED), 'x-fission-auth-timestamp': 'now' }, ...stamps]) {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const request = `POST ${LOCKED} HTTP/1.1\r\nHost: x\r\nContent-Length: ${2 * LIMIT}\r\n${lines.join('')}\r\n`;
    assert.match(await sendRaw(router.internalPort, request), /^HTTP\/1.1 401 /);
  }
  assert.equal(await messagesSent(router), before);
});

test('the order is preflight, signature, match', async () => {
  const headers = { origin: 'https://a.test', 'access-control-request-method': 'GET' };
  const preflight = await send(router.internalPort, '/nope', { method: 'OPTIONS', headers });
  assert.deepEqual([preflight.status, preflight.text], [403, 'cross-origin requests not permitted\n']);
  assert.equal(preflight.headers['x-fission-request-id'], undefined);
  assert.equal((await send(router.internalPort, '/nope')).status, 401);
  assert.equal((await call('/nope')).status, 404);
  assert.ok((await call(`${HELLO}?status=401`)).headers['x-fission-request-id']);
});
