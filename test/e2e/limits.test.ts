import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { test } from 'node:test';
import { sendRaw, times } from '../support/client.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

async function start(t, env) {
  const router = await startRouter({
    objects: [served('warm'), served('cold', { requestsPerPod: 1000 })],
    env,
  });
  t.after(() => router.stop());
  return router;
}

test('slow headers and idle connections are ended, but not a slow function', async (t) => {
  const router = await start(t, {
    FISSION_ENVOY_HEADERS_TIMEOUT: '500ms',
    FISSION_ENVOY_IDLE_TIMEOUT: '700ms',
  });
  const [slow, silent, kept, patient] = await Promise.all([
    sendRaw(router.port, 'GET /warm HTTP/1.1\r\nHost: router\r\n'),
    sendRaw(router.port, ''),
    sendRaw(router.port, 'GET /readyz HTTP/1.1\r\nHost: router\r\n\r\n'),
    router.get('/warm?ms=1500'),
  ]);
  assert.match(slow, /^HTTP\/1.1 408 .*FISSION_ENVOY_HEADERS_TIMEOUT$/s);
  assert.equal(silent, '');
  assert.match(kept, /^HTTP\/1.1 200 /);
  assert.equal(patient.status, 200);
});

test('headers just under the limit pass, cold and warm, and too many are refused by name', async (t) => {
  const router = await start(t);
  for (const temperature of ['cold', 'warm']) {
    const { json } = await router.get('/warm', { headers: { big: 'a'.repeat(1_000_000) } });
    assert.equal(json.headers.big.length, 1_000_000, temperature);
  }
  const headers = Object.fromEntries(times(2001, (index) => [`h${index}`, '1']));
  const { status, text } = await router.get('/warm', { headers });
  assert.equal(status, 431);
  assert.match(text, /2000 headers/);
});

test('near its memory limit Envoy refuses new requests, and serves again once there is room', async (t) => {
  const router = await start(t, { FISSION_ENVOY_HEAP_MIB: '96' });
  await router.get('/warm');
  const running = router.get('/warm?hold');
  const [pod] = router.executor.podsOf('warm');
  await until(() => pod.held.length === 1);

  router.executor.pause('cold');
  const callers = new AbortController();
  const upload = { method: 'POST', body: Buffer.alloc(4_000_000), signal: callers.signal };
  setMaxListeners(0, callers.signal);
  const uploads = times(80, () => router.get('/cold', upload));
  assert.match((await router.serves('/', 503)).text, /FISSION_ENVOY_HEAP_MIB$/);
  pod.release();
  assert.equal((await running).status, 200);

  router.write('objects.yaml', served('warm'));
  callers.abort();
  await Promise.all(uploads);
  await router.serves('/warm');
});
