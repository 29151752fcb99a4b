/** Key sets in a router that runs: changes under load, restarts, long bodies, and what the commands show. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import { test } from 'node:test';
import { ASYNC, callInternal, IN_MEMORY } from '../support/async.js';
import { steadyLoad, tally, times } from '../support/client.js';
import { jwtEnv } from '../support/credentials.js';
import { owner, project } from '../support/dev-project.js';
import { keyFolder, withKey } from '../support/keys.js';
import { annotated, fn, guarded, trigger } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { freePort } from '../support/program.js';
import { recorder } from '../support/records.js';
import { startRouter } from '../support/router.js';
import { statusPageOf } from '../support/status-page.js';
import { until } from '../support/until.js';
import { signedPost } from '../support/webhook-senders.js';

const ACME = withKey('acme-secret');
const OBJECTS = [
  guarded('orders', { 'api-keys': 'partners' }),
  guarded('hook', { webhook: 'github:hooks' }),
  guarded('other', { webhook: 'github:hooks' }),
  guarded('open', {}),
];
const LONGEST = 'x'.repeat(25 * 2 ** 20);

async function launch(t, { env = {}, ...options } = {}) {
  const keys = keyFolder({ hooks: { first: 'hook-secret' } });
  keys.mount('partners', { acme: 'acme-secret' });
  const router = await startRouter({
    objects: OBJECTS,
    env: { FISSION_ENVOY_KEYS_DIR: keys.folder, ...env },
    ...options,
  });
  t.after(() => router.stop().then(() => keys.remove()));
  return { router, keys };
}

test('10,000 new keys and a rotation drop no request, and change no listener or route', async (t) => {
  const { router, keys } = await launch(t, { env: { FISSION_ENVOY_WORKERS: 2 } });
  const hook = await signedPost('github', 'hook-secret', 'event');
  await Promise.all([router.serves('/orders', 200, ACME), router.serves('/hook', 200, hook)]);
  const updates = () => router.stat('listener_modified|rds\\..*\\.config_reload$');
  const before = await updates();
  const loads = [
    steadyLoad(router.port, '/orders?ms=5', 2, ACME),
    steadyLoad(router.port, '/hook?ms=5', 2, hook),
  ];
  for (const load of loads) t.after(load.stop);

  const crowd = Object.fromEntries(times(10_000, (index) => [`caller-${index}`, `key-${index}`]));
  keys.mount('partners', { ...crowd, acme: 'acme-secret' });
  keys.write('hooks', { second: 'next-secret' });
  const { json } = await router.serves('/orders', 200, withKey('key-9999'));
  assert.equal(json.headers['x-fission-envoy-caller'], 'caller-9999');
  await router.serves('/hook', 200, await signedPost('github', 'next-secret', 'event'));
  keys.mount('partners', { acme: 'acme-secret' });
  await router.serves('/orders', 401, withKey('key-9999'));
  for (const load of loads) assert.deepEqual(Object.keys(await load.stop()), ['200']);
  assert.ok(before > 0);
  assert.equal(await updates(), before);

  keys.remove('hooks', 'first');
  await router.serves('/hook', 401, hook);
  keys.remove('partners');
  await router.serves('/orders', 503, ACME);
  assert.equal((await router.get('/open')).status, 200);
});

test('a restart of the control plane opens and closes nothing', async (t) => {
  const { router } = await launch(t, { separateEnvoy: true });
  await router.serves('/orders', 200, ACME);
  const loads = [
    steadyLoad(router.port, '/orders?ms=5', 1, ACME),
    steadyLoad(router.port, '/orders', 1, withKey('wrong')),
  ];
  for (const load of loads) t.after(load.stop);
  await router.process.stop('SIGKILL');
  const sent = loads[0].count();
  await until(() => loads[0].count() > sent + 5);
  const hooks = ['hook-secret', 'wrong'].map(async (secret) =>
    router.get('/hook', await signedPost('github', secret, 'event')),
  );
  router.startControlPlane();
  assert.deepEqual(
    (await Promise.all(hooks)).map(({ status }) => status),
    [200, 401],
  );
  router.write('more.yaml', guarded('more', {}));
  await router.serves('/more');
  assert.deepEqual(await Promise.all(loads.map(async (load) => Object.keys(await load.stop()))), [
    ['200'],
    ['401'],
  ]);
});

test('bodies of 25 MiB arrive whole at a small heap, cold and warm, beside other requests', async (t) => {
  const { router } = await launch(t, { env: { FISSION_ENVOY_HEAP_MIB: 192 } });
  const options = await signedPost('github', 'hook-secret', LONGEST);
  const chunked = { ...options, headers: { ...options.headers, 'transfer-encoding': 'chunked' } };
  const bystander = steadyLoad(router.port, '/open?ms=5', 1);
  t.after(bystander.stop);
  const replies = await Promise.all([options, chunked, options].map((one) => router.get('/hook', one)));
  const digest = createHash('sha256').update(LONGEST).digest('hex');
  for (const { json, text, error } of replies) assert.equal(json?.bodySha256, digest, error ?? text);
  assert.equal((await router.get('/hook', { ...options, body: `${LONGEST.slice(1)}y` })).status, 401);
  assert.equal((await router.get('/hook', { ...chunked, body: `${LONGEST}x` })).status, 413);
  assert.deepEqual(Object.keys(await bystander.stop()), ['200']);
  assert.equal(router.executor.podsOf('hook').flatMap(({ requests }) => requests).length, 3);
});

for (const padding of [0, 200]) {
  test(`among ${padding} other triggers, a body that would not fit the free memory is shed at once`, async (t) => {
    const longest = await signedPost('github', 'hook-secret', LONGEST);
    const others = times(padding, (index) => trigger(`pad-${index}`, { functionref: { name: 'open' } }));
    const { router } = await launch(t, {
      objects: [...OBJECTS, others],
      env: { FISSION_ENVOY_HEAP_MIB: 80, DISPLAY_ACCESS_LOG: 'true' },
    });
    await router.serves('/hook', 200, await signedPost('github', 'hook-secret', 'event'));
    const { status, headers, text } = await router.get('/hook', longest);
    assert.deepEqual([status, headers['retry-after']], [503, '1']);
    assert.match(text, /FISSION_ENVOY_HEAP_MIB/);
    await until(() => router.process.stdout.includes('"reason":"overload"'));
    await scrapeUntil(router, 'fission_invocation_failures_total', { reason: 'overload' }, 1);

    const session = http2.connect(`http://127.0.0.1:${router.port}`);
    t.after(() => session.destroy());
    const announced = { ':method': 'POST', ':path': '/hook', 'content-length': LONGEST.length };
    const stream = session.request({ ...longest.headers, ...announced }).on('error', () => {});
    const [reply] = await once(stream, 'response');
    assert.deepEqual([reply[':status'], await stream.toArray()], [503, []]);

    assert.equal((await router.get('/hook', { ...longest, body: `${LONGEST}x` })).status, 413);
    assert.equal((await router.get('/open', longest)).status, 200);
  });
}

test('a body of 25 MiB fits a heap of 128', async (t) => {
  const { router } = await launch(t, { env: { FISSION_ENVOY_HEAP_MIB: 128 } });
  await router.serves('/hook', 200, await signedPost('github', 'hook-secret', 'event'));
  assert.equal((await router.get('/hook', await signedPost('github', 'hook-secret', LONGEST))).status, 200);
});

test('a long body that pauses gets 408 long before the stall timeout, though nobody waits', async (t) => {
  const { router } = await launch(t);
  await router.serves('/hook', 200, await signedPost('github', 'hook-secret', 'event'));
  const { headers } = await signedPost('github', 'hook-secret', LONGEST);
  const { status } = await router.get('/hook', {
    method: 'POST',
    headers: { ...headers, 'content-length': LONGEST.length },
    body: 'the beginning',
    signal: AbortSignal.timeout(15_000),
  });
  assert.equal(status, 408);
});

test("another trigger's short webhooks pass while long ones are being checked", async (t) => {
  const { router } = await launch(t);
  const short = await signedPost('github', 'hook-secret', 'event');
  await router.serves('/other', 200, short);
  const forged = { ...short, body: Buffer.from(LONGEST) };
  const long = Promise.all(times(4, () => router.get('/hook', forged)));
  let [isOver, longestMs] = [false, 0];
  void long.then(() => (isOver = true));
  const since = performance.now();
  while (!isOver) {
    const sent = performance.now();
    assert.equal((await router.get('/other', short)).status, 200);
    longestMs = Math.max(longestMs, performance.now() - sent);
  }
  const allMs = performance.now() - since;
  assert.ok(longestMs < allMs / 2, `one waited ${longestMs} of ${allMs} ms`);
  assert.deepEqual(tally((await long).map(({ status }) => status)), { 401: 4 });
});

/** Forgers that each send a byte of their body ten times a second. Returns their answers, as they come. */
async function trickle(t, router, count, framing) {
  const answers = [];
  for (const socket of times(count, () => net.connect(router.port, '127.0.0.1'))) {
    const timer = setInterval(() => socket.write('1\r\nx\r\n'), 100);
    t.after(() => socket.destroy());
    let answer = '';
    socket.on('error', () => {}).on('data', (bytes) => (answer += bytes));
    socket.on('close', () => {
      clearInterval(timer);
      if (answer) answers.push(answer);
    });
    const signature = `X-Hub-Signature-256: sha256=${'0'.repeat(64)}`;
    socket.write(`POST /hook HTTP/1.1\r\nHost: a\r\n${signature}\r\n${framing}\r\n\r\n`);
  }
  await until(async () => (await router.stat('^http\\.public\\.downstream_rq_total$')) >= count);
  return answers;
}

