import assert from 'node:assert/strict';
import http2 from 'node:http2';
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { text } from 'node:stream/consumers';
import { after, before, describe, test } from 'node:test';
import fc from 'fast-check';
import { times } from '../support/client.js';
import { annotated, fn, served, trigger } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { runCli } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { SEED, shortOrLong } from '../support/soak.js';
import { until } from '../support/until.js';

const SHUT = annotated({ 'allow-from': '192.0.2.0/24' });
const toApp = (name, spec, metadata = {}) =>
  trigger(
    name,
    { relativeurl: undefined, keepPrefix: true, functionref: { type: 'name', name: 'app' }, ...spec },
    metadata,
  );

const APP = [
  fn('app', { requestsPerPod: 100 }),
  toApp('app', { prefix: '/app', methods: ['GET', 'HEAD', 'POST'] }),
  toApp('pub', { prefix: '/pub' }),
  toApp('help', { prefix: '/app/admin/help' }),
  toApp('admin', { prefix: '/app/admin' }, SHUT),
  toApp('keys', { relativeurl: '/app/{user}/keys' }, SHUT),
  toApp('cafe', { relativeurl: '/app/café' }, SHUT),
  toApp('site', { prefix: '/pub', host: 'admin.test' }, SHUT),
];

/** The steps by which servers and frameworks come to the path that they route on. */
const NORMALISERS = [
  unescape,
  unescape,
  (path) => path.toLowerCase(),
  (path) => path.replaceAll('\\', '/'),
  (path) => path.replace(/;[^/]*/g, ''),
  (path) => path.replace(/\/+/g, '/'),
  (path) => path.replace(/(.)\/$/, '$1'),
  posix.normalize,
  (path) => new URL(`http://host${path}`).pathname,
];

const isGuarded = (path) =>
  (/^\/app\/admin(\/|$)/.test(path) && !/^\/app\/admin\/help/i.test(path)) ||
  /^\/app\/[^/]+\/keys$/.test(path);

