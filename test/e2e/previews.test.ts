import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { ASYNC, ID, IN_MEMORY } from '../support/async.js';
import { times } from '../support/client.js';
import { keyFolder, withKey } from '../support/keys.js';
import { alias, annotated, fn, served, trigger, version } from '../support/manifests.js';
import { runCli } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { signedPost } from '../support/webhook-senders.js';

const ROOMY = { requestsPerPod: 100 };
const PREVIEW = { preview: 'true' };
const TO_PROD = { functionref: { type: 'name', name: 'shop', alias: 'prod' } };
const WEIGHTS = { functionref: { type: 'function-weights', functionweights: { shop: 100, other: 0 } } };

const keys = keyFolder({ partners: { acme: 'acme-secret' } });
const router = await startRouter({
  objects: [
    fn('shop', { ...ROOMY, state: { sticky: { source: 'header', name: 'x-user' } } }),
    fn('other', ROOMY),
    [1, 2, 3].map((sequence) => version('shop', sequence, ROOMY)),
    version('other', 1, ROOMY),
    alias('prod', 'shop', { version: 'shop-v1' }),
    alias('next', 'shop', { version: 'shop-v2', weight: 50, secondaryVersion: 'shop-v3' }),
    alias('broken', 'shop', { version: 'shop-v9' }),
    trigger('shop', { ...TO_PROD, relativeurl: '/shop/{item}' }, annotated(PREVIEW)),
    trigger('plain', TO_PROD),
    trigger('canary', WEIGHTS, annotated(PREVIEW)),
    trigger('private', TO_PROD, annotated({ ...PREVIEW, 'allow-from': '192.0.2.0/24' })),
    trigger(
      'signed',
      { ...TO_PROD, methods: ['POST'] },
      annotated({ ...PREVIEW, webhook: 'github:partners' }),
    ),
    fn('cart', { ...ROOMY, state: { sticky: { source: 'header', name: 'X-Api-Key' } } }),
    [1, 2].map((sequence) => version('cart', sequence, ROOMY)),
    alias('split', 'cart', { version: 'cart-v1', weight: 50, secondaryVersion: 'cart-v2' }),
    trigger(
      'cart',
      { functionref: { type: 'name', name: 'cart', alias: 'split' } },
      annotated({ 'api-keys': 'partners' }),
    ),
  ],
  env: { ...IN_MEMORY, FISSION_ENVOY_KEYS_DIR: keys.folder },
});
after(() => router.stop().then(() => keys.remove()));

const preview = (path, name, headers = {}) =>
  router.get(path, { headers: { 'x-fission-preview': name, ...headers } });
const versionIn = ({ status, json }) =>
  status === 200 ? json.headers['x-fission-function-version'] : status;

test('the header names a version that has no traffic, and the function gets its variables', async () => {
  for (const headers of [{}, { 'x-user': 'ada' }]) {
    const reply = await preview('/shop/caf%C3%A9', 'shop-v3', headers);
    assert.equal(versionIn(reply), 'shop-v3');
    assert.ok(reply.json.headers['x-fission-params-item']);
  }
  assert.equal(versionIn(await router.get('/shop/tea')), 'shop-v1');
});

test('an alias splits its previews, and keeps a sticky key to one version', async () => {
  const seen = async (headers) =>
    new Set((await Promise.all(times(40, () => preview('/shop/tea', 'next', headers)))).map(versionIn));
  assert.deepEqual(await seen({}), new Set(['shop-v2', 'shop-v3']));
  assert.equal((await seen({ 'x-user': 'ada' })).size, 1);
});

test('a name that leads nowhere gets 404, also for an async call', async () => {
  for (const name of ['shop-v9', 'broken', 'other-v1', 'shop', 'SHOP-V2', '', 'shop-v2,shop-v3', '%REQ(a)%'])
    for (const headers of [{}, ASYNC])
      assert.equal((await preview('/shop/tea', name, headers)).status, 404, String(name));
});

test('a function of weight 0 can be previewed, and an async call keeps its version', async () => {
  assert.equal(versionIn(await preview('/canary', 'other-v1')), 'other-v1');
  assert.equal((await preview('/canary?later', 'other-v1', ASYNC)).status, 202);
  const calls = () => router.executor.podsOf('other').flatMap(({ requests }) => requests);
  const { headers } = await until(() => calls().find(({ path }) => path.endsWith('?later')));
  assert.equal(headers['x-fission-function-version'], 'other-v1');
});

test('a preview does not swallow the production call that has its dedup key', async () => {
  const idOf = async (headers) =>
    (
      await router.get('/shop/tea?hold', {
        headers: { ...ASYNC, 'x-fission-dedup-key': 'order-1', ...headers },
      })
    ).headers[ID];
  const named = { 'x-fission-preview': 'shop-v2' };
  const [first, repeat, production] = [await idOf(named), await idOf(named), await idOf({})];
  assert.deepEqual([first === repeat, first === production], [true, false]);
});

test('only a sender whose signature is right learns that a name is unknown', async () => {
  const statuses = [];
  for (const secret of ['wrong', 'acme-secret'])
    for (const name of ['shop-v2', 'shop-v9']) {
      const options = await signedPost('github', secret, 'event', { headers: { 'x-fission-preview': name } });
      statuses.push((await router.get('/signed', options)).status);
    }
  assert.deepEqual(statuses, [401, 401, 200, 404]);
});

test('a function that is sticky by X-Api-Key keeps a caller to one version behind api-keys', async () => {
  const replies = await Promise.all(times(30, () => router.get('/cart', withKey('acme-secret'))));
  assert.match([...new Set(replies.map(versionIn))].join(), /^cart-v\d$/);
});

test('elsewhere the header does nothing', async () => {
  for (const name of ['shop-v2', 'shop-v9'])
    assert.equal(versionIn(await preview('/plain', name)), 'shop-v1');
});

test('a caller whom a guard refuses cannot tell which names exist', async () => {
  for (const name of ['shop-v2', 'shop-v9']) assert.equal((await preview('/private', name)).status, 403);
});

test('every reply tells caches that it depends on the header', async () => {
  for (const reply of [await router.get('/shop/tea'), await preview('/shop/tea', 'shop-v2')])
    assert.equal(reply.headers.vary, 'X-Fission-Preview,Origin');
});

test('explain names the version', async () => {
  const explain = async (name) =>
    (
      await runCli([
        'explain',
        'GET',
        '/shop/tea',
        '-H',
        `X-Fission-Preview: ${name}`,
        '--specs',
        router.specs,
      ])
    ).stdout;
  assert.match(await explain('next'), /as a preview of shop-v2 or shop-v3.*shop:next -> shop-v2/s);
  assert.match(await explain('shop-v9'), /answers 404/);
});

test('a new version can be previewed at once, and in a sharded table too', async () => {
  router.write('more.yaml', [version('shop', 4, ROOMY), ...times(100, (index) => served(`filler-${index}`))]);
  await until(async () => versionIn(await preview('/shop/tea', 'shop-v4')) === 'shop-v4');
  await router.serves('/filler-99');
  assert.equal((await preview('/shop/tea', 'shop-v9')).status, 404);
  assert.equal((await preview('/private', 'shop-v9')).status, 403);
});
