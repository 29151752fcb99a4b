/** When a provider's keys are fetched, and what happens while it is down. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { send, steadyLoad } from '../support/client.js';
import { guarded, served } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { signingKey } from '../support/openid.js';
import { published, standIn, tokenOf } from '../support/openid-stand-in.js';
import { freePort } from '../support/program.js';
import { Router } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const [key, newKey] = [signingKey('ec'), signingKey('ec')];
const keySet = (...keys) => ({ keys: keys.map(published) });
const answer = (status, headers, body?) => (response) =>
  response.writeHead(status, headers).end(JSON.stringify(body));
const signedBy = async (signer, iss) => ({
  headers: { authorization: await tokenOf(signer, { iss, aud: 'api' }) },
});

async function startProvider(t, answers) {
  const provider = await standIn();
  t.after(() => provider.close());
  Object.assign(provider.answers, answers);
  return provider;
}

function writeProviders(file, provider, names) {
  const entries = names.map((name) => [
    name,
    { issuer: name, audiences: 'api', jwksUri: `${provider.url}/${name}` },
  ]);
  fs.writeFileSync(file, JSON.stringify(Object.fromEntries(entries)));
}

/** A router with a provider and a trigger for each name. It may not be ready yet. */
async function launch(t, provider, names, { env, ...options } = {}) {
  const FISSION_ENVOY_OIDC_FILE = path.join(scratchFolder(t), 'providers.yaml');
  writeProviders(FISSION_ENVOY_OIDC_FILE, provider, names);
  const router = await Router.create({
    objects: [served('open'), ...names.map((auth) => guarded(auth, { auth }))],
    env: { FISSION_ENVOY_OIDC_FILE, ...env },
    ...options,
  });
  t.after(() => router.stop());
  await router.start();
  return router;
}

