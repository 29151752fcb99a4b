import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bearer, jwtEnv } from '../support/credentials.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';

const outcome = ({ status, text }) => [status, text];

test('without a password, or without the control plane, only the login fails', async (t) => {
  const env = { ...jwtEnv(), AUTH_PASSWORD: '' };
  const other = await startRouter({
    env,
    separateEnvoy: true,
    objects: [served('hello', { requestsPerPod: 9 })],
  });
  t.after(() => other.stop());
  const login = () =>
    other.get('/auth/login', { method: 'POST', body: '{"username":"admin","password":""}' });
  const headers = { authorization: await bearer() };
  assert.deepEqual(outcome(await login()), [400, 'password not configured or invalid\n']);
  assert.equal((await other.get('/hello', { headers })).status, 200);
  await other.process.stop('SIGKILL');
  assert.equal((await other.get('/hello', { headers })).status, 200);
  assert.equal((await other.get('/hello')).status, 401);
  const { status, json } = await login();
  assert.deepEqual([status, json.reason], [503, 'control_plane_unavailable']);
});
