import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, test } from 'node:test';
import { times } from '../support/client.js';
import { served } from '../support/manifests.js';
import { freePort, runCli } from '../support/program.js';
import { Router } from '../support/router.js';
import { until } from '../support/until.js';

async function failedStart(env, ...args) {
  const ports = ['--routerPort', await freePort(), '--routerInternalPort', await freePort()];
  const { code, stderr } = await runCli(['serve', '--specs', 'examples', ...ports, ...args], {
    METRICS_ADDR: String(await freePort()),
    ...env,
  });
  assert.equal(code, 1, stderr);
  assert.doesNotMatch(stderr, /^\s+at /m, 'no stack trace');
  return stderr;
}

describe('a start that cannot work says why', { concurrency: 2 }, () => {
  const settings = [
    ['ROUTER_ROUND_TRIP_TIMEOUT', '50', /a duration .* such as 50ms/],
    ['ROUTER_ROUNDTRIP_TIMEOUT_EXPONENT', '1.5', /a whole number/],
    ['ROUTER_ROUND_TRIP_MAX_RETRIES', 'many', /a whole number/],
    ['ROUTER_STREAM_IDLE_TIMEOUT', '0s', /1ms or more/],
    ['ROUTER_ENDPOINTSLICE_CACHE_MODE', 'maybe', /one of on, off/],
    ['USE_ENCODED_PATH', 'yes', /true or false/],
    ['METRICS_ADDR', 'here', /PORT or HOST:PORT/],
  ];
  for (const [name, value, form] of settings) {
    test(`${name}=${value}`, async () => {
      const stderr = await failedStart({ [name]: value });
      assert.ok(stderr.includes(`${name} is "${value}"`), stderr);
      assert.match(stderr, form);
    });
  }

  test('bad flags', async () => {
    assert.match(await failedStart({}, '--executorUrl', 'executor'), /--executorUrl.*must be a URL/);
    assert.match(await failedStart({}, '--routerPort', '8889', '--routerInternalPort', '0'), /must differ/);
    assert.match(await failedStart({}, '--no-envoy'), /--no-envoy needs --xds-addr/);
    assert.match(await failedStart({}, '--specs', 'no-such-folder'), /no-such-folder/);
  });

  test('no Envoy', async () => {
    assert.match(
      await failedStart({ ENVOY_BIN: '/no/such/envoy' }),
      /ENVOY_BIN is \/no\/such\/envoy.*unset it/,
    );
  });

  test('a busy port', async (context) => {
    const port = await freePort();
    const server = net.createServer().listen(port);
    context.after(() => server.close());
    await once(server, 'listening');
    assert.match(await failedStart({}, '--routerPort', port), new RegExp(`:${port}.*--routerPort`));
    assert.match(await failedStart({}, '--xds-addr', `127.0.0.1:${port}`), /--xds-addr/);
    assert.match(await failedStart({ METRICS_ADDR: String(port) }), /METRICS_ADDR/);
  });
});

test('when /readyz first answers 200, every route is served', async (context) => {
  const names = times(1500, (index) => `f${index}`);
  const router = await Router.create({ objects: names.map((name) => served(name)), separateEnvoy: true });
  context.after(() => router.stop());
  await router.startEnvoy();
  router.startControlPlane();
  await until(async () => (await router.get('/readyz')).status !== 0, { timeoutMs: 60_000, pauseMs: 1 });
  // A method that the trigger lacks shows its route without waking its function.
  const sample = names.filter((_, index) => index % 25 === 0);
  const replies = await Promise.all(sample.map((name) => router.get(`/${name}`, { method: 'PUT' })));
  assert.deepEqual(
    replies.map(({ status }) => status),
    sample.map(() => 405),
  );
  assert.equal((await router.get('/readyz')).status, 200);
});
