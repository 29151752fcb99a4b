import assert from 'node:assert/strict';
import http from 'node:http';
import { describe, test } from 'node:test';
import { tally, times } from '../support/client.js';
import { answerWith } from '../support/function-behaviour.js';
import { running, start } from '../support/shutdown.js';
import { until } from '../support/until.js';
import { exchange, head, stallOnce } from '../support/wire.js';

describe('on SIGTERM', { concurrency: 2 }, () => {
  test("a held upload's reply waits for a client that stalls near its end", async (context) => {
    const router = await start(context, { env: { FISSION_ENVOY_SHUTDOWN_DELAY: '1m' } });
    const reply = Buffer.alloc(8e6);
    answerWith(router, 'strict', (request, response) =>
      request.resume().on('end', () => response.end(reply)),
    );
    void router.process.stop();
    await router.serves('/readyz', 503);
    const upload = head('POST /strict HTTP/1.1', 'Host: a', 'Content-Length: 20000') + 'x'.repeat(20_000);
    // How much is buffered on the way varies. A stall outlasts Envoy's drain timeout and then its lingering, 5 s each.
    const replies = times(36, (index) => exchange(router.port, upload, stallOnce(index * 200_000, 12_000)));
    assert.deepEqual(tally((await Promise.all(replies)).map(({ body }) => body.length)), {
      [reply.length]: 36,
    });
  });

  test('the stream that tells the control plane of refusals does not hold the drain up', async (context) => {
    const router = await start(context);
    assert.equal((await router.get('/nowhere')).status, 404);
    await until(async () => (await router.stat('^cluster.control-plane.replica.upstream_rq_active$')) === 1);
    assert.equal(await router.process.stop(), 0);
    assert.doesNotMatch(router.process.stderr, /outlasted/);
  });

  test('during the delay the router is unready but serves, and sheds its connections', async (context) => {
    const router = await start(context, { env: { FISSION_ENVOY_SHUTDOWN_DELAY: '1m' } });
    const agent = new http.Agent({ keepAlive: true });
    context.after(() => agent.destroy());
    void router.process.stop();
    await router.serves('/readyz', 503);
    assert.equal((await router.get('/router-healthz')).status, 200);
    assert.equal((await router.get('/cold')).status, 200);
    const { headers } = await until(async () => {
      const reply = await router.get('/cold', { agent });
      return reply.headers.connection === 'close' && reply;
    });
    assert.deepEqual(
      Object.keys(headers).filter((name) => name.includes('envoy')),
      [],
    );
  });

  test('a request that outlasts the timeout is cut, and its slot still goes back', async (context) => {
    const router = await start(context, { env: { GRACEFUL_SHUTDOWN_TIMEOUT: '200ms' } });
    const { reply } = await running(router, 'strict');
    assert.equal(await router.process.stop(), 0);
    assert.ok((await reply).error);
    assert.equal(router.executor.slotsTaken('strict'), 0);
  });

  test("someone else's Envoy is left ready and serving", async (context) => {
    const router = await start(context, { separateEnvoy: true });
    await router.get('/warm');
    assert.equal(await router.process.stop(), 0);
    assert.equal((await router.get('/readyz')).status, 200);
    assert.equal((await router.get('/warm')).status, 200);
  });
});
