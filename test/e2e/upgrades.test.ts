/** Some proxies put `Upgrade: websocket` on every request. Only a real handshake is treated as one. */
import assert from 'node:assert/strict';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { send, tally, times } from '../support/client.js';
import { bearer, jwtEnv, signed } from '../support/credentials.js';
import { answerWith, COLD_THEN_WARM } from '../support/function-behaviour.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { exchange, HANDSHAKE, head } from '../support/wire.js';

const STRAY = { connection: 'Upgrade', upgrade: 'websocket' };
const STRAY_LINES = ['Host: a', 'Connection: Upgrade', 'Upgrade: websocket'];
const CALLS = [
  ['GET', ''],
  ['POST', ''],
  ['POST', 'hello'],
  ['POST', randomBytes(2e6)],
];

function assertEchoed({ status, json, text }, method, body) {
  assert.equal(status, 200, text);
  assert.deepEqual(
    [json.method, json.bodySha256, json.headers.upgrade],
    [method, hash('sha256', body), undefined],
  );
}

const router = await startRouter({
  objects: [
    ...CALLS.map((_, index) => served(`echo-${index}`)),
    served('signed'),
    served('unsigned'),
    served('capped', { requestsPerPod: 2, concurrency: 1 }),
    served('timed', { functionTimeout: 2 }),
    served('followed-get'),
    served('followed-post'),
    served('chunked'),
    served('slow-handshake', { concurrency: 1 }),
    served('mute-handshake', { functionTimeout: 2 }),
    served('no-socket'),
  ],
});
after(() => router.stop());

describe('a request with stray upgrade headers', { concurrency: true, timeout: 60_000 }, () => {
  CALLS.forEach(([method, body], index) => {
    test(`is served as a ${method} of ${body.length} bytes`, async () => {
      for (let round = 0; round < COLD_THEN_WARM.length; round++)
        assertEchoed(await router.get(`/echo-${index}`, { method, body, headers: STRAY }), method, body);
    });
  });

  test('is served as a signed GET', async () => {
    const target = '/fission-function/signed';
    const headers = { ...STRAY, ...signed(target) };
    for (let round = 0; round < COLD_THEN_WARM.length; round++)
      assertEchoed(await send(router.internalPort, target, { headers }), 'GET', '');
  });

  test('brings no unsigned body to a function', async () => {
    const target = '/fission-function/unsigned';
    for (const method of ['GET', 'POST']) {
      for (const signedBody of ['', 'other']) {
        const headers = { ...STRAY, ...signed(target, { method, body: signedBody }), 'content-length': 5 };
        assert.equal(
          (await send(router.internalPort, target, { method, body: 'hello', headers })).status,
          401,
        );
      }
    }
    assert.equal(router.executor.podsOf('unsigned').length, 0);
  });

  test('stays within requestsPerPod', async () => {
    for (const round of COLD_THEN_WARM) {
      const replies = await Promise.all(times(8, () => router.get('/capped?ms=100', { headers: STRAY })));
      assert.deepEqual(tally(replies.map(({ status }) => status)), { 200: 8 }, round);
    }
    for (const { peak } of router.executor.podsOf('capped')) assert.ok(peak <= 2, `${peak} at once`);
  });

  test('ends at functionTimeout', async () => {
    for (const round of COLD_THEN_WARM)
      assert.equal(
        (await router.get('/timed?hold', { headers: STRAY })).json?.reason,
        'function_timeout',
        round,
      );
  });

  for (const [method, body] of [
    ['GET', ''],
    ['POST', 'hello'],
  ]) {
    test(`passes on nothing that follows a ${method}`, async () => {
      const name = `followed-${method.toLowerCase()}`;
      const first = head(
        `${method} /${name}?ms=100 HTTP/1.1`,
        STRAY_LINES,
        body ? ['Content-Length: 5'] : [],
      );
      const second = head('GET /second HTTP/1.1', 'Host: a', 'X-Second: yes');
      for (let round = 0; round < COLD_THEN_WARM.length; round++) {
        const reply = await exchange(router.port, first + body + second);
        assertEchoed({ ...reply, json: JSON.parse(reply.body) }, method, body);
      }
      assertEchoed(await router.get(`/${name}`), 'GET', '');
      const seen = router.executor.podsOf(name).flatMap(({ requests }) => requests);
      assert.deepEqual(tally(seen.map(({ headers }) => headers['x-second'] ?? 'no')), { no: 3 });
    });
  }

  test('is refused if its body is chunked', async () => {
    const headers = { ...STRAY, 'transfer-encoding': 'chunked' };
    const { status, text } = await router.get('/chunked', { method: 'POST', body: 'hello', headers });
    assert.equal(status, 411);
    assert.match(text, /Upgrade: websocket/);
    assert.equal(router.executor.podsOf('chunked').length, 0);
  });
});

describe('a real handshake', { concurrency: true, timeout: 60_000 }, () => {
  /** Makes the function's pods leave handshakes unanswered. Each entry of the result answers one. */
  function holdHandshakes(name) {
    const answers = [];
    router.executor.beforeReply.set(name, (pod) => {
      pod.sockets.options.verifyClient = (_, accept) => answers.push(() => accept(true));
    });
    return answers;
  }

  test('counts against requestsPerPod until it is answered', async (t) => {
    const answers = holdHandshakes('slow-handshake');
    for (const round of COLD_THEN_WARM) {
      const sockets = times(3, () => new WebSocket(`ws://127.0.0.1:${router.port}/slow-handshake`));
      t.after(() => sockets.forEach((socket) => socket.terminate()));
      const opened = Promise.all(sockets.map((socket) => once(socket, 'open')));
      for (let left = sockets.length; left > 0; left--) {
        await until(() => answers.length > 0);
        await sleep(200); // Time for another to arrive, if it could.
        assert.equal(answers.length, 1, round);
        answers.pop()();
      }
      await opened;
    }
  });

  test('must be answered within functionTimeout', async () => {
    holdHandshakes('mute-handshake');
    for (const round of COLD_THEN_WARM) {
      const { json } = await router.get('/mute-handshake', { headers: HANDSHAKE });
      assert.equal(json?.reason, 'function_timeout', round);
    }
  });

  test('that a function answers with 200 never gives an empty 200', async () => {
    answerWith(router, 'no-socket', (_, response) => response.end('a page'));
    await router.get('/no-socket');
    router.executor.podsOf('no-socket')[0].server.removeAllListeners('upgrade');
    const { status, json } = await router.get('/no-socket', { headers: HANDSHAKE });
    assert.deepEqual([status, json?.reason], [500, 'function_error']);
  });
});

test(
  'with JWT on, stray upgrade headers neither hinder a login nor spare a token',
  { timeout: 90_000 },
  async (t) => {
    const guarded = await startRouter({ env: jwtEnv(), objects: [served('echo')] });
    t.after(() => guarded.stop());
    const credentials = JSON.stringify({ username: 'admin', password: 'open sesame' });
    const login = await guarded.get('/auth/login', { method: 'POST', body: credentials, headers: STRAY });
    assert.equal(login.status, 201, login.text);
    const tooLarge = await guarded.get('/auth/login', {
      method: 'POST',
      body: ' '.repeat(20_000),
      headers: STRAY,
    });
    assert.equal(tooLarge.status, 413);
    assert.equal((await guarded.get('/echo', { headers: STRAY })).status, 401);
    const headers = { ...STRAY, authorization: await bearer() };
    for (const [method, body] of CALLS)
      assertEchoed(await guarded.get('/echo', { method, body, headers }), method, body);
  },
);