test("slow bodies get 408, and keep out neither another trigger's bodies nor their own trigger's", async (t) => {
  const { router } = await launch(t, { env: { FISSION_ENVOY_UNVERIFIED_BYTES: 64 * 2 ** 20 } });
  const answers = await trickle(t, router, 12, 'Transfer-Encoding: chunked');
  const post = async (path, length, headers) =>
    (await router.get(path, await signedPost('github', 'hook-secret', 'x'.repeat(length), { headers })))
      .status;
  const statuses = [post('/other', 2 ** 21), post('/hook', 5), post('/hook', 100_000)];
  assert.deepEqual(await Promise.all(statuses), [200, 200, 200]);
  assert.ok(answers.length < 11, 'none of these has waited behind the slow ones');
  assert.equal(await post('/hook', 1, { 'transfer-encoding': 'chunked' }), 200);
  assert.match(await until(() => answers[0]), /^HTTP\/1.1 408.*stalled while others were waiting/s);
});

test('a body that never gets its turn is told to come back', async (t) => {
  const { router } = await launch(t, {
    env: { FISSION_ENVOY_UNVERIFIED_BYTES: 64 * 2 ** 20, FISSION_ENVOY_STALL_TIMEOUT: '2s' },
  });
  const answers = await trickle(t, router, 12, 'Content-Length: 20000000');
  await until(() => answers.some((answer) => /^HTTP\/1.1 503.*retry-after: 5.*no room/is.test(answer)));
});

