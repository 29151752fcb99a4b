/** Deliveries through another router, whose replies lack our header that says who made them. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';
import { IN_MEMORY } from '../support/async.js';
import { annotated, fn, trigger } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const WITH_ID = { 'x-fission-request-id': 'id' };
/** The reply to a call's first delivery, and how the call ends. Its second delivery would succeed. */
const CASES = {
  overloaded: [(response) => response.writeHead(503).end('envoy overloaded'), 'succeeded'],
  unsigned: [(response) => response.writeHead(401).end(), 'succeeded'],
  full: [
    (response) => response.writeHead(429, { ...WITH_ID, 'x-fission-component': 'executor' }).end(),
    'succeeded',
  ],
  crashed: [(response) => response.destroy(), 'succeeded'],
  functionBusy: [(response) => response.writeHead(503, WITH_ID).end('503 Service Unavailable: no'), 'failed'],
  functionRefuses: [(response) => response.writeHead(401, WITH_ID).end(), 'failed'],
};

test("a router's refusal spends no attempt, and a function's does", async (t) => {
  const seen = new Set();
  const other = http.createServer(({ url }, response) => {
    const name = url.split('?')[1];
    if (seen.has(name)) response.writeHead(200, WITH_ID).end();
    else CASES[name][0](response);
    seen.add(name);
  });
  await once(other.listen(0, '127.0.0.1'), 'listening');
  const router = await startRouter({
    objects: [
      fn('job', { invocation: { retry: { maxAttempts: 1 } } }),
      trigger('job', { invocationMode: 'async' }, annotated({ 'keep-result': '1m' })),
    ],
    env: { ...IN_MEMORY, ROUTER_INTERNAL_URL: `http://127.0.0.1:${other.address().port}` },
  });
  t.after(() => Promise.all([router.stop(), other.close()]));

  for (const [name, [, state]] of Object.entries(CASES)) {
    const { location } = (await router.get(`/job?${name}`)).headers;
    await until(async () => (await router.get(location)).json.endedAt);
    const { json } = await router.get(location);
    assert.deepEqual([json.state, json.attempts], [state, 1], name);
  }
});
