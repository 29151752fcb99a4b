/** No certificate harms another, and no change to the certificates drops a connection. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http2 from 'node:http2';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import tls from 'node:tls';
import { writeCertificate } from '../support/certificates.js';
import { guarded, served } from '../support/manifests.js';
import { scrape, scrapeUntil, select } from '../support/metrics.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const EXPIRY = 'fission_envoy_tls_certificate_expiry_timestamp_seconds';
const NAMELESS = { subject: '/O=nobody' };
/** Node reads such a certificate, and Envoy rejects it. */
const MUST_STAPLE = { extensions: ['tlsfeature=status_request'] };
const ONLY_RSA = { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-RSA-AES128-GCM-SHA256', sigalgs: 'RSA+SHA256' };

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'certificates-'));
const issue = (subfolder, ...how) => writeCertificate(path.join(folder, subfolder), ...how);
const issued = {};
let router, port;

before(async () => {
  issue('0-nameless', undefined, NAMELESS);
  issue('0-stapled', 'DNS:stapled.test,DNS:shop.test', { ...MUST_STAPLE, type: 'rsa' });
  issued.main = issue('1-main', 'DNS:main.test');
  issued.expired = issue('2-expired', 'DNS:shop.test,DNS:old.wild.test,DNS:lapsed.test', { days: 0 });
  issued.shop = issue('shop', 'DNS:Shop.Test');
  issued.wild = issue('wild', 'DNS:*.Wild.test');
  issued.exact = issue('wild-exact', 'DNS:exact.wild.test');
  issued.common = issue('common', undefined, { subject: '/CN=Common.test' });
  port = await freePort();
  router = await startRouter({
    separateEnvoy: true,
    objects: [served('hello', { requestsPerPod: 100 }), guarded('office', { 'allow-from': '192.0.2.0/24' })],
    env: {
      FISSION_ENVOY_TLS_PORT: port,
      FISSION_ENVOY_TLS_DIR: folder,
      FISSION_ENVOY_PROXY_PROTOCOL: 'true',
      FISSION_ENVOY_TRUSTED_PROXIES: '127.0.0.2/32',
    },
  });
});
after(async () => {
  await router?.stop();
  fs.rmSync(folder, { recursive: true });
});

async function connect(servername, options = {}) {
  const socket = tls.connect({ host: '127.0.0.1', port, servername, rejectUnauthorized: false, ...options });
  await once(socket, 'secureConnect');
  return socket;
}

function presents(servername, certificate, options = {}) {
  return until(async () => {
    const socket = await connect(servername, options);
    const { fingerprint } = socket.getPeerCertificate();
    socket.destroy();
    assert.equal(fingerprint, certificate.fingerprint, servername);
    return true;
  });
}

const logs = (text) => until(() => router.process.stderr.includes(text));

/** Opens connections, and returns a check that each is still served and that Envoy is draining none. */
function holdConnections(t, hosts) {
  const sessions = hosts.map((servername) =>
    http2.connect(`https://127.0.0.1:${port}`, { servername, rejectUnauthorized: false }),
  );
  t.after(() => sessions.forEach((session) => session.destroy()));
  return async () => {
    for (const session of sessions)
      assert.equal(
        (await once(session.request({ ':path': '/hello' }).resume(), 'response'))[0][':status'],
        200,
      );
    assert.equal(await router.stat('^listener_manager\\.(listener_stopped|total_listeners_draining)$'), 0);
    assert.equal(await router.stat('drain_close$'), 0);
  };
}

test('each host gets its certificate in any letter case, beside ones that are unusable or expired', async () => {
  for (const [host, certificate] of [
    ['shop.test', issued.shop],
    ['SHOP.test', issued.shop],
    ['A.WILD.test', issued.wild],
    ['Exact.wild.test', issued.exact],
    ['old.wild.test', issued.wild],
    ['common.test', issued.common],
    ['lapsed.test', issued.expired],
    ['a.b.wild.test', issued.main],
    ['stapled.test', issued.main],
    [undefined, issued.main],
  ])
    await presents(host, certificate);
  await logs('neither a common name nor a subject alternative name');
  await logs('passing over a certificate that Envoy rejects');
});

test('the expiry of each certificate that is served is a metric', async () => {
  const samples = select(await scrape(router), EXPIRY);
  const expiries = Object.fromEntries(samples.map(({ labels, value }) => [labels.certificate, value]));
  assert.deepEqual(Object.keys(expiries), ['1-main', '2-expired', 'common', 'shop', 'wild', 'wild-exact']);
  await scrapeUntil(router, 'fission_envoy_tls_certificates_unusable', {}, 2);
  assert.equal(expiries.shop, Date.parse(issued.shop.validTo) / 1000);
});

