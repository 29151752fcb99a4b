import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { sendRaw } from '../support/client.js';
import {
  A_PROXY,
  admittedBy,
  forwarded,
  objects,
  OFFICE,
  status,
  STRANGER,
  UNKNOWN,
} from '../support/client-address.js';
import { guarded } from '../support/manifests.js';
import { runCli } from '../support/program.js';
import { startRouter } from '../support/router.js';

const PROXY = 'PROXY TCP4 192.0.2.7 192.0.2.1 4000 80\r\n';

describe("a client's address", () => {
  const FORWARDED = `${forwarded('192.0.2.7')}X-Envoy-External-Address: 192.0.2.7\r\nX-Fission-Envoy-Peer: 192.0.2.7\r\n`;

  for (const [name, env, expected] of [
    ["is the peer's unless told otherwise", {}, [400, 403]],
    ["is not a stranger's word", { FISSION_ENVOY_TRUSTED_PROXIES: '10.0.0.0/8' }, [400, 403]],
    [
      "is not taken from a stranger's PROXY header",
      { FISSION_ENVOY_PROXY_PROTOCOL: 'true', FISSION_ENVOY_TRUSTED_PROXIES: '10.0.0.0/8, 192.0.2.7' },
      [403, 403],
    ],
    [
      "is taken from a trusted proxy's",
      { FISSION_ENVOY_PROXY_PROTOCOL: 'true', FISSION_ENVOY_TRUSTED_PROXIES: '127.0.0.1' },
      [200, 200],
    ],
  ]) {
    test(name, async (t) => {
      const router = await startRouter({ objects, env });
      t.after(() => router.stop());
      assert.deepEqual(
        [await status(router, '/office', '', PROXY), await status(router, '/office', FORWARDED)],
        expected,
      );
      const proxied = await sendRaw(router.port, `${PROXY}GET /open HTTP/1.0\r\n\r\n`);
      assert.equal(proxied.includes('"x-forwarded-for":"192.0.2.7"'), expected[0] === 200);
      const told = async (headers) =>
        (await router.get('/open', { headers })).json.headers['x-forwarded-for'];
      assert.deepEqual(
        [await told({}), await told({ 'x-forwarded-for': '192.0.2.7' })],
        ['127.0.0.1', '192.0.2.7, 127.0.0.1'],
      );
      if (expected[0] !== 200) return;
      for (const [prefix, headers, client] of [
        ['PROXY TCP4 203.0.113.9 192.0.2.1 1 2\r\n', FORWARDED, STRANGER],
        ['PROXY TCP4 203.0.113.9 192.0.2.1 1 2\r\n', forwarded('unknown'), STRANGER],
        ['PROXY TCP6 ::ffff:192.0.2.7 ::1 1 2\r\n', '', OFFICE],
        ['PROXY TCP4 127.0.0.1 192.0.2.1 1 2\r\n', '', A_PROXY],
        ['PROXY TCP6 ::ffff:127.0.0.1 ::1 1 2\r\n', '', A_PROXY],
        ['PROXY TCP6 ::ffff:127.0.0.1 ::1 1 2\r\n', forwarded('203.0.113.9'), STRANGER],
        ['PROXY TCP6 ::ffff:127.0.0.1 ::1 1 2\r\n', forwarded('192.0.2.7'), OFFICE],
        ['PROXY TCP6 ::ffff:127.0.0.1 ::1 1 2\r\n', forwarded('unknown'), UNKNOWN],
        ['PROXY UNKNOWN\r\n', '', UNKNOWN],
        ['', '', UNKNOWN],
      ])
        assert.equal(await admittedBy(router, headers, prefix), client, prefix + headers);
    });
  }

  test('the PROXY protocol with no list of proxies stops the start', async () => {
    const { code, stderr } = await runCli(['serve', '--executorUrl', 'http://127.0.0.1:1'], {
      FISSION_ENVOY_PROXY_PROTOCOL: 'true',
    });
    assert.equal(code, 1);
    assert.match(stderr, /FISSION_ENVOY_PROXY_PROTOCOL needs FISSION_ENVOY_TRUSTED_PROXIES/);
  });
});

test('where a Service hides the client, allow-from is closed and other triggers are served', async (t) => {
  const router = await startRouter({ objects, env: { FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN: 'true' } });
  t.after(() => router.stop());
  assert.deepEqual([await status(router, '/proxies'), await status(router, '/open')], [503, 200]);
});

test("behind a trigger's own Ingress or HTTPRoute, allow-from is closed until a proxy is trusted", async (t) => {
  const policy = { 'allow-from': '127.0.0.0/8' };
  const exposed = [
    guarded('ingress', policy, { createingress: true }),
    guarded('gateway', policy, { routeConfig: { provider: 'gateway' } }),
    guarded('direct', policy, { createingress: false }),
    guarded('open', {}, { createingress: true }),
  ];
  for (const [env, expected] of [
    [{}, [503, 503, 200, 200]],
    [{ FISSION_ENVOY_TRUSTED_PROXIES: '127.0.0.1' }, [200, 200, 200, 200]],
  ]) {
    const router = await startRouter({ objects: exposed, env });
    t.after(() => router.stop());
    const paths = ['/ingress', '/gateway', '/direct', '/open'];
    assert.deepEqual(await Promise.all(paths.map((path) => status(router, path))), expected);
  }
});
