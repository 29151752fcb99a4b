/** Versions, policies and async calls on the page of `dev`, in a browser at a phone's width. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { after, before, test } from 'node:test';
import { ID } from '../support/async.js';
import { launchBrowser, openTab } from '../support/browser.js';
import { times } from '../support/client.js';
import { environment, owner, packaged, project } from '../support/dev-project.js';
import { alias, annotated, trigger, version } from '../support/manifests.js';
import { freePort } from '../support/program.js';
import { statusPageOf } from '../support/status-page.js';
import { until } from '../support/until.js';

const WIDTH = 390;
const to = (name, reference = {}) => ({ methods: ['GET', 'POST'], functionref: { name, ...reference } });
const snapshot = (name) => ({ environment: { name: 'node' }, package: { packageref: { name } } });
const replying = (body) => `module.exports = async () => ({ status: 200, body: '${body}' });`;
const JOB = `module.exports = async ({ request: { query } }) => {
  while (query.until && !require('fs').existsSync(query.until)) await new Promise((go) => setTimeout(go, 10));
  console.log('job ran');
  if (query.unless && !require('fs').existsSync(query.unless)) return { status: 409, body: '<b>not mended' };
  if (query.unless) require('fs').writeFileSync(query.unless, 'delivered');
  return { status: Number(query.status ?? 200) };
};`;

const CHATTY = `module.exports = async () => (console.log('W'.repeat(3e6)), { status: 200 });`;

const own = owner(after);
const shop = project(own, {
  'specs/alias.yaml': [
    alias('prod', 'cart', { version: 'cart-v1', weight: 30, secondaryVersion: 'cart-v2' }),
  ],
  'specs/all.yaml': [
    environment('node', 'node-env'),
    packaged('old', 'node', { literal: replying('old'), trigger: false }),
    packaged('cart', 'node', { literal: replying('new'), trigger: false }),
    version('cart', 1, snapshot('old')),
    version('cart', 2, snapshot('cart')),
    trigger('live', to('cart', { alias: 'prod' })),
    trigger('pinned', to('cart', { version: 'cart-v1' })),
    trigger('lost', to('cart', { alias: 'absent' })),
    trigger('limited', to('cart'), annotated({ 'rate-limit': '1/h', 'max-body': '1Ki' })),
    trigger('mistyped', to('cart'), annotated({ 'rate-limt': '1/s' })),
    packaged('job', 'node', {
      literal: JOB,
      trigger: false,
      requestsPerPod: 100,
      invocation: { retry: { maxAttempts: 2, backoffBase: '10ms' } },
    }),
    trigger('later', { ...to('job'), invocationMode: 'async' }),
    trigger('direct', to('job')),
    packaged('slow', 'node', {
      literal: JOB,
      trigger: false,
      invocation: { retry: { backoffBase: '4m', jitter: false } },
    }),
    packaged('typo', 'node', { literal: 'this is not js(' }),
    packaged('chatty', 'node', { literal: CHATTY }),
    trigger('patient', { ...to('slow'), invocationMode: 'async' }),
  ],
});
let dev, page, complaints, shows;

before(async () => {
  const env = { FISSION_ENVOY_STATUS_ADDR: String(await freePort()), FISSION_ENVOY_ASYNC_CONCURRENCY: '1' };
  dev = await shop.dev([], env);
  const browser = await launchBrowser();
  own(() => browser.close());
  const { url } = await statusPageOf(dev.program);
  ({ page, complaints, shows } = await openTab(browser, url, { viewport: { width: WIDTH, height: 800 } }));
});

const row = (section, text) => `${section} tbody tr:has-text("${text}")`;
const fact = (term) => `#async-calls .facts div:has(dt:text-is("${term}")) dd`;
const queueShows = (term, value) => shows(fact(term), value);
const queueCount = async (term) => Number(await page.locator(fact(term)).innerText());
const enqueue = async (query) =>
  (await dev.get(`/later?${query}`, { method: 'POST', body: 'private' })).headers[ID];

async function explain(path) {
  await page.getByLabel('URL or path').fill(path);
  await page.getByLabel('URL or path').press('Enter');
  await shows('#explain .summary', `default${path}`);
}

test('a trigger shows its version, or where its alias leads, and follows the alias', async () => {
  await shows(row('#triggers', 'default/pinned'), 'cart:cart-v1');
  await shows(row('#triggers', 'default/lost'), /Not served: .*absent/);
  await explain('/live');
  for (const section of ['#triggers', '#explain'])
    await shows(section, 'cart:prod → cart-v1 (30), cart-v2 (70)');
  shop.write('specs/alias.yaml', [alias('prod', 'cart', { version: 'cart-v2' })]);
  for (const section of ['#triggers', '#explain']) await shows(section, /cart:prod → cart-v2$/);
});

test('each version runs its own code, and has its own pods', async () => {
  assert.deepEqual([(await dev.get('/pinned')).text, (await dev.get('/live')).text], ['old', 'new']);
  for (const name of ['cart-v1', 'cart-v2']) {
    await shows(row('#functions', name), '127.0.0.1');
    await shows('#cold-starts', name);
  }
});

test('a trigger shows its policies, and counts what each refuses', async () => {
  const limited = row('#triggers', 'default/limited');
  await shows(limited, 'rate-limit: 1/h');
  assert.equal((await dev.get('/limited')).status, 200);
  assert.equal((await dev.get('/limited')).status, 429);
  await shows(limited, '1 refused: rate-limit');
  assert.equal((await dev.get('/limited')).status, 429);
  await shows(limited, '2 refused: rate-limit');
  await explain('/limited');
  await shows('#explain', 'max-body: 1Ki');
});

test('a mistyped policy is red, with its remedy and the requests that it has cost', async () => {
  const mistyped = row('#triggers', 'default/mistyped');
  await shows(`${mistyped} .badge.bad`, 'InvalidPolicy');
  await shows(mistyped, 'Write "fission-envoy.io/rate-limit".');
  assert.equal((await dev.get('/mistyped')).status, 503);
  await shows(mistyped, '1 refused: invalid');
});

test("a search finds an alias's version, and refusals", async () => {
  for (const [q, name] of [
    ['→ cart-v2', 'live'],
    ['2 refused: rate-limit', 'limited'],
  ]) {
    await page.getByLabel('Search triggers').fill(q);
    await shows('#triggers tbody tr:only-child', `default/${name}`);
  }
  await page.getByLabel('Search triggers').fill('');
});

test('an async trigger is marked as one, also where it is explained', async () => {
  await shows(`${row('#triggers', 'default/later')} .badge`, 'async');
  await explain('/later');
  await shows('#explain', 'as an async call');
});

test('the queue shows what is due and what has been taken, until it is empty', async () => {
  await enqueue(`until=${shop.at('go')}`);
  await queueShows('Taken for delivery', /^1$/);
  await Promise.all(times(2, () => enqueue('')));
  // How far ahead of its deliveries the router takes calls is its own affair.
  await until(async () => (await queueCount('Due')) + (await queueCount('Taken for delivery')) === 3);
  fs.writeFileSync(shop.at('go'), '');
  for (const term of ['Due', 'Taken for delivery', 'Dead letters']) await queueShows(term, /^0$/);
});

test('a call that waits for a retry is counted', async () => {
  await dev.get('/patient?status=500', { method: 'POST' });
  await queueShows('Waiting for a retry', /^1$/);
});

test('a dead letter shows its function, reason, attempts and last status', async () => {
  for (const [status, text] of [
    [404, /default\/job\s+http_4xx\s+1\s+404/],
    [500, /default\/job\s+retries.exhausted\s+2\s+500/],
  ]) {
    const letter = page.locator(row('#async-calls', await enqueue(`status=${status}`)));
    assert.match(await letter.innerText(), text);
  }
  await queueShows('Dead letters', /^2$/);
  assert.match(await page.locator('#async-calls tbody tr').first().innerText(), /exhausted/);
  assert.doesNotMatch(await page.locator('#async-calls').innerText(), /private/);
});

let newest;

test('many dead letters are paged and searched, the newest first', async () => {
  await Promise.all(times(51, () => enqueue('status=400')));
  await queueShows('Dead letters', /^53$/);
  newest = await enqueue(`unless=${shop.at('mended')}`);
  await shows('#async-calls tbody tr:first-child', newest);
  await shows('#async-calls', 'Page 1 of 3, 54 in all');
  await page.getByLabel('Search async calls').fill('exhausted');
  await shows('#async-calls tbody tr:only-child', '500');
  await page.getByLabel('Search async calls').fill('mended');
  await shows('#async-calls tbody tr:only-child', newest);
  const found = async (q) =>
    (await (await fetch(new URL(`/api/async-calls?q=${q}`, page.url()))).json()).total;
  assert.deepEqual([await found('409'), await found('400')], [1, 51]);
  await page.getByLabel('Search async calls').fill('');
});

test('a page from another origin can neither read the dead letters nor send one again', async (t) => {
  const stranger = http.createServer((_request, response) => response.end('elsewhere'));
  await once(stranger.listen(0, '127.0.0.1'), 'listening');
  t.after(() => stranger.close().closeAllConnections());
  const other = (await openTab(page.context().browser(), `http://127.0.0.1:${stranger.address().port}`)).page;
  const redrive = new URL(`/api/redrive?${new URLSearchParams({ id: newest })}`, page.url());
  const outcomes = await other.evaluate(
    ([list, action]) =>
      Promise.allSettled([fetch(list), fetch(action, { method: 'POST', mode: 'no-cors' })]).then((all) =>
        all.map(({ status }) => status),
      ),
    [new URL('/api/async-calls', page.url()).href, redrive.href],
  );
  assert.deepEqual(outcomes, ['rejected', 'rejected']);
  await other.close();
  for (const headers of [{}, { origin: 'null' }])
    assert.equal((await fetch(redrive, { method: 'POST', headers })).status, 403);
  assert.equal((await fetch(redrive)).status, 404);
  assert.equal((await (await fetch(new URL('/api/async-calls', page.url()))).json()).dead, 54);
});

test('a dead letter opens with its request and last answer, and a button sends it again', async () => {
  await page.getByRole('link', { name: newest }).click();
  for (const text of ['POST /later?unless=', '409', '<b>not mended']) await shows('#dead-letter', text);
  fs.writeFileSync(shop.at('mended'), '');
  await page.getByRole('button', { name: 'Send it again' }).click();
  await shows('#dead-letter', 'It is in the queue again.');
  await page.getByRole('button', { name: 'Close' }).click();
  await until(() => fs.readFileSync(shop.at('mended'), 'utf8') === 'delivered');
  await queueShows('Dead letters', /^53$/);
});

test('a function that fails is first, with the time when it began, and has a view of its own', async () => {
  await dev.get('/direct?status=502');
  await shows('#connection', 'Degraded');
  await shows('#notice', /function default\/job are failing. It began at \d/);
  await shows('#function-traffic tbody tr:first-child', /^default\/job$/);
  await shows(row('#trigger-traffic', 'default/direct'), 'failing since');
  assert.equal(await page.locator(`${row('#functions', 'default/job')} .badge.good`).count(), 0);
  assert.ok(
    (await page.locator('#function-traffic svg.bad rect:not(.step)').first().boundingBox()).height > 0,
  );

  await page.locator('#function-traffic').getByRole('link', { name: 'default/job' }).click();
  for (const text of ['502', 'default/direct', 'job ran']) await shows('#function', text);
  await page.keyboard.press('Escape');
  await page.locator('#function-traffic').getByRole('link', { name: 'default/cart' }).click();
  await shows('#function', 'default/cart:cart-v2');
  await page.keyboard.press('Escape');
});

test('requests show whom a guard has refused, and successes once the reader watches', async () => {
  await page.getByLabel('Requests by trigger').fill('limited');
  await shows('#requests tbody tr:first-child', 'rate-limit');
  await shows('#requests tbody tr:first-child', '127.0.0.1');
  await page.getByLabel('Requests by trigger').fill('pinned');
  await page.getByLabel('Watch all').check();
  await shows('#requests', 'Watching.');
  await dev.get('/pinned');
  await shows('#requests tbody', 'default/cart:cart-v1');
});

test('code that did not load is no good cold start', async () => {
  assert.equal((await dev.get('/typo')).status, 500);
  await shows(row('#cold-starts', 'default/typo'), 'its code did not load');
  assert.equal(await page.locator(row('#cold-starts', 'did not load')).count(), 1);
});

test('a very long line of output is cut before it is logged', async () => {
  await dev.get('/chatty');
  const { msg } = await until(() => dev.program.logs.find((line) => line.msg.startsWith('WWW')));
  assert.match(msg, /^W{32768}… \(2967232 more characters\)$/);
});

test('nothing is off screen, and the browser has no complaint', async () => {
  const rights = await page
    .locator('main *')
    .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().right));
  assert.ok(Math.max(...rights) <= WIDTH);
  assert.deepEqual(complaints, []);
});
