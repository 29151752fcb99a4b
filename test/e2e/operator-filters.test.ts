import assert from 'node:assert/strict';
import { test } from 'node:test';
import { served } from '../support/manifests.js';
import { envWith, TYPES } from '../support/operator-filters.js';
import { startRouter } from '../support/router.js';

test("the operator's filter guards the triggers, and spares the probes", async (t) => {
  const env = envWith(
    t,
    `\uFEFF- name: keys\r
  typed_config:\r
    "@type": ${TYPES}.api_key_auth.v3.ApiKeyAuth\r
    credentials: [{ key: sesame, client: me }]\r
    key_sources: [{ header: x-key }]\r
`,
  );
  const router = await startRouter({ env, objects: [served('hello')] });
  t.after(() => router.stop());
  assert.equal((await router.get('/hello')).status, 401);
  assert.deepEqual(router.executor.calls, []);
  assert.equal((await router.get('/hello', { headers: { 'x-key': 'sesame' } })).status, 200);
  assert.equal((await router.get('/router-healthz')).status, 200);
});
