import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import { after, before, describe, test } from 'node:test';
import zlib from 'node:zlib';
import WebSocket from 'ws';
import { sendRaw, tally, times } from './client.js';
import { answerWith } from './function-behaviour.js';
import { fn, guarded, served, trigger } from './manifests.js';
import { scrapeUntil } from './metrics.js';
import { runCli } from './program.js';
import { startRouter } from './router.js';
import { until } from './until.js';

const ORIGIN = 'https://app.test';
const from = (address) => ({ headers: { 'x-forwarded-for': address } });
const post = (length, headers = {}) => ({ method: 'POST', body: Buffer.alloc(length), headers });
const CHUNKED = { 'transfer-encoding': 'chunked' };

const FAULTY = {
  typo: [{ 'rate-limt': '1/s' }, /unknown.*Write "fission-envoy.io\/rate-limit"/s],
  rate: [{ 'rate-limit': '10 a second' }, /rate-limit cannot be "10 a second"/],
  range: [{ 'allow-from': '10.0.0.0/33' }, /allow-from cannot be/],
  empty: [{ 'allow-from': null }, /allow-from cannot be ""/],
  size: [{ 'max-body': '1MB' }, /max-body cannot be "1MB"/],
  alone: [{ 'require-claims': 'a=b' }, /require-claims needs fission-envoy.io\/auth/],
  provider: [{ auth: 'nobody' }, /no provider named "nobody"/],
};

const UNSERVABLE = {
  'no-function': { functionref: { type: 'name', name: 'gone' } },
  'no-alias': { functionref: { type: 'name', name: 'open', alias: 'gone' } },
  'no-weight': { functionref: { type: 'function-weights', functionweights: { open: 0 } } },
  'bad-cors': { corsConfig: { allowOrigins: ['*'], allowCredentials: true } },
};

