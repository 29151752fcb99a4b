/** Messages that bend HTTP's rules, and that Go's server and client take without complaint. */
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { tally, times } from '../support/client.js';
import { answerWith, COLD_THEN_WARM, linesNamed } from '../support/function-behaviour.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { exchange, head, HELD_AND_WARM, heldAndWarm } from '../support/wire.js';

const [MONDAY, TUESDAY] = ['Mon, 02 Jan 2006 15:04:05 GMT', 'Tue, 03 Jan 2006 15:04:05 GMT'];

const MALFORMED = {
  'sized-204': head('HTTP/1.1 204 No Content', 'Content-Length: 2'),
  'spaced-name': head('HTTP/1.1 200 OK', 'Order Id: 7', 'Content-Length: 0'),
};

const router = await startRouter({
  objects: [
    served('doubled'),
    served('commas'),
    heldAndWarm('twice'),
    served('baggage', { requestsPerPod: 10 }),
    heldAndWarm('closing', { requestsPerPod: 100 }),
    ...Object.keys(MALFORMED).map((name) => heldAndWarm(name)),
  ],
});
after(() => router.stop());

const warnings = (pattern) => router.process.logs.filter(({ msg }) => pattern.test(msg));

test('of a doubled header that takes one value, the function gets the first', async () => {
  const headers = {
    'content-type': ['application/json; charset=utf-8', 'text/plain'],
    authorization: ['Bearer one', 'Bearer two'],
    origin: ['https://one.test', 'https://two.test'],
    referer: ['https://one.test/a,b', 'https://one.test/a,b'],
    'if-modified-since': [MONDAY, TUESDAY],
    'x-forwarded-proto': ['https', 'https'],
    'x-forwarded-host': ['shop.test', 'shop.test'],
  };
  for (const round of COLD_THEN_WARM) {
    const { json } = await router.get('/doubled', { method: 'POST', headers, body: '{}' });
    for (const [name, [first]] of Object.entries(headers))
      assert.equal(linesNamed(json, name)[0], first, round);
  }
});

test('a comma within one of those headers stays', async () => {
  const headers = {
    'content-type': 'multipart/mixed; boundary="a,text/b"',
    authorization: 'Digest username="a,Basic b",realm="c", nonce=d,qop=auth',
    referer: 'https://one.test/a,https://two.test/b',
    'user-agent': 'Mozilla/5.0 (KHTML, like Gecko) a,b',
    'if-modified-since': MONDAY,
  };
  for (const round of COLD_THEN_WARM) {
    const { json } = await router.get('/commas', { headers });
    for (const [name, value] of Object.entries(headers))
      assert.deepEqual(linesNamed(json, name), [value], round);
  }
});

for (const state of HELD_AND_WARM) {
  test(`of a doubled header in a ${state} reply, the client gets the first, and a comma within one stays`, async () => {
    await router.get(`/twice-${state}`);
    for (const headers of [
      { location: ['/home', '/home'], etag: ['"a"', '"b"'], date: [MONDAY, TUESDAY], server: ['one', 'one'] },
      { location: ['/a,/b'], etag: ['"a,b"'], date: [MONDAY], 'last-modified': [TUESDAY] },
    ]) {
      answerWith(router, `twice-${state}`, (_, response) => response.writeHead(302, headers).end());
      const reply = await router.get(`/twice-${state}`);
      for (const [name, [first]] of Object.entries(headers))
        assert.deepEqual(linesNamed(reply, name), [first]);
    }
  });
}

test("a first waiter whose baggage exceeds the executor's limit on headers fails nobody", async () => {
  // The executor is a Node server, which takes 16 KiB.
  const baggage = times(20, (index) => `key${index}=${'x'.repeat(1000)}`).join();
  const resume = router.executor.pause('baggage');
  const first = router.get('/baggage', { headers: { baggage } });
  await until(() => router.executor.addressCallsFor('baggage').length > 0);
  const others = times(5, () => router.get('/baggage'));
  resume();
  assert.deepEqual(tally((await Promise.all([first, ...others])).map(({ status }) => status)), { 200: 6 });
});

for (const [fault, reply] of Object.entries(MALFORMED))
  for (const state of HELD_AND_WARM) {
    const name = `${fault}-${state}`;
    test(`a reply that Envoy cannot parse (${name}) gives 500 after one call, and the log names the function`, async () => {
      await router.get(`/${name}`);
      let calls = 0;
      answerWith(router, name, ({ socket }) => {
        calls++;
        socket.write(reply);
      });
      const { status, json } = await router.get(`/${name}`);
      assert.deepEqual([status, json?.reason, calls], [500, 'function_error', 1]);
      await until(() => warnings(new RegExp(`default/${name} .*not valid HTTP`)).length > 0);
    });
  }

for (const [fault, request] of Object.entries({
  'raw UTF-8 in its query': head('GET /doubled?q=café HTTP/1.1', 'Host: a'),
  'a space in a header name': head('GET /doubled HTTP/1.1', 'Host: a', 'Order Id: 7'),
})) {
  test(`a request with ${fault} gets 400, and the log names its sender`, async () => {
    const logged = () => warnings(/127\.0\.0\.1:\d+ sent a request that is not valid HTTP/).length;
    const before = logged();
    assert.equal((await exchange(router.port, request)).status, 400);
    await until(() => logged() === before + 1);
  });
}

for (const state of HELD_AND_WARM) {
  test(`a ${state} request that meets a closing connection is sent again only if that is harmless`, async () => {
    const name = `closing-${state}`;
    await router.get(`/${name}`);
    for (const [options, closes, status, calls] of [
      [{}, 1, 200, 2],
      [{}, Infinity, 500, 2],
      [{ method: 'POST', headers: { 'idempotency-key': 'a' } }, 1, 200, 2],
      [{ method: 'POST' }, 1, 500, 1],
      [{ method: 'POST', body: 'hello' }, 1, 500, 1],
    ]) {
      let seen = 0;
      answerWith(router, name, ({ socket }, response) =>
        seen++ < closes ? socket.destroy() : response.end(),
      );
      const reply = await router.get(`/${name}`, options);
      assert.deepEqual([reply.status, seen], [status, calls], JSON.stringify([options, closes]));
    }
  });
}
