import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { send } from '../support/client.js';
import { bearer, jwtEnv } from '../support/credentials.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

async function start(t, env, args = []) {
  const router = await startRouter({ env, args, objects: [served('hello')] });
  t.after(() => router.stop());
  await until(() => router.process.logs.some(({ msg }) => msg === 'ready'));
  const warnings = router.process.logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg);
  return { router, warnings };
}

test("with odd values that start Fission's router, it warns once of each and serves", async (t) => {
  const env = {
    ROUTER_UNTAP_SERVICE_TIMEOUT: '3600',
    ROUTER_ROUND_TRIP_KEEP_ALIVE_TIME: '-1s',
    ROUTER_ROUND_TRIP_TIMEOUT: '0s',
    ROUTER_ROUNDTRIP_TIMEOUT_EXPONENT: '0',
    ROUTER_SVC_ADDRESS_MAX_RETRIES: 'many',
    ROUTER_SVC_ADDRESS_UPDATE_TIMEOUT: '30',
    ROUTER_ENDPOINTSLICE_CACHE_MODE: '',
    ROUTER_ENDPOINTSLICE_ENDPOINT_LB: 'on',
    ROUTER_STRUCTURED_ERRORS: 'no',
    DISPLAY_ACCESS_LOG: 'yes',
    GRACEFUL_SHUTDOWN_TIMEOUT: '60',
    OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1/v1/traces',
    OTEL_LOGS_ENABLED: 'yes',
    OTEL_TRACES_SAMPLER: '',
    OTEL_PROPAGATORS: 'w3c',
  };
  const { router, warnings } = await start(t, env, ['-storageType', 'local']);
  assert.deepEqual(
    warnings.map((warning) => warning.split(' ')[0]).sort(),
    ['--storageType', ...Object.keys(env)].sort(),
  );
  for (let call = 0; call < 20; call++) {
    const { status, json } = await router.get('/hello');
    assert.equal(status, 200);
    assert.match(json.headers.traceparent, /-01$/, 'every request is sampled');
  }
});

test('extreme values that are well formed still let functions be reached', async (t) => {
  const { router, warnings } = await start(t, {
    ROUTER_ROUND_TRIP_KEEP_ALIVE_TIME: '24h',
    ROUTER_ROUND_TRIP_TIMEOUT: '2000000h',
    ROUTER_ROUNDTRIP_TIMEOUT_EXPONENT: '9999999999',
    ROUTER_ROUND_TRIP_MAX_RETRIES: '9999999999',
    ROUTER_SVC_ADDRESS_MAX_RETRIES: '9999999999',
    ROUTER_STREAM_IDLE_TIMEOUT: '1ns',
  });
  assert.match(warnings.join(), /using 32767s/);
  assert.equal((await router.get('/hello')).status, 200);
});

test('an empty internal secret leaves the listener open, and says so', async (t) => {
  const { router, warnings } = await start(t, { FISSION_INTERNAL_AUTH_SECRET: '' });
  assert.match(warnings.join('\n'), /^FISSION_INTERNAL_AUTH_SECRET is set but empty.*LISTENER IS OPEN.*$/);
  assert.equal((await send(router.internalPort, '/fission-function/absent')).status, 404, 'not 401');
});

test('a login path that no request can have costs the login, and opens nothing', async (t) => {
  const { router, warnings } = await start(t, jwtEnv('auth: { enabled: true, authUriPath: login }'));
  assert.match(warnings.join(), /no login route/);
  for (const target of ['/hello', '/login', '/auth/login'])
    assert.equal((await router.get(target)).status, 401);
  assert.equal((await router.get('/hello', { headers: { authorization: await bearer() } })).status, 200);
});

test('a login path may hold punctuation', async (t) => {
  const login = "/v1/@auth:log+in;(a='b',$&!*)";
  const { router } = await start(t, jwtEnv(`auth: { enabled: true, authUriPath: "${login}" }`));
  const body = JSON.stringify({ username: 'admin', password: 'open sesame' });
  assert.equal((await router.get(login, { method: 'POST', body })).status, 201);
});

test('an Envoy binary that is newer than the tested one is run, with a warning', async (t) => {
  const binary = path.join(scratchFolder(t), 'envoy');
  const script = `[ "$1" = --version ] && exec echo 'version: abc/1.41.0/Clean'\nexec '${process.env.ENVOY_BIN}' "$@"`;
  fs.writeFileSync(binary, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const { router, warnings } = await start(t, { ENVOY_BIN: binary });
  assert.match(warnings.join('\n'), /^.*Envoy 1\.41\.0 is newer than the tested 1\.40.*$/);
  assert.equal((await router.get('/hello')).status, 200);
});
