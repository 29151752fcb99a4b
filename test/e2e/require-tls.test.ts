import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { after, test } from 'node:test';
import { ASYNC, IN_MEMORY } from '../support/async.js';
import { rotateCertificates } from '../support/edge.js';
import { guarded } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { freePort, runCli } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';

const [PROXY, STRANGER] = ['127.0.0.2', '127.0.0.1'];
const REQUIRED = { 'require-tls': 'true' };
const [folder, tlsPort] = [scratchFolder({ after }), await freePort()];
rotateCertificates(folder);
const router = await startRouter({
  objects: [
    guarded('safe', REQUIRED, { prefix: '/safe', methods: ['GET', 'HEAD', 'POST'] }),
    guarded('asleep', REQUIRED),
    guarded('job', { ...REQUIRED, 'keep-result': '1h' }),
    guarded('open', { 'require-tls': 'false' }),
    guarded('mistyped', { 'require-tls': 'yes' }),
  ],
  env: {
    FISSION_ENVOY_TLS_PORT: tlsPort,
    FISSION_ENVOY_TLS_DIR: folder,
    FISSION_ENVOY_TRUSTED_PROXIES: PROXY,
    ...IN_MEMORY,
  },
});
after(() => router.stop());

async function call(scheme, path, { from = STRANGER, ...options } = {}) {
  const [client, port] = scheme === 'https' ? [https, tlsPort] : [http, router.port];
  const connection = { host: '127.0.0.1', port, localAddress: from, rejectUnauthorized: false, agent: false };
  const [reply] = await once(client.request({ ...connection, path, ...options }).end(), 'response');
  return { status: reply.resume().statusCode, location: reply.headers.location };
}

test('a plain GET or HEAD is sent to the same URL over TLS', async () => {
  for (const [host, secure] of [
    [`localhost:${router.port}`, `localhost:${tlsPort}`],
    [`[::1]:${router.port}`, `[::1]:${tlsPort}`],
    ['shop.test', 'shop.test'],
    ['shop.test:80', 'shop.test'],
  ]) {
    for (const [method, path] of [
      ['GET', '/safe/a?b=%25c'],
      ['HEAD', '/safe/caf%C3%A9%2F//x?y'],
    ]) {
      const expected = { status: 308, location: `https://${secure}${path}` };
      assert.deepEqual(await call('http', path, { method, headers: { host } }), expected);
    }
  }
});

test('any other plain request is refused and counted, and wakes no pod', async () => {
  for (const headers of [{}, ASYNC])
    assert.equal((await call('http', '/asleep', { method: 'POST', headers })).status, 403);
  assert.equal((await call('http', '/asleep')).status, 308);
  assert.deepEqual(router.executor.podsOf('asleep'), []);
  const labels = { policy: 'require-tls', trigger_name: 'asleep' };
  await scrapeUntil(router, 'fission_envoy_policy_refusals_total', labels, 3);
});

test('only the TLS port and a trusted proxy can vouch for TLS', async () => {
  for (const [scheme, from, said, expected] of [
    ['https', STRANGER, undefined, 200],
    ['https', STRANGER, 'http', 200],
    ['https', PROXY, undefined, 200],
    ['https', PROXY, 'http', 403],
    ['http', STRANGER, 'https', 403],
    ['http', PROXY, undefined, 403],
    ['http', PROXY, 'HTTPS', 200],
    ['http', PROXY, ['https', 'https'], 200],
    ['http', PROXY, 'https, http', 403],
    ['http', PROXY, 'http,https', 403],
  ]) {
    const headers = { 'x-fission-envoy-scheme': 'https', ...(said && { 'x-forwarded-proto': said }) };
    const { status } = await call(scheme, '/safe', { method: 'POST', from, headers });
    assert.equal(status, expected, `${scheme} from ${from}, which says ${said}`);
  }
});

test('the status address of an async call requires TLS too', async () => {
  const { location } = await call('https', '/job', { method: 'POST', headers: ASYNC });
  assert.deepEqual(
    [(await call('http', location)).status, (await call('https', location)).status],
    [403, 200],
  );
});

test('"false" turns it off, and any other value closes the trigger', async () => {
  assert.deepEqual(
    [(await call('http', '/open')).status, (await call('https', '/mistyped')).status],
    [200, 503],
  );
});

test('explain knows what a plain URL gets', async () => {
  const { stdout } = await runCli(['explain', 'GET', 'http://shop.test/safe', '--specs', router.specs]);
  assert.match(stdout, /answers 308, since it requires TLS/);
  const ofPath = await runCli(['explain', 'GET', '/safe', '--specs', router.specs]);
  assert.match(ofPath.stdout, /takes the request. Without TLS it answers 308/);
});
