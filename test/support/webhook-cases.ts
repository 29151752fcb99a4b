import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import WebSocket from 'ws';
import { ASYNC, IN_MEMORY, keepBodies } from './async.js';
import { sendRaw, times } from './client.js';
import { keyFolder } from './keys.js';
import { guarded, trigger } from './manifests.js';
import { scrapeUntil } from './metrics.js';
import { startRouter } from './router.js';
import { until } from './until.js';
import { signedPost, SIGNERS, webhookSecret } from './webhook-senders.js';

const [CURRENT, OLD, OTHER] = ['current', 'old', 'other'].map(webhookSecret);
/** Parsing this and writing it again would give other bytes. */
const BODY = '{ "café":\t1.0,\r\n"a": "\\u0041" }\n';
const GITHUB = { webhook: 'github:hooks' };
const CHUNKED = { 'transfer-encoding': 'chunked' };
const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** With padding the table has shards, in which a filter can be on for a route that does not want it. */
export function webhookCases(padding) {
  describe(padding ? 'in a table with shards' : 'in a small table', () => {
    let router;
    const keys = keyFolder({
      hooks: { current: `${CURRENT}\n`, old: `${OLD}\r\n` },
      public: { key: 'whpk_AAAA' },
      crowd: Object.fromEntries(times(11, (index) => [`key-${index}`, `secret-${index}`])),
    });
    const status = async (path, options) => (await router.get(path, await options)).status;

    before(async () => {
      router = await startRouter({
        env: { FISSION_ENVOY_KEYS_DIR: keys.folder, ...IN_MEMORY },
        objects: [
          ...Object.keys(SIGNERS).map((scheme) => guarded(scheme, { webhook: `${scheme}:hooks` })),
          guarded('queued', GITHUB, { relativeurl: '/queued/{id}', invocationMode: 'async' }),
          guarded('small', { ...GITHUB, 'max-body': '100' }),
          guarded('limited', { ...GITHUB, 'rate-limit': '2/h' }),
          guarded('untouched', GITHUB),
          guarded('open', {}),
          guarded('missing', { webhook: 'github:missing' }),
          guarded('public', { webhook: 'standard:public' }),
          guarded('crowd', { webhook: 'github:crowd' }),
          guarded('unknown', { webhook: 'gitlab:hooks' }),
          times(padding, (index) => trigger(`pad-${index}`, { functionref: { name: 'open' } })),
        ],
      });
    });
    after(() => router.stop().then(() => keys.remove()));

    for (const scheme of Object.keys(SIGNERS)) {
      test(`${scheme}: only a body that a key of the set has signed arrives, and unchanged`, async () => {
        const good = await signedPost(scheme, CURRENT, BODY);
        const bad = [
          { ...good, headers: {} },
          { ...good, body: BODY.trim() },
          { ...good, body: '' },
          await signedPost(scheme, OTHER, BODY),
          ...Object.keys(good.headers).map((name) => ({
            ...good,
            headers: { ...good.headers, [name]: '1' },
          })),
        ];
        for (const options of bad)
          assert.equal(await status(`/${scheme}`, options), 401, JSON.stringify(options));
        assert.deepEqual(router.executor.podsOf(scheme), []);
        for (const options of [good, await signedPost(scheme, OLD, BODY, { headers: CHUNKED }), good]) {
          const { json } = await router.get(`/${scheme}`, options);
          assert.equal(json.bodySha256, sha256(BODY));
          assert.doesNotMatch(Object.keys(json.headers).join(), /x-fission-envoy/);
        }
        const labels = { trigger_name: scheme, policy: 'webhook' };
        // Envoy reports its counters only every few seconds, so the quick run leaves them out.
        if (padding) await scrapeUntil(router, 'fission_envoy_policy_refusals_total', labels, bad.length);
      });
    }

    test('a timestamp may be five minutes off', async () => {
      for (const scheme of ['stripe', 'slack', 'standard']) {
        const statuses = [310, 290, -290, -310].map((ageSeconds) =>
          status(`/${scheme}`, signedPost(scheme, CURRENT, BODY, { ageSeconds })),
        );
        assert.deepEqual(await Promise.all(statuses), [401, 200, 200, 401], scheme);
      }
    });

    test('one right signature among several is enough, unless it is of another version', async () => {
      const edited = async (scheme, name, edit) => {
        const options = await signedPost(scheme, CURRENT, BODY);
        return status(`/${scheme}`, {
          ...options,
          headers: { ...options.headers, [name]: edit(options.headers[name]) },
        });
      };
      const statuses = [
        edited('stripe', 'stripe-signature', (text) => text.replace(',', `,v1=${'0'.repeat(64)},v0=1,`)),
        edited('stripe', 'stripe-signature', (text) => text.replace('v1=', 'v0=')),
        edited('standard', 'webhook-signature', (text) => `v1a,AAAA v1,${'A'.repeat(43)}= ${text}`),
        edited('standard', 'webhook-signature', (text) => text.replace('v1,', 'v2,')),
      ];
      assert.deepEqual(await Promise.all(statuses), [200, 401, 200, 401]);
    });

    test('what the headers decide is answered before the body is sent', async () => {
      const signature = `X-Hub-Signature-256: sha256=${'0'.repeat(64)}`;
      const replyTo = (...lines) =>
        sendRaw(router.port, ['POST /untouched HTTP/1.1', 'Host: a', ...lines, '', ''].join('\r\n'));
      assert.match(await replyTo('Content-Length: 9'), /^HTTP\/1.1 401.*is not signed/s);
      assert.match(
        await replyTo('Content-Length: 9', 'X-Hub-Signature-256: x'),
        /^HTTP\/1.1 401.*malformed/s,
      );
      assert.match(await replyTo('Content-Length: 26214401', signature), /^HTTP\/1.1 413.*26214400 bytes/s);
    });

    test('a request without a body, a WebSocket and an async call get no further than others', async () => {
      const { headers } = await signedPost('github', CURRENT, BODY);
      assert.equal(await status('/untouched', { headers }), 401);
      assert.equal(
        await status('/untouched', { method: 'POST', body: 'x', headers: { ...headers, ...ASYNC } }),
        401,
      );
      await assert.rejects(
        once(new WebSocket(`ws://127.0.0.1:${router.port}/untouched`, { headers }), 'open'),
        /401/,
      );
      const stray = { ...headers, connection: 'Upgrade', upgrade: 'websocket' };
      assert.equal(await status('/untouched', { method: 'POST', body: BODY, headers: stray }), 401);
      assert.deepEqual(router.executor.podsOf('untouched'), []);
    });

    test('an async call is checked before it is queued', async () => {
      const received = keepBodies(router, 'queued');
      assert.equal(await status('/queued/1', signedPost('github', OTHER, 'forged')), 401);
      assert.equal(await status('/queued/1', signedPost('github', CURRENT, BODY)), 202);
      await until(() => received.length > 0);
      assert.deepEqual(
        received.map(({ body }) => String(body)),
        [BODY],
      );
    });

    test('max-body holds, and forgeries use up no rate limit', async () => {
      for (const headers of [{}, CHUNKED]) {
        const post = (length) =>
          status('/small', signedPost('github', CURRENT, 'x'.repeat(length), { headers }));
        assert.deepEqual([await post(100), await post(101)], [200, 413]);
      }
      const statuses = [];
      for (const secret of [OTHER, OTHER, OTHER, CURRENT, CURRENT, CURRENT])
        statuses.push(await status('/limited', signedPost('github', secret, BODY)));
      assert.deepEqual(statuses, [401, 401, 401, 200, 200, 429]);
    });

    test('a set that cannot be used closes its triggers, and no others', async () => {
      for (const path of ['/missing', '/public', '/crowd', '/unknown'])
        assert.equal(await status(path, signedPost('github', 'secret-1', BODY)), 503, path);
      assert.equal(await status('/open', { method: 'POST', body: BODY, headers: CHUNKED }), 200);
    });
  });
}
