/** Certificates cannot fill Envoy's memory, however many there are and however often they change. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import tls from 'node:tls';
import { writeCertificate } from '../support/certificates.js';
import { times } from '../support/client.js';
import { served } from '../support/manifests.js';
import { memoryOf } from '../support/neighbours.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const MIB = 2 ** 20;

/** Starts a router with certificates for `host-0` and the following, each in a folder of its host's name. */
async function start(t, count, env = {}) {
  const [folder, port] = [scratchFolder(t), await freePort()];
  const issue = (host) => writeCertificate(path.join(folder, host), `DNS:${host}`);
  times(count, (index) => issue(`host-${index}`));
  const router = await startRouter({
    objects: [served('hello')],
    env: { FISSION_ENVOY_TLS_PORT: port, FISSION_ENVOY_TLS_DIR: folder, ...env },
  });
  t.after(() => router.stop());
  return Object.assign(router, {
    issue,
    remove: (host) => fs.rmSync(path.join(folder, host), { recursive: true }),
    async serves(servername) {
      const socket = tls.connect({ host: '127.0.0.1', port, servername, rejectUnauthorized: false });
      await once(socket, 'secureConnect');
      const { subjectaltname } = socket.getPeerCertificate();
      socket.destroy();
      return subjectaltname === `DNS:${servername}`;
    },
    async mib() {
      const { allocated, total_physical_bytes: allocator } = JSON.parse(await router.admin('/memory'));
      return { heap: allocated / MIB, outside: memoryOf(router).mib() - allocator / MIB };
    },
  });
}

test('a certificate takes under 2 MiB of the heap, and next to nothing outside it, also when it is added', async (t) => {
  const one = await (await start(t, 1)).mib();
  const router = await start(t, 18);
  for (const host of ['a', 'b', 'c']) {
    router.issue(host);
    await until(() => router.serves(host));
  }
  const many = await router.mib();
  const each = (part) => (many[part] - one[part]) / 20;
  assert.ok(each('heap') < 2, `${each('heap')} MiB in the heap`);
  assert.ok(each('outside') < 0.5, `${each('outside')} MiB outside it`);
});

test('a certificate for which the heap has no room is named, and waits without harming the others', async (t) => {
  const router = await start(t, 10, { FISSION_ENVOY_HEAP_MIB: 96 });
  const isNamed = (host) =>
    until(() =>
      router.process.stderr.includes(
        `has room for 8, so raise FISSION_ENVOY_HEAP_MIB for the one in ${host}`,
      ),
    );
  await isNamed('host-9');
  assert.equal((await router.get('/hello')).status, 200);

  router.issue('first-by-name');
  await isNamed('first-by-name');
  const hosts = ['first-by-name', 'host-7', 'host-8'];
  assert.deepEqual(await Promise.all(hosts.map(router.serves)), [false, true, false]);

  router.remove('host-3');
  await until(() => router.serves('first-by-name'));
});