describe('keys', { concurrency: 2 }, () => {
  test('a provider is asked when a new key is used, and otherwise as seldom as it wishes', async (t) => {
    const cached = (...keys) => answer(200, { 'cache-control': 'public, max-age=3600' }, keySet(...keys));
    const provider = await startProvider(t, {
      '/usual': keySet(key),
      '/cached': cached(key),
      '/rotating': cached(key),
      '/busy': answer(429, { 'retry-after': '3600' }),
      '/pausing': answer(503, { 'retry-after': '3' }),
    });
    const router = await launch(t, provider, ['usual', 'cached', 'rotating', 'busy', 'pausing']);
    await router.ready();

    const renewed = await signedBy(newKey, 'rotating');
    assert.equal((await router.get('/rotating', renewed)).status, 401);
    await until(() => provider.timesOf('/rotating').length === 2);
    provider.answers['/rotating'] = cached(key, newKey);
    assert.equal((await router.get('/rotating', renewed)).status, 401);
    await sleep(1000);
    assert.equal((await router.get('/rotating', renewed)).status, 200);

    const strangers = steadyLoad(router.port, '/rotating', 1, await signedBy(signingKey('ec'), 'rotating'));
    t.after(strangers.stop);
    await until(() => provider.timesOf('/usual').length === 2);
    assert.deepEqual(Object.keys(await strangers.stop()), ['401']);
    const fetches = provider.timesOf('/rotating');
    assert.ok(fetches.length <= 1 + 8 + (fetches.at(-1) - fetches[0]) / 5000, `${fetches.length} fetches`);
    assert.deepEqual([provider.timesOf('/cached').length, provider.timesOf('/busy').length], [1, 1]);
    const [first, second] = provider.timesOf('/pausing');
    assert.ok(second - first > 2900, `asked again after ${second - first} ms`);
  });

  test('keys outlast restarts of the control plane while the provider is down, unless it is replaced', async (t) => {
    const provider = await startProvider(t, { '/down': keySet(key), '/slow': keySet(key) });
    const router = await launch(t, provider, ['down', 'slow'], { separateEnvoy: true });
    await router.ready();
    const restart = async () => {
      await router.process.stop('SIGKILL');
      router.startControlPlane();
      await scrapeUntil(router, 'fission_envoy_oidc_provider_keys', { provider: 'slow' }, 1);
    };
    const [down, slow] = [await signedBy(key, 'down'), await signedBy(key, 'slow')];
    await Promise.all([router.serves('/down', 200, down), router.serves('/slow', 200, slow)]);
    Object.assign(provider.answers, { '/down': answer(500), '/slow': () => {} });
    const loads = [
      steadyLoad(router.port, '/down?ms=20', 1, down),
      steadyLoad(router.port, '/slow?ms=20', 1, slow),
    ];
    for (const load of loads) t.after(load.stop);
    await restart();
    router.write('more.yaml', served('more'));
    await router.serves('/more');
    for (const load of loads) assert.deepEqual(Object.keys(await load.stop()), ['200']);

    await router.envoy.stop('SIGKILL');
    await router.startEnvoy();
    await router.serves('/down', 200, down);

    const file = router.options.env.FISSION_ENVOY_OIDC_FILE;
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('/down', '/elsewhere'));
    await restart();
    await router.serves('/down', 503, down);
    assert.equal((await router.get('/slow', slow)).status, 200);
  });

  test('keys that have moved are found, rubbish leaves the last ones, and an empty list withdraws them', async (t) => {
    const provider = await startProvider(t, { '/old': keySet(key), '/new': keySet(newKey) });
    const publishAt = (place) =>
      (provider.answers['/.well-known/openid-configuration'] = {
        issuer: provider.url,
        jwks_uri: provider.url + place,
      });
    publishAt('/old');
    const FISSION_ENVOY_OIDC_FILE = path.join(scratchFolder(t), 'discovered.yaml');
    fs.writeFileSync(FISSION_ENVOY_OIDC_FILE, `staff: { issuer: "${provider.url}", audiences: api }`);
    const router = await launch(t, provider, ['staff'], { env: { FISSION_ENVOY_OIDC_FILE } });
    const [old, renewed] = [await signedBy(key, provider.url), await signedBy(newKey, provider.url)];
    await router.ready();
    await router.serves('/staff', 200, old);
    publishAt('/new');
    await router.serves('/staff', 200, renewed);

    provider.answers['/new'] = { keys: ['error', { kty: 'RSA', n: '!', e: '' }] };
    assert.equal((await router.get('/staff', old)).status, 401);
    await until(() => router.process.stderr.includes('did not answer with a set'));
    assert.equal((await router.get('/staff', renewed)).status, 200);
    provider.answers['/new'] = keySet();
    await router.serves('/staff', 503, renewed);
  });

  test('a new replica stays unready without keys that another has, but not for good', async (t) => {
    const provider = await startProvider(t, { '/staff': keySet(key) });
    const metricsPort = await freePort();
    const replica = (address, peer) =>
      launch(t, provider, ['staff', 'mistyped'], {
        env: {
          FISSION_ENVOY_PEERS: `${address},${peer}`,
          FISSION_ENVOY_PEER_ADDRESS: address,
          METRICS_ADDR: `${address}:${metricsPort}`,
        },
      });
    const isWaiting = async (router) => {
      await until(() => router.process.logs.some(({ providers }) => providers?.join() === 'staff'));
      const { status } = await router.get('/readyz', { signal: AbortSignal.timeout(500) });
      assert.notEqual(status, 200);
    };
    const staff = await signedBy(key, 'staff');
    const old = await replica('127.0.0.2', '127.0.0.2');
    await old.serves('/staff', 200, staff);

    provider.answers['/staff'] = answer(503);
    const [next, lone] = await Promise.all([
      replica('127.0.0.3', '127.0.0.2'),
      replica('127.0.0.4', '127.0.0.2'),
    ]);
    await Promise.all([isWaiting(next), isWaiting(lone)]);
    assert.equal((await send(metricsPort, '/healthz', { host: '127.0.0.3' })).status, 200);
    await lone.process.stop('SIGTERM');
    assert.equal(await lone.process.exited, 0);

    // The old replica loses its keys, so that waiting would protect nothing.
    await old.process.stop('SIGKILL');
    old.startControlPlane();
    await next.ready();
    assert.deepEqual(
      [(await next.get('/open')).status, (await next.get('/staff', staff)).status],
      [200, 503],
    );
    provider.answers['/staff'] = keySet(key);
    await next.serves('/staff', 200, staff);
  });
});
