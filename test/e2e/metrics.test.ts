import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, describe, it } from 'node:test';
import { WebSocket } from 'ws';
import { send, times } from '../support/client.js';
import { signed } from '../support/credentials.js';
import { fn, served, trigger } from '../support/manifests.js';
import { scrape, scrapeUntil, select, sum } from '../support/metrics.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const CALLS = 'fission_function_calls_total';
const ODD_PATH = '/odd "a\\b" %REQ(x)%.é';

// Each test has functions of its own, so that they can all wait for the same flushes.
describe("Fission's metrics", { concurrency: true }, () => {
  let router;
  before(async () => {
    router = await startRouter({
      objects: [
        ...['plain', 'slow', 'cold', 'socket', 'broken', 'forged'].map((name) => served(name)),
        served('busy', { requestsPerPod: 10 }),
        ...['shapes', 'inner', 'next'].map((name) => fn(name)),
        ...[
          { relativeurl: '/users/{id}' },
          { relativeurl: '', prefix: '/files' },
          { relativeurl: ODD_PATH },
        ].map((spec, at) =>
          trigger(`shape-${at}`, { ...spec, functionref: { type: 'name', name: 'shapes' } }),
        ),
      ],
    });
  });
  after(() => router.stop());

  it('counts calls and errors by method and status', async () => {
    for (const query of ['', '', '', '?status=302', '?status=400', '?status=503'])
      await router.get(`/plain${query}`);
    await router.get('/plain', { method: 'POST' });
    const of = { function_name: 'plain' };
    const samples = await scrapeUntil(router, CALLS, of, 7);
    assert.deepEqual(select(samples, CALLS, { ...of, code: '200', method: 'GET' }), [
      {
        name: CALLS,
        labels: { function_namespace: 'default', ...of, path: '/plain', method: 'GET', code: '200' },
        value: 3,
      },
    ]);
    const errors = select(samples, 'fission_function_errors_total', of);
    assert.deepEqual(errors.map(({ labels }) => labels.code).sort(), ['400', '503']);
    assert.equal(sum(samples, 'http_requests_total', { path: '/plain', method: 'GET' }), 6);
    assert.equal(sum(samples, 'fission_function_overhead_seconds_bucket', { ...of, le: '+Inf' }), 7);
    assert.equal(sum(samples, 'fission_envoy_cold_start_seconds_count', of), 1);
    assert.ok(sum(samples, 'envoy_cluster_upstream_cx_total', of) > 0);
  });

  it('times overhead to the headers, and duration to the end', async () => {
    await router.get('/slow?chunk&ms=2600');
    const samples = await scrapeUntil(router, CALLS, { function_name: 'slow' }, 1);
    const buckets = select(samples, 'http_requests_duration_seconds_bucket', { path: '/slow' });
    assert.equal(
      buckets.map(({ labels }) => labels.le).join(' '),
      '0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10 +Inf',
    );
    const seconds = {};
    for (const name of ['http_requests_duration_seconds', 'fission_function_overhead_seconds']) {
      seconds[name] = sum(samples, `${name}_sum`, { path: '/slow' });
      for (const { labels, value } of select(samples, `${name}_bucket`, { path: '/slow' }).slice(0, -1))
        assert.equal(value, seconds[name] < Number(labels.le) ? 1 : 0, `${name} ${labels.le}`);
    }
    assert.ok(seconds.http_requests_duration_seconds > 2.5);
    assert.ok(seconds.fission_function_overhead_seconds < seconds.http_requests_duration_seconds);
  });

  it('labels by the path as it is written', async () => {
    for (const path of ['/users/1', '/users/2', '/files', '/files/a/b', encodeURI(ODD_PATH)])
      assert.equal((await router.get(path)).status, 200, path);
    const samples = await scrapeUntil(router, CALLS, { function_name: 'shapes' }, 5);
    const counts = (name, paths) => paths.map((path) => sum(samples, name, { path }));
    assert.deepEqual(counts(CALLS, ['/users/{id}', '/files', ODD_PATH]), [2, 2, 1]);
    assert.deepEqual(
      counts('http_requests_total', ['/users/{id}', '/files', '/files/', ODD_PATH]),
      [2, 1, 1, 1],
    );
  });

  it("makes no series of a client's text", async () => {
    const headers = { 'x-fission-function-name': 'forged', 'x-fission-function-namespace': 'default' };
    await Promise.all(
      times(20, (at) => router.get(`/made-up-${at}`, { method: at % 2 ? 'PURGE' : 'LOCK', headers })),
    );
    await router.get('/forged', { method: 'DELETE', headers });
    await scrapeUntil(
      router,
      'http_requests_total',
      { path: '<method not allowed>', method: 'DELETE', code: '405' },
      1,
    );
    const samples = await scrape(router);
    assert.equal(
      sum(samples, 'http_requests_total', { path: '<not found>', method: 'OTHER', code: '404' }),
      20,
    );
    assert.doesNotMatch(JSON.stringify(samples) + (await router.admin('/stats')), /made-up|forged|PURGE/);
  });

  it('shows requests in flight, however they end', async () => {
    const leaving = new AbortController();
    const replies = [
      router.get('/busy?hold'),
      router.get('/busy?hold', { signal: leaving.signal }),
      router.get('/busy?hold&chunk', { signal: leaving.signal }),
      router.get('/busy?hold', { method: 'POST' }),
    ];
    const samples = await scrapeUntil(router, 'http_requests_in_flight', { path: '/busy' }, 4);
    assert.equal(sum(samples, 'http_requests_in_flight', { path: '/busy', method: 'POST' }), 1);
    await until(() => router.executor.podsOf('busy').flatMap(({ held }) => held).length === 4);
    leaving.abort();
    await scrapeUntil(router, 'http_requests_in_flight', { path: '/busy' }, 2);
    for (const pod of router.executor.podsOf('busy')) pod.release();
    await Promise.all(replies);
    const last = await scrapeUntil(router, 'http_requests_in_flight', { path: '/busy' }, 0);
    assert.equal(sum(last, CALLS, { function_name: 'busy', code: '499' }), 1);
  });

  it('counts a caller who leaves a cold start as 499', async () => {
    const [resume, leaving, of] = [
      router.executor.pause('cold'),
      new AbortController(),
      { function_name: 'cold' },
    ];
    void router.get('/cold', { signal: leaving.signal });
    await scrapeUntil(router, 'fission_envoy_held_requests', of, 1);
    leaving.abort();
    const samples = await scrapeUntil(router, 'fission_function_errors_total', { ...of, code: '499' }, 1);
    resume();
    assert.equal(sum(samples, 'fission_function_overhead_seconds_count', of), 1);
    assert.equal(sum(samples, 'fission_invocation_failures_total', { component: 'executor' }), 0);
  });

  it("attributes the router's own errors", async () => {
    await router.get('/broken');
    router.executor.podsOf('broken')[0].handler = (request) => request.socket.destroy();
    assert.equal((await router.get('/broken')).json.reason, 'function_error');
    await scrapeUntil(
      router,
      'fission_invocation_failures_total',
      { component: 'function', reason: 'function_error' },
      1,
    );
    await scrapeUntil(router, CALLS, { function_name: 'broken', code: '500' }, 1);
  });

  it('keeps WebSockets and the internal listener out of http_requests', async () => {
    const socket = new WebSocket(`ws://127.0.0.1:${router.port}/socket`);
    await once(socket, 'open');
    socket.close();
    const target = '/fission-function/inner';
    const forged = { 'x-fission-function-name': 'inner', 'x-fission-function-namespace': 'default' };
    assert.equal((await send(router.internalPort, target, { headers: forged })).status, 401);
    assert.equal((await send(router.internalPort, target, { headers: signed(target) })).status, 200);
    await scrapeUntil(router, CALLS, { function_name: 'inner', path: '' }, 1);
    const samples = await scrapeUntil(router, CALLS, { function_name: 'socket', code: '101' }, 1);
    const paths = samples
      .filter(({ name }) => name.startsWith('http_requests'))
      .map(({ labels }) => labels.path);
    assert.deepEqual(
      paths.filter((path) => path === '' || path === '/socket'),
      [],
    );
  });

  it('keeps a series through edits, and drops it with its function', async () => {
    const old = { function_name: 'doomed' };
    const shift = (doomed, next) =>
      trigger('canary', { functionref: { type: 'function-weights', functionweights: { doomed, next } } });
    const reaches = (name) =>
      until(async () => (await router.get('/canary')).json.headers['x-fission-function-name'] === name);
    router.write('canary.yaml', [fn('doomed'), shift(100, 0)]);
    await reaches('doomed');
    router.write('canary.yaml', [fn('doomed', { functionTimeout: 7 }), shift(0, 100)]);
    await reaches('next');
    const called = router.executor.podsOf('doomed').flatMap(({ requests }) => requests).length;
    await scrapeUntil(router, CALLS, { function_name: 'next' }, 1);
    assert.equal(sum(await scrape(router), CALLS, old), called);

    router.write('canary.yaml', [trigger('canary', { functionref: { type: 'name', name: 'next' } })]);
    const samples = await scrapeUntil(router, CALLS, old, undefined);
    assert.doesNotMatch(JSON.stringify(samples), /doomed/);
    assert.equal(sum(samples, 'http_requests_total', { path: '/canary' }), called + 1);
  });
});
