/** A control plane restarts with other settings under a running Envoy, whose open connections keep their old listener. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { test } from 'node:test';
import { writeCertificate } from '../support/certificates.js';
import { jwtEnv } from '../support/credentials.js';
import { guarded, served } from '../support/manifests.js';
import { openIdProvider, signingKey } from '../support/openid.js';
import { envWith, TYPES } from '../support/operator-filters.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const API = 'https://api.test';

async function start(t, env, envoyArgs?) {
  const objects = [served('open'), ...['staff', 'guests'].map((auth) => guarded(auth, { auth }))];
  const router = await startRouter({ objects, env, separateEnvoy: true, envoyArgs });
  t.after(() => router.stop());
  return Object.assign(router, {
    async restartWith(more) {
      await router.process.stop('SIGKILL');
      router.options.env = { ...env, ...more };
      router.startControlPlane();
    },
  });
}

test('a connection from before a provider was added passes no trigger of that provider unchecked', async (t) => {
  const provider = await openIdProvider();
  provider.useKeys(signingKey());
  await provider.listen();
  t.after(() => provider.close());
  const FISSION_ENVOY_OIDC_FILE = path.join(scratchFolder(t), 'providers.yaml');
  const tokenFor = async (audience) => ({ headers: { authorization: await provider.bearer(audience) } });
  const router = await start(t, {});

  // The first provider brings the filter that verifies tokens, and the second only its own audiences.
  for (const [name, refused] of [
    ['staff', {}],
    ['guests', await tokenFor('https://other.test')],
  ]) {
    const agent = new http.Agent({ keepAlive: true });
    t.after(() => agent.destroy());
    assert.equal((await router.get(`/${name}`, { agent })).status, 503);
    fs.appendFileSync(
      FISSION_ENVOY_OIDC_FILE,
      `${name}: { issuer: "${provider.issuer}", audiences: "${API}" }\n`,
    );
    await router.restartWith({ FISSION_ENVOY_OIDC_FILE });
    await router.serves(`/${name}`, 200, await tokenFor(API));
    assert.equal((await router.get(`/${name}`, { ...refused, agent })).status, 401);
  }
});

test("an open connection gets one more call past Fission's JWT once that is turned on", async (t) => {
  const router = await start(t, {});
  const agent = new http.Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  await router.serves('/open', 200, { agent });

  await router.restartWith(jwtEnv());
  await router.serves('/open', 401);
  await until(async () => (await router.stat('^listener_manager\\.total_filter_chains_draining$')) > 0);
  assert.equal((await router.get('/open', { agent })).headers.connection, 'close');
  assert.equal((await router.get('/open', { agent })).status, 401);
});

test('a reply that is cut at the end of the drain is logged as broken off', async (t) => {
  const router = await start(t, {}, ['--drain-time-s', 3]);
  await router.serves('/open');
  const reply = router.get('/open?hold&chunk');
  await until(() => router.executor.podsOf('open')[0].held.length);
  await router.restartWith(jwtEnv());
  assert.equal((await reply).error, 'ECONNRESET');
  await until(() =>
    router.process.logs.some(({ status, reason }) => status === 200 && reason === 'broken_off'),
  );
});

test('a filter that Envoy rejects leaves the TLS port as it was', async (t) => {
  const [folder, port] = [scratchFolder(t), await freePort()];
  writeCertificate(folder, 'DNS:shop.test');
  const router = await start(t, { FISSION_ENVOY_TLS_PORT: port, FISSION_ENVOY_TLS_DIR: folder });
  await router.serves('/open');

  await router.restartWith(
    envWith(t, `- { name: mine, typed_config: { "@type": ${TYPES}.nonsense.v3.Nonsense } }`),
  );
  assert.equal(await router.process.exited, 1);
  const request = https.get(`https://127.0.0.1:${port}/open`, { rejectUnauthorized: false, agent: false });
  const [response] = await once(request, 'response');
  assert.equal(response.resume().statusCode, 200);
});