for (const [name, env, padding] of [
  ['in a small table', {}, 0],
  ['with shards and USE_ENCODED_PATH', { USE_ENCODED_PATH: 'true' }, 80],
]) {
  describe(name, () => {
    let router;
    const pads = times(padding, (index) =>
      trigger(`pad-${index}`, { relativeurl: `/app/admin/pad-${index}` }, SHUT),
    );
    before(async () => {
      router = await startRouter({
        env,
        objects: [
          APP,
          pads,
          served('plain'),
          trigger('other', { prefix: '/other', functionref: { type: 'name', name: 'plain' } }),
        ],
      });
    });
    after(() => router.stop());

    test("no spelling of a guarded trigger's host gets round it", async () => {
      for (const host of ['admin.test', 'Admin.Test.:80', 'admin.test:x', 'a@admin.test'])
        assert.equal((await router.get('/pub', { headers: { host } })).status, 403, host);
    });

    test('a raw byte in a path over HTTP/2 reaches the function escaped', async (t) => {
      const session = http2.connect(`http://127.0.0.1:${router.port}`);
      t.after(() => session.destroy());
      assert.equal(JSON.parse(await text(session.request({ ':path': '/other/a\xa0' }))).path, '/a%A0');
    });

    test('a path that the function could take for a guarded one is refused', async () => {
      for (const path of [
        ...[
          '/app//admin/x',
          '/app/y/../admin/x',
          '/app/./admin',
          '/app/ADMIN',
          '/app/admin;v=1/x',
          '/app/y/..;/admin',
        ],
        ...[
          '/app/%2e/admin',
          '/app/%2561dmin',
          '/app/admin%5Cx',
          '/app/admin%00',
          '/app/ad%09min',
          '/app/../admin',
          '/app//host/admin',
        ],
        ...[
          '/app/al/keys/',
          '/app/a%2Fb/keys/',
          '/app/CAF%C3%89',
          '/pub/../app/admin',
          '/app/admin/help/../x',
        ],
      ]) {
        const { status, text } = await router.get(path);
        assert.deepEqual([status, /guarded/.test(text)], [400, true], path);
      }
      assert.equal((await router.get('/app/admin', { method: 'HEAD' })).status, 400);
      assert.deepEqual(router.executor.callsFor('app'), []);
      await scrapeUntil(
        router,
        'fission_envoy_policy_refusals_total',
        { trigger_name: 'pub', policy: 'lookalike' },
        1,
      );
      const { stdout } = await runCli(['explain', 'GET', '/app//admin', '--specs', router.specs]);
      assert.match(stdout, /answers 400.*guarded trigger/);
    });

    test('odd paths that touch no guard arrive as they were sent', async () => {
      for (const path of [
        ...[
          '/app//x',
          '/app/y/../z',
          '/app/./Admins',
          '/app/x;admin',
          '/app/y%2F..%2Fz',
          '/app/x?to=/../admin',
        ],
        ...['/app/x/admin', '/pub/a/../admin', '/app/admin/help//Topic/', '/app/a/b/keys'],
      ])
        assert.equal((await router.get(path)).json?.path, path);
      assert.equal((await router.get('/app//admin', { method: 'POST' })).status, 200);
      assert.equal((await router.get('/other/../app/admin')).json.path, '/../app/admin');
    });

    test('no spelling that the function gets can be normalised to a guarded path', async () => {
      const word = fc.constantFrom(
        ...'app admin admin Admin %61dmin %2561dmin keys help x x .. .. . %2e%2E .%2e'.split(' '),
        '',
      );
      const slash = fc.constantFrom(...'/ / / / / / // %2F %252f \\ %5C ;/ ;a/ ;a%2Fb/'.split(' '));
      const start = fc.constantFrom('/app', '/app', '/pub', '/app/admin/help');
      const steps = fc.array(fc.shuffledSubarray(NORMALISERS), { minLength: 60, maxLength: 60 });
      let arrived = 0;
      await fc.assert(
        fc.asyncProperty(
          start,
          fc.array(fc.tuple(slash, word), { maxLength: 5 }),
          fc.noShrink(steps),
          async (first, rest, readings) => {
            const { status, json } = await router.get(first + rest.flat().join(''));
            if (status !== 200) return assert.ok([400, 403, 404].includes(status));
            arrived++;
            for (const reading of readings) {
              const normal = reading.reduce((path, step) => step(path), json.path);
              assert.ok(!isGuarded(normal), `${json.path} reads as ${normal}`);
            }
          },
        ),
        { seed: SEED, numRuns: shortOrLong(600, 30_000) },
      );
      assert.ok(arrived > 100, `only ${arrived} paths arrived`);
    });

    test('no spelling of a header that the router sets comes from a client', async () => {
      const names = [
        'fission-envoy-claims',
        'fission-params-id',
        'envoy-internal',
        'fission-function-name',
        'fission-full-url',
        'forwarded-for',
      ];
      const punctuation = fc.infiniteStream(fc.constantFrom(...'-_.~+'));
      await fc.assert(
        fc.asyncProperty(fc.mixedCase(fc.constantFrom(...names)), punctuation, async (rest, marks) => {
          const header = `x-${rest}`.replaceAll('-', () => marks.next().value);
          fc.pre(!/^x-forwarded-for$/i.test(header));
          const { headers } = (await router.get('/plain', { headers: { [header]: 'forged', order_id: '7' } }))
            .json;
          assert.deepEqual([JSON.stringify(headers).includes('forged'), headers.order_id], [false, '7']);
        }),
        { seed: SEED, numRuns: shortOrLong(100, 2000) },
      );
    });

    test('a guard covers its lookalikes from when it comes until it is set to none, and each change is logged', async () => {
      const late = (value) =>
        router.write('late.yaml', [
          toApp('late', { prefix: '/pub/late' }, annotated({ 'allow-from': value })),
        ]);
      late('192.0.2.1');
      await router.serves('/pub//late', 400);
      late('none');
      await router.serves('/pub//late');
      await router.serves('/pub/late');
      const changes = () =>
        router.process.logs.filter((line) => line.trigger === 'default/late' && line.after);
      await until(() => changes().length === 2);
      assert.deepEqual(
        changes().map(({ before, after, removed }) => [before, after, removed]),
        [
          [{}, { 'allow-from': '192.0.2.1' }, undefined],
          [{ 'allow-from': '192.0.2.1' }, {}, ['allow-from']],
        ],
      );
    });

    test('a guarded trigger whose path cannot be used leaves nothing to a wider trigger of its function', async () => {
      router.write('broken.yaml', [toApp('broken', { relativeurl: '/pub/secret/{id' }, SHUT)]);
      await router.serves('/pub/secret/7', 400);
      assert.equal((await router.get('/pub/x')).status, 200);
    });

    test('a closed trigger answers a preflight, and a page may read its 503', async () => {
      const origin = 'https://app.test';
      router.write('closed.yaml', [trigger('closed', { corsConfig: { allowOrigins: [origin] } }, SHUT)]);
      const { headers } = await router.serves('/closed', 503, { headers: { origin } });
      assert.equal(headers['access-control-allow-origin'], origin);
      const preflight = { method: 'OPTIONS', headers: { origin, 'access-control-request-method': 'GET' } };
      assert.equal((await router.get('/closed', preflight)).status, 204);
    });
  });
}
