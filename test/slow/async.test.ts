import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { ASYNC, callInternal, envelope, ID, IN_MEMORY, keepBodies } from '../support/async.js';
import { send } from '../support/client.js';
import { bearer, jwtEnv } from '../support/credentials.js';
import { answerWith } from '../support/function-behaviour.js';
import { fn, served, trigger } from '../support/manifests.js';
import { scrapeUntil, select, sum } from '../support/metrics.js';
import { startRouter } from '../support/router.js';
import { startStatestore } from '../support/statestore.js';
import { until } from '../support/until.js';

const ORIGIN = 'https://app.test';
const to = (name) => ({ function: { type: 'name', name } });
const objects = [
  ...['plain', 'other', 'counted', 'redirect', 'bodies', 'quick'].map((name) => served(name)),
  served('slow', { concurrency: 1 }),
  served('loop', { invocation: { onSuccess: to('loop') } }),
  served('old', { invocation: { maxAge: '1s', retry: { backoffBase: '5s', jitter: false } } }),
  fn('always'),
  trigger('always', {
    relativeurl: '/always/{item}',
    invocationMode: 'async',
    corsConfig: { allowOrigins: [ORIGIN] },
  }),
];
const requestsTo = ({ executor }, name) => executor.podsOf(name).flatMap(({ requests }) => requests);

test('with async calls off the answer is 501, and no function is woken', async (t) => {
  const router = await startRouter({ objects });
  t.after(() => router.stop());
  for (const reply of [
    await router.get('/plain', { headers: { 'X-Fission-Invoke-Mode': 'ASYNC' } }),
    await router.get('/always/x', { headers: { [ID]: 'forged' } }),
    await callInternal(router, '/fission-function/plain', { headers: ASYNC }),
    await callInternal(router, '/v1/async/dlq/list'),
  ])
    assert.deepEqual([reply.status, reply.text], [501, 'async invocation is not enabled on this cluster\n']);
  assert.equal(
    (await router.get('/nowhere', { headers: { ...ASYNC, 'x-fission-function-name': 'plain' } })).status,
    404,
  );
  assert.deepEqual(router.executor.calls, []);
  const { json } = await router.get('/plain', {
    headers: { 'x-fission-invoke-mode': 'sync', [ID]: 'forged' },
  });
  assert.equal(json.headers[ID], undefined);
});

test('an async call needs the token or the signature that any other does', async (t) => {
  const router = await startRouter({ objects, env: { ...IN_MEMORY, ...jwtEnv() } });
  t.after(() => router.stop());
  const long = { method: 'POST', body: 'x'.repeat(100_000) };
  const preflight = { origin: ORIGIN, 'access-control-request-method': 'GET' };
  router.write('options.yaml', [
    trigger('options', { methods: ['OPTIONS'], functionref: { name: 'plain' } }),
  ]);
  await router.serves('/options', 405, { headers: { authorization: await bearer() } });
  for (const reply of [
    await router.get('/plain', { headers: ASYNC }),
    await router.get('/options', { method: 'OPTIONS', headers: { ...ASYNC, ...preflight } }),
    await send(router.internalPort, '/fission-function/plain', { headers: ASYNC }),
    await send(router.internalPort, '/v1/async/dlq/list'),
    await callInternal(router, '/fission-function/plain', { ...long, headers: ASYNC, secret: 'wrong' }),
    await callInternal(router, '/v1/eventing/topic/publish?namespace=a&topic=b', {
      ...long,
      secret: 'wrong',
    }),
  ])
    assert.equal(reply.status, 401);
  assert.equal(
    (await router.get('/plain', { headers: { ...ASYNC, authorization: await bearer() } })).status,
    202,
  );
  await until(() => requestsTo(router, 'plain').length > 0);
  assert.equal(requestsTo(router, 'plain').length, 1);
});

test('a copy on the embedded store goes on from its attempts, and has them all again after a redrive', async (t) => {
  const store = await startStatestore();
  const router = await startRouter({ objects, env: store.env });
  t.after(() => Promise.all([router.stop(), store.stop()]));
  const received = keepBodies(router, 'plain');
  const copy = { query: 'status=500', policy: { backoffBase: 1e6 }, copyOf: { id: 'first', attempts: 2 } };
  const id = await store.enqueue(envelope('plain', copy));
  const dies = () => until(async () => (await callInternal(router, `/v1/async/dlq/show?id=${id}`)).json);

  await dies();
  await callInternal(router, '/v1/async/dlq/redrive', {
    method: 'POST',
    body: JSON.stringify({ ids: [id] }),
  });
  await dies();
  assert.deepEqual(
    received.map(({ headers }) => `${headers[ID]} ${headers['x-fission-invocation-attempt']}`),
    ['first 3', 'first 1', 'first 2', 'first 3'],
  );
});