test('a limit by api-key has room for a large set, or else the log says so', async (t) => {
  const policies = { 'api-keys': 'partners', 'rate-limit': '1/d', 'rate-limit-by': 'api-key' };
  const { router, keys } = await launch(t, {
    env: { FISSION_ENVOY_HEAP_MIB: 64 },
    objects: [
      fn('app', { requestsPerPod: 100 }),
      trigger('daily', { functionref: { name: 'app' } }, annotated(policies)),
      // These leave each trigger a share of 64 keys.
      times(40, (index) =>
        trigger(
          `pad-${index}`,
          { functionref: { name: 'app' } },
          annotated({ 'rate-limit': '1/d', 'rate-limit-by': 'client-ip' }),
        ),
      ),
    ],
  });
  const mount = (count) =>
    keys.mount('partners', Object.fromEntries(times(count, (index) => [`caller-${index}`, `key-${index}`])));
  const call = async (index) => (await router.get('/daily', withKey(`key-${index}`))).status;
  mount(200);
  await until(async () => /"max_dynamic_descriptors": 256/.test(await router.admin('/config_dump')));
  await router.serves('/daily', 200, withKey('key-199'));
  for (let index = 0; index < 150; index++) assert.equal(await call(index), 200);
  mount(201);
  await router.serves('/daily', 200, withKey('key-200'));
  assert.equal(await call(0), 429);
  mount(4200);
  await until(() => /room for 64 of its 4200 callers/.test(router.process.stderr + router.process.stdout));
});

