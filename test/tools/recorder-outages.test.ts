/** A Redis behind TLS and a password, which then stalls and dies under load. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { steadyLoad } from '../support/client.js';
import { served } from '../support/manifests.js';
import { scrape, sum } from '../support/metrics.js';
import { recorder, recordsCommand, startRedis } from '../support/records.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'redis-tls-'));
const [cert, key] = [path.join(folder, 'cert.pem'), path.join(folder, 'key.pem')];

let redis, router, env;
before(async () => {
  const subject = ['-subj', '/CN=redis', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const newKey = ['-newkey', 'rsa:2048', '-nodes', '-keyout', key];
  execFileSync('openssl', ['req', '-x509', ...newKey, '-out', cert, ...subject], { stdio: 'ignore' });
  redis = await startRedis((port) => [
    ...['--port', 0, '--tls-port', port, '--tls-cert-file', cert, '--tls-key-file', key],
    ...['--tls-auth-clients', 'no', '--requirepass', 'hunter@2'],
  ]);
  env = {
    FISSION_ENVOY_REDIS_URL: `rediss://:hunter%402@127.0.0.1:${redis.port}/3`,
    NODE_EXTRA_CA_CERTS: cert,
  };
  router = await startRouter({
    objects: [served('busy', { requestsPerPod: 100 }), recorder('busy')],
    env: { ...env, FISSION_ENVOY_RECORD_BUFFER_BYTES: '65536' },
  });
});
after(async () => {
  await Promise.all([router.stop(), redis.kill()]);
  fs.rmSync(folder, { recursive: true });
});

async function counts() {
  const samples = await scrape(router);
  return {
    stored: sum(samples, 'fission_envoy_records_stored_total'),
    dropped: sum(samples, 'fission_envoy_records_dropped_total'),
  };
}

const dropped = async (reason) =>
  sum(await scrape(router), 'fission_envoy_records_dropped_total', { reason });

async function grows(count) {
  const before = (await counts())[count];
  await until(async () => (await counts())[count] > before + 100, { pauseMs: 200 });
}

test('no request fails while Redis stalls, dies and returns, and each is stored or counted', async (t) => {
  const load = steadyLoad(router.port, '/busy', 2, { method: 'POST', body: 'x'.repeat(2000) });
  t.after(() => load.stop());
  await grows('stored');
  redis.process.child.kill('SIGSTOP');
  await until(() => dropped('store_failed'), { pauseMs: 200 });
  await redis.kill();
  await grows('dropped');
  await redis.start();
  await grows('stored');
  assert.deepEqual(await load.stop(), { 200: load.count() });

  await until(
    async () => {
      const total = await counts();
      assert.equal(total.stored + total.dropped, load.count());
      return true;
    },
    { pauseMs: 200 },
  );
  assert.equal((await recordsCommand(env).ids('--limit', '5')).length, 5);
  assert.doesNotMatch(router.process.stderr, /hunter/);
});

test('a stalled control plane holds up no request: Envoy drops the copies, and counts them', async (t) => {
  await router.serves('/busy');
  router.process.child.kill('SIGSTOP');
  const load = steadyLoad(router.port, '/busy', 2, { method: 'POST', body: 'x'.repeat(60_000) });
  t.after(() => load.stop());
  await until(() => router.stat('grpc_access_log.logs_dropped'), { pauseMs: 100 });
  assert.deepEqual(await load.stop(), { 200: load.count() });
  router.process.child.kill('SIGCONT');
  await until(() => dropped('envoy'), { pauseMs: 200 });
});

test('the command names a wrong password or an unknown certificate, and never the password', async () => {
  const url = env.FISSION_ENVOY_REDIS_URL;
  const cases = [
    [
      { FISSION_ENVOY_REDIS_URL: url.replace('%402', '3') },
      /Cannot use Redis at 127\.0\.0\.1:\d+: WRONGPASS/,
    ],
    [{ NODE_EXTRA_CA_CERTS: undefined }, /self.signed certificate/],
    [{ FISSION_ENVOY_REDIS_URL: url.replace('rediss', 'https') }, /must be redis:/],
  ];
  for (const [change, message] of cases) {
    const { code, stderr } = await recordsCommand({ ...env, ...change }).run('list');
    assert.equal(code, 1);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hunter/);
  }
});