/** With padding the table has shards, in which a filter can be on for a route that does not want it. */
export function policyCases(padding) {
  describe(padding ? 'in a table with shards' : 'in a small table', () => {
    let router;
    const statuses = async (count, path, options = {}) => {
      const all = [];
      while (all.length < count) all.push((await router.get(path, options)).status);
      return tally(all);
    };
    const refusals = (trigger_name, policy, count) =>
      scrapeUntil(router, 'fission_envoy_policy_refusals_total', { trigger_name, policy }, count);

    before(async () => {
      router = await startRouter({
        env: { FISSION_ENVOY_TRUSTED_PROXIES: '127.0.0.0/8', FISSION_ENVOY_WORKERS: 2 },
        objects: [
          fn('open', { requestsPerPod: 100 }),
          trigger('open', { relativeurl: undefined, prefix: '/', methods: ['GET', 'POST'] }),
          guarded('office', { 'allow-from': '192.0.2.0/24, 2001:db8::1' }),
          guarded('limited', { 'rate-limit': '3/h' }, { corsConfig: { allowOrigins: [ORIGIN] } }),
          guarded('refills', { 'rate-limit': '1/s' }),
          guarded(
            'by-ip',
            { 'rate-limit': '2/h', 'rate-limit-by': 'client-ip' },
            { relativeurl: '/by-ip/{x}' },
          ),
          guarded('by-key', { 'rate-limit': '2/h', 'rate-limit-by': 'header:X-Key' }),
          guarded('small', { 'max-body': '1Mi' }),
          guarded('large', { 'max-body': '200Mi' }),
          guarded('packed', { compress: true }),
          ...Object.entries(FAULTY).map(([name, [policies]]) => guarded(name, policies)),
          ...Object.entries(UNSERVABLE).map(([name, spec]) => guarded(name, { 'max-body': '1' }, spec)),
          fn('domain'),
          trigger('domain', {}, { annotations: { 'fission-envoy/auth': 'x' } }),
          ...times(padding, (index) => served(`pad-${index}`)),
        ],
      });
    });
    after(() => router.stop());

    test('a guarded trigger that cannot be served is closed, and check says why', async () => {
      for (const name of [...Object.keys({ ...FAULTY, ...UNSERVABLE }), 'domain'])
        assert.equal((await router.get(`/${name}`)).status, 503, name);
      assert.deepEqual(router.executor.calls, []);
      const { code, stdout } = await runCli(['check', router.specs, '--json']);
      const { problems } = JSON.parse(stdout);
      for (const [name, [, cause]] of Object.entries(FAULTY)) {
        const { message, remedy } = problems.find(({ subject }) => subject.endsWith(`/${name}`));
        assert.match(`${message} ${remedy}`, cause);
      }
      assert.equal(code, 1);
      assert.match(
        (await runCli(['explain', 'GET', '/rate', '--specs', router.specs])).stdout,
        /answers 503.*Policy +rate-limit: 10 a second/s,
      );
    });

    test('allow-from goes by the last address that a trusted proxy did not add', async () => {
      for (const address of ['198.51.100.1', '192.0.2.7, 198.51.100.1', '2001:db8::2', 'nonsense'])
        assert.equal((await router.get('/office', from(address))).status, 403, address);
      assert.equal((await router.get('/%6fffice')).status, 403);
      assert.deepEqual(router.executor.callsFor('office'), []);
      for (const address of ['192.0.2.7', '198.51.100.1, 192.0.2.7, 127.0.0.9', '2001:db8::1'])
        assert.equal((await router.get('/office', from(address))).status, 200, address);
    });

    test('a rate limit holds across workers, and no edit of another trigger refills it', async () => {
      assert.deepEqual(await statuses(8, '/limited'), { 200: 3, 429: 5 });
      router.write('more.yaml', [guarded('limited-too', { 'rate-limit': '1/h' })]);
      await router.serves('/limited-too', 429);
      const { status, headers } = await router.get('/limited', { headers: { origin: ORIGIN } });
      assert.deepEqual(
        [status, headers['retry-after'], headers['access-control-allow-origin']],
        [429, '1200', ORIGIN],
      );

      router.write('more.yaml', [guarded('limited-too', { 'rate-limit': '2/h' })]);
      await router.serves('/limited-too');
      router.write('more.yaml', []);
      await until(async () => !(await router.admin('/config_dump')).includes('limited-too"'));
      assert.equal((await router.get('/limited')).status, 429);
    });

    test('a bucket fills again', async () => {
      await router.serves('/refills', 429);
      await router.serves('/refills', 200);
    });

    test('each client, or each value of a header, has its own bucket', async () => {
      for (const address of ['192.0.2.1', '192.0.2.2', '2001:db8::1'])
        assert.deepEqual(await statuses(3, '/by-ip/a%20b', from(address)), { 200: 2, 429: 1 });
      const long = 'k'.repeat(50_000);
      for (const headers of [{ 'x-key': 'a' }, { 'x-key': `${long}1` }, { 'x-key': `${long}2` }, {}])
        assert.deepEqual(await statuses(3, '/by-key', { headers }), { 200: 2, 429: 1 });
      const forged = { 'x-fission-envoy-limit-key': 'new', 'x-key': 'a' };
      assert.equal((await router.get('/by-key', { headers: forged })).status, 429);
      const { headers } = (await router.get('/by-ip/v', from('192.0.2.3'))).json;
      assert.deepEqual(
        [headers['x-fission-params-x'], Object.keys(headers).filter((name) => name.includes('envoy'))],
        ['v', []],
      );
    });

    test('max-body refuses a body however it is framed, and wakes no pod for it', async (t) => {
      const head = `POST /small HTTP/1.1\r\nHost: a\r\nConnection: close\r\n`;
      assert.match(
        await sendRaw(router.port, `${head}Content-Length: 1048577\r\n\r\n`),
        /^HTTP\/1.1 413 .*max-body/s,
      );
      const chunks = `Transfer-Encoding: chunked\r\n\r\n100001\r\n${'x'.repeat(0x100001)}`;
      assert.match(await sendRaw(router.port, head + chunks), /^HTTP\/1.1 413 .*max-body/s);
      const session = http2.connect(`http://127.0.0.1:${router.port}`);
      t.after(() => session.destroy());
      const stream = session.request({ ':method': 'POST', ':path': '/small' }).on('error', () => {});
      assert.equal((await once(stream.end(Buffer.alloc(2 ** 20 + 1)), 'response'))[0][':status'], 413);
      assert.deepEqual(router.executor.callsFor('small'), []);
      for (const [path, length] of [
        ['/small', 2 ** 20],
        ['/large', 2 ** 21],
        ['/anything', 2 ** 21],
      ])
        for (const headers of [{}, CHUNKED])
          assert.equal((await router.get(path, post(length, headers))).json.bodyLength, length);
    });

    test('a large max-body reserves nothing, so many short chunked bodies pass at once', async () => {
      const replies = await Promise.all(times(50, () => router.get('/large', post(100, CHUNKED))));
      assert.deepEqual(tally(replies.map(({ json }) => json?.bodyLength)), { 100: 50 });
    });

    test("max-body does not count a WebSocket's messages", async (t) => {
      const socket = new WebSocket(`ws://127.0.0.1:${router.port}/small`);
      t.after(() => socket.terminate());
      await once(socket, 'open');
      socket.send(Buffer.alloc(2 ** 21));
      assert.equal((await once(socket, 'message'))[0].length, 2 ** 21);
    });

    test('compress follows Accept-Encoding, on its own trigger alone', async () => {
      const get = (path, accepted) =>
        router.get(path, { headers: accepted ? { 'accept-encoding': accepted } : {} });
      for (const [accepted, encoding, decode] of [
        ['gzip', 'gzip', zlib.gunzipSync],
        ['gzip;q=0.5, br', 'br', zlib.brotliDecompressSync],
        [undefined, undefined, String],
      ]) {
        const { headers, bytes } = await get('/packed', accepted);
        assert.deepEqual([headers['content-encoding'], JSON.parse(decode(bytes)).path], [encoding, '/']);
        assert.match(headers.vary, /Accept-Encoding/);
      }
      for (const path of ['/anything', '/any%20thing']) {
        const { headers } = await get(path, 'gzip, br');
        assert.deepEqual([headers['content-encoding'], headers.vary], [undefined, 'Origin']);
      }
    });

    test('compress leaves a range as it is, and keeps an ETag as a weak one', async () => {
      const text = 'x'.repeat(1000);
      answerWith(router, 'packed', ({ headers: { range } }, response) => {
        const part = range && { 'content-range': 'bytes 0-999/2000' };
        response
          .writeHead(range ? 206 : 200, { 'content-type': 'text/plain', etag: '"1"', ...part })
          .end(text);
      });
      const get = (headers) => router.get('/packed', { headers: { 'accept-encoding': 'gzip', ...headers } });
      const [part, whole] = [await get({ range: 'bytes=0-999' }), await get({})];
      assert.deepEqual(
        [part.text, part.headers['content-encoding'], part.headers.etag],
        [text, undefined, '"1"'],
      );
      assert.deepEqual([whole.headers['content-encoding'], whole.headers.etag], ['gzip', 'W/"1"']);
    });

    test('compress holds no stream back', async () => {
      answerWith(router, 'packed', (_, response) =>
        response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n'),
      );
      for (const [encoding, decoder] of [
        ['gzip', zlib.createGunzip()],
        ['br', zlib.createBrotliDecompress()],
      ]) {
        const request = http.get({
          port: router.port,
          host: '127.0.0.1',
          path: '/packed',
          headers: { 'accept-encoding': encoding },
        });
        const [response] = await once(request, 'response');
        assert.equal(
          String((await once(response.on('error', () => {}).pipe(decoder), 'data'))[0]),
          'data: 1\n\n',
        );
        request.destroy();
      }
    });

    test('each refusal is counted under its trigger and policy', async () => {
      await refusals('office', 'allow-from', 5);
      await refusals('limited', 'rate-limit', 7);
      await refusals('small', 'max-body', 3);
      await refusals('typo', 'invalid', 1);
    });
  });
}