test("a closed trigger and a plain request are answered without Fission's JWT", async (t) => {
  const { router } = await launch(t, {
    env: jwtEnv(),
    objects: [
      guarded('keyed', { 'api-keys': 'missing' }),
      guarded('signed', { webhook: 'github:missing' }),
      guarded('mistyped', { 'rate-limit': 'often' }),
      guarded('safe', { 'require-tls': 'true' }),
    ],
  });
  const replies = await Promise.all(
    ['/keyed', '/signed', '/mistyped', '/safe'].map((path) => router.get(path)),
  );
  assert.deepEqual(
    replies.map(({ status }) => status),
    [503, 503, 401, 308],
  );
});

test('a webhook works with a key, a limit, a template, weights and streaming, and keeps a pod within its cap', async (t) => {
  const policies = {
    ...{ webhook: 'github:hooks', 'api-keys': 'partners', 'max-body': '1Mi' },
    ...{ 'rate-limit': '40/d', 'rate-limit-by': 'api-key' },
  };
  const functionref = { type: 'function-weights', functionweights: { plain: 50, streams: 50 } };
  const { router } = await launch(t, {
    objects: [
      fn('plain', { concurrency: 2 }),
      fn('streams', { concurrency: 2, streaming: { idleTimeoutSeconds: 30 } }),
      trigger('all', { relativeurl: '/all/{id}', methods: ['POST'], functionref }, annotated(policies)),
    ],
  });
  const options = await signedPost('github', 'hook-secret', 'event', ACME);
  const post = (more) => router.get('/all/7?ms=10', { ...options, ...more });
  assert.deepEqual([(await post(ACME)).status, (await post({ body: 'forged' })).status], [401, 401]);
  const replies = await Promise.all(times(45, () => post({})));
  const seen = replies.map(({ status, json }) =>
    json
      ? [json.headers['x-fission-envoy-caller'], json.headers['x-fission-params-id'], json.bodyLength]
      : status,
  );
  assert.deepEqual(tally(seen), { 'acme,7,5': 40, 429: 5 });
  for (const name of ['plain', 'streams'])
    assert.equal(Math.max(...router.executor.podsOf(name).map(({ peak }) => peak)), 1);
});

test('over HTTP/2 a body is checked whether or not it has a length, and trailers are refused', async (t) => {
  const { router } = await launch(t);
  const session = http2.connect(`http://127.0.0.1:${router.port}`);
  t.after(() => session.destroy());
  const { headers } = await signedPost('github', 'hook-secret', 'event');
  const post = async (method, body, waitForTrailers = false) => {
    const options = { endStream: false, waitForTrailers };
    const stream = session.request({ ':method': method, ':path': '/hook', ...headers }, options);
    stream.on('wantTrailers', () => stream.sendTrailers({ a: 'b' })).end(body);
    return (await once(stream.resume(), 'response'))[0][':status'];
  };
  const statuses = [
    post('POST', 'event'),
    post('POST', 'forged'),
    post('GET', 'forged'),
    post('POST', 'forged', true),
  ];
  assert.deepEqual(await Promise.all(statuses), [200, 401, 401, 401]);
});

