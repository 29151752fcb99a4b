/**
 * Outlasts the timers that docs/reference/resilience.md lists. The tests run at once, and none is held after the first
 * moments, since that would refresh what the timers are to find idle.
 */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { served, STRICT } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { shortOrLong } from '../support/soak.js';
import { until } from '../support/until.js';

const LONG_MS = shortOrLong(65_000, 335_000);
const PATIENT = { functionTimeout: 900 };
const SLOW_TO_START = { ExecutionStrategy: { ExecutorType: 'poolmgr', SpecializationTimeout: 900 } };

/** Envoy closes a connection to the control plane after an hour without a stream. */
function shortenIdleLinks({ static_resources }) {
  for (const cluster of static_resources.clusters)
    for (const options of Object.values(cluster.typed_extension_protocol_options ?? {}))
      options.common_http_protocol_options = { ...options.common_http_protocol_options, idle_timeout: '2s' };
}

const router = await startRouter({
  separateEnvoy: shortenIdleLinks,
  env: { FISSION_ENVOY_IDLE_TIMEOUT: '5s' },
  objects: [
    served('cold', PATIENT),
    served('warm', PATIENT),
    served('strict', PATIENT, STRICT),
    served('unborn', { ...PATIENT, InvokeStrategy: SLOW_TO_START }),
    served('stream', { streaming: { idleTimeoutSeconds: 900 } }),
    served('socket'),
    served('streaming-socket', { streaming: {} }),
    served('half-minute'),
    served('later'),
  ],
});
after(() => router.stop());
await router.get('/warm');

describe(`after ${LONG_MS / 1000} s of silence`, { concurrency: true, timeout: LONG_MS + 60_000 }, () => {
  for (const name of ['cold', 'warm', 'strict']) {
    test(`a ${name} call gets its reply`, async () => {
      const { status, error } = await router.get(`/${name}?ms=${LONG_MS}`);
      assert.deepEqual([status, error], [200, undefined]);
    });
  }

  test('a held upload gets its pod', async () => {
    router.executor.delay('unborn', LONG_MS);
    const { json } = await router.get('/unborn', { method: 'POST', body: Buffer.alloc(4e6) });
    assert.equal(json?.bodyLength, 4e6);
    assert.equal(router.executor.addressCallsFor('unborn').length, 1);
  });

  test('a cold start of 30 s succeeds with the default timeouts', async () => {
    router.executor.delay('half-minute', 30_000);
    const { status, json } = await router.get('/half-minute', { method: 'POST', body: Buffer.alloc(1000) });
    assert.deepEqual([status, json.bodyLength], [200, 1000]);
  });

  test('a stream that began cold goes on', async () => {
    const { json, error } = await router.get(`/stream?chunk&ms=${LONG_MS}`);
    assert.deepEqual([json?.method, error], ['GET', undefined]);
  });

  for (const name of ['socket', 'streaming-socket']) {
    test(`a ${name} that was opened cold echoes, and closes cleanly`, async () => {
      const socket = new WebSocket(`ws://127.0.0.1:${router.port}/${name}`);
      await once(socket, 'open');
      const closed = once(socket, 'close');
      await sleep(LONG_MS);
      socket.send('ping');
      assert.equal(String((await Promise.race([once(socket, 'message'), closed]))[0]), 'ping');
      socket.close(1000);
      assert.equal((await closed)[0], 1000);
    });
  }
});

test('once they have all ended, the same Envoy wakes another function', async () => {
  await until(() => router.executor.slotsTaken('strict') === 0);
  assert.equal((await router.get('/later')).status, 200);
  assert.ok(router.envoy.alive, router.envoy.stderr);
});
