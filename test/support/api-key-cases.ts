import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';
import { after, before, describe, test } from 'node:test';
import WebSocket from 'ws';
import { ASYNC, callInternal, ID, IN_MEMORY } from './async.js';
import { times } from './client.js';
import { COLD_THEN_WARM } from './function-behaviour.js';
import { keyFolder, withKey } from './keys.js';
import { annotated, fn, guarded, trigger } from './manifests.js';
import { scrapeUntil } from './metrics.js';
import { startRouter } from './router.js';
import { until } from './until.js';

const CALLER = 'x-fission-envoy-caller';
const ORIGIN = 'https://app.test';
const PARTNERS = { 'api-keys': 'partners' };
const [ACME, GLOBEX] = [withKey('acme-secret'), withKey('globex-secret')];

/** With padding the table has shards, in which a filter can be on for a route that does not want it. */
export function apiKeyCases(padding) {
  describe(padding ? 'in a table with shards' : 'in a small table', () => {
    let router;
    const keys = keyFolder({
      partners: { acme: 'acme-secret\n', globex: '\uFEFFglobex-secret\r\n', 'acme~': 'revoked-secret' },
      staff: { ada: 'ada-secret' },
      empty: { nobody: '\n' },
    });
    const status = async (path, options) => (await router.get(path, options)).status;
    const requestsTo = (name) => router.executor.podsOf(name).flatMap(({ requests }) => requests);

    before(async () => {
      const toApp = (name, spec, metadata) =>
        trigger(name, { functionref: { name: 'app' }, ...spec }, metadata);
      router = await startRouter({
        env: { FISSION_ENVOY_KEYS_DIR: keys.folder, ...IN_MEMORY },
        objects: [
          guarded('orders', PARTNERS, {
            corsConfig: { allowOrigins: [ORIGIN], allowHeaders: ['X-Api-Key'] },
          }),
          guarded('untouched', PARTNERS),
          guarded('sockets', PARTNERS),
          guarded('later', PARTNERS, { relativeurl: '/later/{id}' }),
          guarded('daily', { ...PARTNERS, 'rate-limit': '2/d', 'rate-limit-by': 'api-key' }),
          guarded('by-header', { ...PARTNERS, 'rate-limit': '1/d', 'rate-limit-by': 'header:X-Api-Key' }),
          guarded('missing', { 'api-keys': 'missing' }),
          guarded('empty', { 'api-keys': 'empty' }),
          fn('app', { requestsPerPod: 100 }),
          toApp('app', { relativeurl: undefined, prefix: '/app' }, {}),
          toApp('admin', { relativeurl: '/app/admin' }, annotated({ 'api-keys': 'staff' })),
          times(padding, (index) => toApp(`pad-${index}`, {}, {})),
        ],
      });
    });
    after(() => router.stop().then(() => keys.remove()));

    test("the function gets the caller's name, and not the key", async () => {
      for (const state of COLD_THEN_WARM) {
        const { json } = await router.get('/orders', ACME);
        assert.equal(json.headers[CALLER], 'acme', state);
        assert.doesNotMatch(JSON.stringify(json), /acme-secret/, state);
      }
      assert.equal((await router.get('/%6frders', GLOBEX)).json.headers[CALLER], 'globex');
    });

    test('any other key gets 401 and wakes no pod', async () => {
      const wrong = [
        '',
        'acme',
        'acme-secre',
        'ACME-SECRET',
        'ada-secret',
        'revoked-secret',
        'x'.repeat(5000),
      ];
      const attempts = [
        {},
        { headers: { [CALLER]: 'acme' } },
        { headers: ASYNC },
        withKey(['wrong', 'acme-secret']),
        ...wrong.map((key) => withKey(key)),
      ];
      for (const options of attempts) {
        const reply = await router.get('/untouched', options);
        assert.equal(reply.status, 401, JSON.stringify(options));
        assert.match(reply.text, /needs a valid key in X-Api-Key/);
      }
      assert.deepEqual(router.executor.podsOf('untouched'), []);
      const labels = { trigger_name: 'untouched', policy: 'api-keys' };
      // Envoy reports its counters only every few seconds, so the quick run leaves them out.
      if (padding) await scrapeUntil(router, 'fission_envoy_policy_refusals_total', labels, attempts.length);
    });

    test('no client can name a caller, in any spelling or on any trigger', async () => {
      const names = ['X-Fission-Envoy-Caller', 'x_fission_envoy_caller', 'X-Fission-Envoy_Caller'];
      const forged = Object.fromEntries(names.map((name) => [name, 'forged']));
      const replies = [
        await router.get('/orders', withKey('acme-secret', forged)),
        await router.get('/app', { headers: forged }),
        await callInternal(router, '/fission-function/app', { headers: forged }),
      ];
      for (const { status, text } of replies)
        assert.deepEqual([status, text.includes('forged')], [200, false]);
    });

    test('a trigger without the policy passes X-Api-Key on', async () => {
      for (const path of ['/app', '/app/%61']) {
        const { headers } = (await router.get(path, ACME)).json;
        assert.deepEqual([headers['x-api-key'], headers[CALLER]], ['acme-secret', undefined]);
      }
    });

    test('a lookalike of the guarded path is refused', async () => {
      assert.equal(await status('/app/admin', withKey('ada-secret')), 200);
      for (const path of ['/app//admin', '/app/ADMIN', '/app/x/../admin'])
        assert.equal(await status(path, {}), 400);
    });

    test('a preflight needs no key, and a page may read the 401', async () => {
      const headers = { origin: ORIGIN, 'access-control-request-method': 'GET' };
      assert.equal(await status('/orders', { method: 'OPTIONS', headers }), 204);
      const refused = await router.get('/orders', { headers: { origin: ORIGIN } });
      assert.deepEqual([refused.status, refused.headers['access-control-allow-origin']], [401, ORIGIN]);
    });

    test('a WebSocket needs a key', async () => {
      const url = `ws://127.0.0.1:${router.port}/sockets`;
      await assert.rejects(once(new WebSocket(url), 'open'), /401/);
      const socket = new WebSocket(url, ACME);
      await once(socket, 'open');
      socket.terminate();
      const [{ headers }] = requestsTo('sockets');
      assert.deepEqual([headers[CALLER], headers['x-api-key']], ['acme', undefined]);
    });

    test('a gRPC client is told UNAUTHENTICATED', async (t) => {
      const session = http2.connect(`http://127.0.0.1:${router.port}`);
      t.after(() => session.destroy());
      const call = session.request({
        ':method': 'POST',
        ':path': '/orders',
        'content-type': 'application/grpc',
      });
      const [headers] = await once(call.end(), 'response');
      assert.equal(headers['grpc-status'], '16');
    });

    test("an async call keeps its caller, and one caller's dedup key suppresses no other's call", async () => {
      const call = async ({ headers }) => {
        const options = {
          method: 'POST',
          headers: { ...headers, ...ASYNC, 'x-fission-dedup-key': 'order-1' },
        };
        return (await router.get('/later/1?hold', options)).headers[ID];
      };
      const [first, repeat, other] = [await call(ACME), await call(ACME), await call(GLOBEX)];
      assert.deepEqual([first === repeat, first === other], [true, false]);
      await until(() => requestsTo('later').length === 2);
      const callers = requestsTo('later').map(({ headers }) => headers[CALLER]);
      assert.deepEqual(callers.sort(), ['acme', 'globex']);
      assert.doesNotMatch(JSON.stringify(requestsTo('later')), /-secret/);
    });

    test('a missing or empty set closes its triggers', async () => {
      for (const path of ['/missing', '/empty'])
        for (const options of [{}, withKey(''), ACME]) assert.equal(await status(path, options), 503);
      assert.match(
        router.process.stderr + router.process.stdout,
        /has no usable key: the file \\"nobody\\" is empty/,
      );
    });

    test('a limit by the header X-Api-Key still tells callers apart', async () => {
      const statuses = [];
      for (const options of [ACME, ACME, GLOBEX]) statuses.push(await status('/by-header', options));
      assert.deepEqual(statuses, [200, 429, 200]);
    });

    test('each caller has a bucket for the day, and a change of keys refills none', async () => {
      const statuses = [];
      for (const options of [{}, ACME, ACME, ACME, GLOBEX]) statuses.push(await status('/daily', options));
      assert.deepEqual(statuses, [401, 200, 200, 429, 200]);

      keys.write('partners', { initech: 'initech-secret' });
      keys.remove('partners', 'globex');
      keys.write('missing', { found: 'found-secret' });
      await router.serves('/orders', 200, withKey('initech-secret'));
      await router.serves('/orders', 401, GLOBEX);
      await router.serves('/missing', 200, withKey('found-secret'));
      const refused = await router.get('/daily', ACME);
      assert.deepEqual([refused.status, refused.headers['retry-after']], [429, '43200']);
    });

    test("neither Envoy's configuration nor the log holds a key", async () => {
      const dump = await router.admin('/config_dump');
      assert.match(dump, /initech/);
      assert.doesNotMatch(dump + router.process.stderr + router.process.stdout, /(acme|initech|ada)-secret/);
    });
  });
}