test("a key takes the place of Fission's JWT on its own trigger alone, and no dead letter holds it", async (t) => {
  const { router } = await launch(t, { env: { ...jwtEnv(), ...IN_MEMORY } });
  const hook = await signedPost('github', 'hook-secret', 'event');
  const calls = [
    ['/orders', ACME],
    ['/hook', hook],
    ['/orders', {}],
    ['/hook', {}],
    ['/open', ACME],
  ];
  const replies = await Promise.all(calls.map(([path, options]) => router.get(path, options)));
  assert.deepEqual(
    replies.map(({ status }) => status),
    [200, 200, 401, 401, 401],
  );

  const { json } = await router.get('/orders?status=400', {
    method: 'POST',
    ...withKey('acme-secret', ASYNC),
  });
  const letter = await until(async () => {
    const { status, text } = await callInternal(
      router,
      `/v1/async/dlq/show?id=${encodeURIComponent(json.invocationId)}`,
    );
    return status === 200 && text;
  });
  assert.match(letter, /acme/);
  assert.doesNotMatch(letter, /acme-secret|api-key/i);
});

test('dev and the commands take key sets from Secrets, and show no key', async (t) => {
  const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
  const app = project(
    owner((undo) => t.after(undo)),
    {
      'specs/objects.yaml': [...OBJECTS, recorder('orders')],
      'specs/keys.yaml': [secret('partners', { acme: 'acme-secret\n', a: 'twin-secret', b: 'twin-secret' })],
    },
  );
  const shown = [];
  const run = async (...args) => {
    const { stdout, stderr } = await app.run(args, env);
    shown.push(stdout, stderr);
    return stdout;
  };
  const env = { FISSION_ENVOY_STATUS_ADDR: String(await freePort()) };
  const found = await run('check');
  assert.match(found, /default\/hook: InvalidPolicy: there is no key set named "hooks"/);
  assert.match(found, /warning: in the key set "partners", the files "a" and "b" hold the same key/);
  assert.doesNotMatch(found, /default\/orders: InvalidPolicy/);
  assert.match(await run('explain', 'GET', '/orders'), /api-keys: partners/);
  assert.match(await run('translate'), /fission\.api-key/);

  const dev = await app.dev(['--echo'], {
    ...env,
    DISPLAY_ACCESS_LOG: 'true',
    FISSION_ENVOY_LOG_LEVEL: 'debug',
  });
  assert.match((await dev.get('/orders', ACME)).text, /x-fission-envoy-caller":\W*acme"/i);
  assert.equal((await dev.get('/orders', withKey('twin-secret'))).status, 401);
  assert.match(await run('status'), /default\/hook is closed: there is no key set named "hooks"/);
  const page = await statusPageOf(dev.program);
  const { id } = await until(async () => (await page.api('records')).items[0]);
  await run('records', 'show', id);
  const problems = (await page.get('/api/problems')).text;
  assert.match(problems, /hold the same key/);

  app.write('specs/hooks.yaml', [secret('hooks', { github: 'hook-secret' })]);
  const hook = await signedPost('github', 'hook-secret', 'event');
  await until(async () => (await dev.get('/hook', hook)).status === 200);
  await until(() => dev.program.stdout.includes('"reason":"api-keys"'));
  shown.push(problems, (await page.get('/api/triggers')).text, dev.program.stdout, dev.program.stderr);
  assert.doesNotMatch(shown.join(), /(acme|twin|hook)-secret/);
});
