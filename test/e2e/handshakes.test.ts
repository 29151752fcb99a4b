/** A WebSocket's handshake does not wait where other requests do, but it is refused, logged and counted as they are. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { WebSocket } from 'ws';
import { times } from '../support/client.js';
import { fn, served, trigger } from '../support/manifests.js';
import { scrapeUntil, select } from '../support/metrics.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { HANDSHAKE } from '../support/wire.js';

async function start(t, options) {
  const router = await startRouter({ objects: served('chat', { requestsPerPod: 100 }), ...options });
  t.after(() => router.stop());
  return Object.assign(router, { shake: () => router.get('/chat', { headers: HANDSHAKE }) });
}

async function open(t, router, query = '', headers = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${router.port}/chat${query}`, { headers });
  t.after(() => socket.terminate());
  await once(socket, 'open');
  return socket;
}

test("the activator's refusal of a handshake is Fission's error, and is counted", async (t) => {
  const router = await start(t, { env: { FISSION_ENVOY_QUEUE_TIMEOUT: '200ms' } });
  router.executor.overrides.set('chat', () => ({ status: 429, body: 'limit reached\n' }));
  const { status, json, headers } = await router.shake();
  assert.deepEqual([status, json.component, json.reason], [429, 'executor', 'capacity_exceeded']);
  assert.match(json.traceId, /^[0-9a-f]{32}$/);
  assert.deepEqual(
    Object.keys(headers).filter((name) => name.startsWith('x-fission-envoy-')),
    [],
  );
  await scrapeUntil(router, 'fission_invocation_failures_total', { reason: 'capacity_exceeded' }, 1);
});

test('a handshake whose function is deleted while it waits gets 404', async (t) => {
  const router = await start(t);
  router.executor.pause('chat');
  const reply = router.shake();
  await until(() => router.executor.callsFor('chat').length > 0);
  router.write('objects.yaml', [fn('other')]);
  assert.equal((await reply).status, 404);
});

test('the access log says how long a handshake was held', async (t) => {
  const router = await start(t, { env: { DISPLAY_ACCESS_LOG: 'true' } });
  router.executor.delay('chat', 300);
  (await open(t, router)).close();
  const line = await until(() => router.process.stdout.split('\n').find((text) => text.includes('/chat')));
  assert.ok(JSON.parse(line).held_ms >= 300, line);
});

test('an open WebSocket keeps nothing in the holding listener', async (t) => {
  const router = await start(t);
  await open(t, router);
  assert.equal(await router.hooked(), 0);
});

test('a handshake that waits is not among the HTTP requests in flight', async (t) => {
  const router = await start(t, { objects: [served('chat'), served('page')] });
  for (const name of ['chat', 'page']) router.executor.pause(name);
  void router.shake();
  await until(() => router.executor.callsFor('chat').length > 0);
  void router.get('/page');
  const samples = await scrapeUntil(router, 'http_requests_in_flight', { path: '/page' }, 1);
  assert.deepEqual(select(samples, 'http_requests_in_flight', { path: '/chat' }), []);
});

test('a handshake may come as near to the limits on headers as any request', async (t) => {
  const router = await start(t, { env: { FISSION_ENVOY_HEAP_MIB: 192 } });
  await open(t, router, `?${'a'.repeat(32_000)}`);
  await open(t, router, '', Object.fromEntries(times(91, (index) => [`h${index}`, '1'])));
});

test('a handshake whose path goes to another trigger while it waits is told to come again', async (t) => {
  const router = await start(t, { objects: [served('chat'), served('marker')] });
  const resume = router.executor.pause('chat');
  const reply = router.shake();
  await until(() => router.executor.callsFor('chat').length > 0);
  router.write('objects.yaml', [
    fn('chat', { requestsPerPod: 100 }),
    served('page'),
    trigger('other', { relativeurl: '/chat', functionref: { type: 'name', name: 'page' } }),
  ]);
  await router.serves('/marker', 404);
  resume();
  const { status, text, headers } = await reply;
  assert.deepEqual([status, headers['retry-after']], [503, '1']);
  assert.match(text, /the trigger changed/);
});