for (const driver of ['memory', 'client']) {
  describe(`with the ${driver} store`, () => {
    let router, store;
    before(async () => {
      store = driver === 'client' ? await startStatestore() : undefined;
      router = await startRouter({
        objects,
        env: { ...(store?.env ?? IN_MEMORY), EVENTING_EGRESS_TYPES: 'kafka' },
      });
    });
    after(() => Promise.all([router.stop(), store?.stop()]));
    const accept = async (path, headers = {}) =>
      (await router.get(path, { headers: { ...ASYNC, ...headers } })).json.invocationId;
    const deadLetter = (id) =>
      until(async () => (await callInternal(router, `/v1/async/dlq/show?id=${id}`)).json);

    test("a trigger's mode needs no header, and its 202 has the trigger's CORS headers", async () => {
      const { status, headers, json } = await router.get('/always/x?a=1', { headers: { origin: ORIGIN } });
      assert.deepEqual([status, headers['access-control-allow-origin']], [202, ORIGIN]);
      const [delivery] = await until(
        () => requestsTo(router, 'always').length > 0 && requestsTo(router, 'always'),
      );
      assert.deepEqual([delivery.path, delivery.headers[ID]], ['/?a=1', json.invocationId]);
    });

    test('a body arrives whole on either listener, with a length or without', async () => {
      const received = keepBodies(router, 'bodies');
      const [method, body] = ['POST', 'é'.repeat(120_000)];
      for (const headers of [ASYNC, { ...ASYNC, 'transfer-encoding': 'chunked' }]) {
        assert.equal((await router.get('/bodies', { method, body, headers })).status, 202);
        assert.equal(
          (await callInternal(router, '/fission-function/bodies', { method, body, headers })).status,
          202,
        );
        assert.equal((await router.get('/bodies', { method, body: body + body, headers })).status, 413);
      }
      await until(() => received.length === 4);
      assert.ok(received.every((one) => one.body === body));
    });

    test("one function's dedup key does not suppress another's call", async () => {
      const key = { 'x-fission-dedup-key': 'same' };
      assert.notEqual(await accept('/plain?ms=300', key), await accept('/other', key));
    });

    test('a call counts for its function once, when it is delivered', async () => {
      await accept('/counted');
      await scrapeUntil(router, 'http_requests_total', { path: '/counted', code: '202' }, 1);
      const samples = await scrapeUntil(
        router,
        'fission_function_calls_total',
        { function_name: 'counted', code: '200' },
        1,
      );
      assert.equal(select(samples, 'fission_function_calls_total', { function_name: 'counted' }).length, 1);
      assert.ok(sum(samples, 'fission_async_deliveries_total', { condition: '2xx' }) >= 1);
      assert.equal(select(samples, 'fission_async_queue_depth').length, 1);
    });

    test('a loop of destinations runs four times', async () => {
      await accept('/loop');
      await scrapeUntil(router, 'fission_async_depth_cap_total', {}, 1);
      assert.deepEqual(
        requestsTo(router, 'loop').map(({ headers }) => headers['x-fission-invocation-depth']),
        ['0', '1', '2', '3'],
      );
    });

    test('a redirect is not followed, and a retry that would come too late is not made', async () => {
      answerWith(router, 'redirect', (_, response) =>
        response.writeHead(307, { location: '/fission-function/quick' }).end(),
      );
      assert.equal((await deadLetter(await accept('/old?status=500'))).reason, 'expired');
      assert.equal((await deadLetter(await accept('/redirect'))).reason, 'retries exhausted');
      assert.deepEqual(requestsTo(router, 'quick'), []);
    });

    test('the admin API lists in pages, purges all or nothing, and publishes', async () => {
      const admin = (target, options = {}) => callInternal(router, `/v1/${target}`, options);
      const post = { method: 'POST', body: 'event' };
      const first = (await admin('async/dlq/list?limit=1')).json;
      const rest = (await admin(`async/dlq/list?token=${first.nextToken}`)).json;
      assert.deepEqual([...first.messages, ...rest.messages].map((one) => one.function).sort(), [
        'old',
        'redirect',
      ]);
      const statuses = [
        await admin('async/dlq/purge?namespace=default', post),
        await admin('async/dlq/purge'),
        await admin('async/dlq/list?queue=other'),
        await admin('async/dlq/show?id=none'),
        await admin('eventing/topic/publish?namespace=default&topic=a%20b', post),
        await admin('eventing/topic/publish?namespace=default&topic=t&mqtype=nats', post),
        await admin('eventing/topic/publish?namespace=default&topic=t&mqtype=kafka', post),
        await admin('eventing/topic/publish?namespace=default&topic=t', post),
      ].map(({ status }) => status);
      assert.deepEqual(statuses, [400, 405, 400, 404, 400, 400, 200, 200]);
      const { events } = (await admin('eventing/topic/peek?namespace=default&topic=t')).json;
      assert.deepEqual(
        events.map(({ payload }) => atob(payload)),
        ['event'],
      );
      assert.deepEqual((await admin('async/dlq/purge', post)).json, { count: 2 });
      assert.deepEqual((await admin('async/dlq/list')).json, { messages: null });
      await scrapeUntil(router, 'fission_eventing_egress_queue_depth', { mqType: 'kafka' }, 1);
    });

    test("a slow function's backlog holds up no other function", async () => {
      for (let count = 0; count < 200; count++) await accept('/slow?hold');
      await accept('/quick');
      await until(() => requestsTo(router, 'quick').length === 1);
      assert.equal(requestsTo(router, 'slow').length, 1);
    });
  });
}