test('a renewal that is unusable leaves the last good one, and others are still renewed', async () => {
  issue('shop', 'DNS:shop.test', MUST_STAPLE);
  issue('common', undefined, NAMELESS);
  issued.wild = issue('wild', 'DNS:*.wild.test', { days: 90 });
  await presents('a.wild.test', issued.wild);
  await logs('"folder":"shop"');
  await presents('shop.test', issued.shop);
  await presents('common.test', issued.common);
  await scrapeUntil(router, EXPIRY, { certificate: 'wild' }, Date.parse(issued.wild.validTo) / 1000);
  await scrapeUntil(router, EXPIRY, { certificate: 'shop' }, Date.parse(issued.shop.validTo) / 1000);
});

test('no connection is drained by a new certificate, new names, a second kind of key or a restart', async (t) => {
  issued.shop = issue('shop', 'DNS:shop.test');
  issued.common = issue('common', 'DNS:common.test');
  await presents('shop.test', issued.shop);
  const assertUndisturbed = holdConnections(t, ['main.test', 'shop.test', 'new.wild.test', 'unknown.test']);
  await assertUndisturbed();

  const [added, first] = [issue('new', 'DNS:new.wild.test'), issue('.', 'DNS:first.test')];
  fs.rmSync(path.join(folder, 'shop'), { recursive: true });
  await presents('new.wild.test', added);
  await presents('unknown.test', first);
  const renewed = issue('shop', 'DNS:shop.test,DNS:www.shop.test');
  await presents('www.shop.test', renewed);
  const twin = issue('shop-rsa', 'DNS:shop.test,DNS:www.shop.test', { type: 'rsa' });
  await presents('Shop.test', twin, ONLY_RSA);
  await presents('Shop.test', renewed);
  await assertUndisturbed();

  await router.process.stop('SIGKILL');
  await presents('other.wild.test', issued.wild);
  router.startControlPlane();
  await presents('later.test', issue('later', 'DNS:later.test'));
  await presents('shop.test', twin, ONLY_RSA);
  await assertUndisturbed();
});

test('a new pair that Envoy rejects costs no handshake, even at a restart, and its folder can be mended', async () => {
  const failures = [];
  let isOver = false;
  const shaking = (async () => {
    while (!isOver)
      for (const host of ['spoilt.wild.test', 'main.test'])
        await connect(host, {}).then(
          (socket) => socket.destroy(),
          (error) => failures.push(`${host}: ${error.code}`),
        );
  })();
  const passesOver = (name) => logs(`"folder":"${name}","error"`);
  try {
    issue('spoilt', 'DNS:spoilt.wild.test', MUST_STAPLE);
    issue('main-rsa', 'DNS:main.test', { ...MUST_STAPLE, type: 'rsa' });
    await Promise.all(['spoilt', 'main-rsa'].map(passesOver));
    await router.process.stop('SIGKILL');
    router.startControlPlane();
    await Promise.all(['spoilt', 'main-rsa'].map(passesOver));
    await presents('spoilt.wild.test', issue('spoilt', 'DNS:spoilt.wild.test'));
  } finally {
    isOver = true;
    await shaking;
  }
  assert.deepEqual(failures, []);
});

test('a folder whose bad renewal has outlasted a restart serves its next good pair', async () => {
  issue('later', 'DNS:later.test', MUST_STAPLE);
  await logs('"folder":"later","error"');
  await router.process.stop('SIGKILL');
  router.startControlPlane();
  await logs('"folder":"later","error"');
  await presents('later.test', issue('later', 'DNS:later.test'));
});

test('a chain joined without a line break is served, and an expired pair does not replace a valid one', async () => {
  const joined = issue('joined', 'DNS:joined.test');
  const file = path.join(folder, 'joined', 'tls.crt');
  fs.writeFileSync(file, `${String(joined).trim()}${issued.main}`);
  await presents('joined.test', joined);
  issue('joined', 'DNS:joined.test', { days: 0 });
  await logs('the one before it is still valid');
  await presents('joined.test', joined);
});

test('a certificate that is removed is served no more', async () => {
  fs.rmSync(path.join(folder, 'wild-exact'), { recursive: true });
  await presents('exact.wild.test', issued.wild);
});

test('a session can be resumed', async () => {
  const socket = tls.connect({ host: '127.0.0.1', port, servername: 'main.test', rejectUnauthorized: false });
  socket.write('GET /hello HTTP/1.1\r\nHost: main.test\r\n\r\n');
  const [session] = await once(socket.resume(), 'session');
  const again = await connect('main.test', { session });
  assert.equal(again.isSessionReused(), true);
  for (const one of [socket, again]) one.destroy();
});

test('only a trusted proxy is believed, whichever certificate it is given', async () => {
  const statusFrom = async (localAddress, servername) => {
    const socket = net.connect({ host: '127.0.0.1', port, localAddress });
    await new Promise((sent) => socket.write(`PROXY TCP4 192.0.2.7 127.0.0.1 1234 ${port}\r\n`, sent));
    const secure = await connect(servername, { socket });
    secure.write('GET /office HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n');
    return Number(
      Buffer.concat(await secure.toArray())
        .toString()
        .split(' ')[1],
    );
  };
  for (const host of ['main.test', 'a.wild.test', 'unknown.test'])
    assert.deepEqual([await statusFrom('127.0.0.2', host), await statusFrom('127.0.0.1', host)], [200, 403]);
});
