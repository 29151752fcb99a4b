import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { deriveKey, signedHeaders } from '../../src/fission/signing.js';
import { send, sendRaw } from '../support/client.js';
import { SECRET } from '../support/executor.js';
import { answerWith, COLD_THEN_WARM, headerNames, linesNamed } from '../support/function-behaviour.js';
import { fn, served, trigger } from '../support/manifests.js';
import { USUAL_HEADERS } from '../support/response-headers.js';
import { startRouter } from '../support/router.js';

const to = (name) => ({ functionref: { type: 'name', name } });
const CORS = {
  allowOrigins: ['https://a.test'],
  allowHeaders: ['A', '%B%'],
  exposeHeaders: ['C'],
  allowCredentials: true,
  maxAge: '10m',
};

const router = await startRouter({
  // The smallest, since it could lower the room for a response that is being sniffed.
  env: { FISSION_ENVOY_RETRY_BUFFER_BYTES: '1024' },
  objects: [
    ...['bare', 'passed', 'reserved', 'own', 'gzip', 'typeless', 'echo', 'old'].map((name) => served(name)),
    trigger('head', { methods: ['HEAD'], ...to('echo') }),
    trigger('template', { relativeurl: '/t/{id}', ...to('echo') }),
    trigger('local', { host: 'localhost', ...to('echo') }),
    fn('cors'),
    trigger('cors', { corsConfig: CORS }),
    trigger('cors-any', { corsConfig: { allowOrigins: ['*'] }, ...to('cors') }),
    trigger('cors-none', { corsConfig: { allowOrigins: [] }, ...to('cors') }),
  ],
});
after(() => router.stop());

const ADDED = [
  ...['Forwarded', 'Host', 'Traceparent', 'X-Fission-Full-Url', 'X-Fission-Function-Name'],
  ...['X-Fission-Function-Namespace', 'X-Fission-Function-Resourceversion', 'X-Fission-Function-Uid'],
  ...['X-Fission-Request-Id', 'X-Forwarded-For', 'X-Forwarded-Host'],
];

test("a function and a client get Fission's headers, in Go's letter case, and no others", async () => {
  for (const round of COLD_THEN_WARM) {
    const reply = await router.get('/bare');
    assert.deepEqual(headerNames(reply.json), ADDED, round);
    assert.deepEqual(headerNames(reply), USUAL_HEADERS, round);
    assert.equal(reply.json.headers.host, reply.json.pod);
    assert.equal(reply.json.headers['x-fission-request-id'], reply.headers['x-fission-request-id']);
  }
});

test('end-to-end headers pass, and hop-by-hop ones do not', async () => {
  const passed = {
    authorization: 'Basic YQ==',
    forwarded: 'for=192.0.2.1',
    te: 'trailers',
    'user-agent': 'a',
    'x-forwarded-client-cert': 'b',
    'x-forwarded-proto': 'https',
    'x-request-id': 'c',
    'x-fission-auth-signature': 'd',
    'x-large': 'e'.repeat(500_000),
  };
  const hops = { 'keep-alive': '1', 'proxy-connection': '1', 'proxy-authorization': '1', 'x-named': '1' };
  const connection = 'close, x-named, x-fission-function-name';
  for (const round of COLD_THEN_WARM) {
    const { headers } = (await router.get('/passed', { headers: { ...passed, ...hops, connection } })).json;
    assert.deepEqual(headers, { ...headers, ...passed, 'x-fission-function-name': 'passed' }, round);
    for (const name of [...Object.keys(hops), 'connection', 'x-forwarded-host'])
      assert.ok(!(name in headers), name);
  }
});

test("a client's reserved headers neither act nor reach the function", async () => {
  const headers = {
    'x-envoy-upstream-rq-timeout-ms': '1',
    'x-envoy-upstream-stream-duration-ms': '1',
    'x-envoy-retry-on': '5xx',
    'x-envoy-max-retries': '3',
    'x-envoy-original-path': '/other',
    'x-fission-envoy-scope': 'internal',
    'x-fission-envoy-action': 'version',
    'x-fission-envoy-grant': 'miss 1',
    'x-fission-params-admin': 'true',
  };
  for (const round of COLD_THEN_WARM) {
    const reply = await router.get('/reserved?ms=50&status=503', { headers });
    assert.equal(reply.status, 503);
    assert.deepEqual(headerNames(reply.json), ADDED, round);
  }
  assert.equal(router.executor.podsOf('reserved').flatMap((pod) => pod.requests).length, 2);
});

test("a function's own headers are kept, but for private and hop-by-hop ones", async () => {
  const own = {
    server: 'mine',
    'x-content-type-options': 'x',
    'set-cookie': ['a=1', 'b=2'],
    vary: 'Accept, origin',
  };
  const dropped = {
    'x-fission-envoy-error': 'capacity_exceeded',
    'x-fission-envoy-other': '1',
    'proxy-authenticate': '1',
    'x-fission-request-id': 'mine',
  };
  answerWith(router, 'own', (_, response) => response.writeHead(200, { ...own, ...dropped }).end('body'));
  for (const round of COLD_THEN_WARM) {
    const reply = await router.get('/own', { headers: { 'x-fission-request-id': 'given' } });
    assert.deepEqual([reply.status, reply.text], [200, 'body'], round);
    for (const [name, value] of Object.entries(own))
      assert.deepEqual(linesNamed(reply, name), [value].flat());
    assert.deepEqual(linesNamed(reply, 'x-fission-request-id'), ['given']);
    assert.doesNotMatch(headerNames(reply).join(), /envoy|proxy/i);
  }
  answerWith(router, 'own', (_, response) =>
    response.writeHead(200, { connection: 'x-named', 'x-named': '1' }).end(),
  );
  assert.deepEqual(linesNamed(await router.get('/own'), 'x-named'), []);
});

test('an encoding is neither asked for nor undone', async () => {
  const packed = Buffer.concat([gzipSync(randomBytes(100_000)), gzipSync('a second member')]);
  answerWith(router, 'gzip', (request, response) => {
    const asked = request.headers['accept-encoding'] ?? 'nothing';
    response.writeHead(200, { 'content-encoding': 'gzip', asked }).end(packed);
  });
  for (const sent of [undefined, undefined, 'gzip', 'br']) {
    const { bytes, headers } = await router.get('/gzip', { headers: sent && { 'accept-encoding': sent } });
    assert.deepEqual([headers.asked, headers['content-encoding']], [sent ?? 'nothing', 'gzip']);
    assert.ok(bytes.equals(packed));
  }
});

test('a gzipped upload is left alone', async () => {
  const body = gzipSync('text');
  const { json } = await router.get('/echo', {
    method: 'POST',
    body,
    headers: { 'content-encoding': 'gzip' },
  });
  assert.deepEqual([json.bodyLength, json.headers['content-encoding']], [body.length, 'gzip']);
});

test('a body without a type is sniffed', async () => {
  for (const [body, type] of [
    ['{"a":"é"}', 'text/plain; charset=utf-8'],
    ['\n <!DOCTYPE html><p>', 'text/html; charset=utf-8'],
    ['<H1>a', 'text/html; charset=utf-8'],
    ['<h2>a', 'text/plain; charset=utf-8'],
    ['<?xml version="1.0"?>', 'text/xml; charset=utf-8'],
    ['%PDF-1.7', 'application/pdf'],
    ['\x89PNG\r\n\x1a\n', 'image/png'],
    ['\0\0\0\x14ftypisom\0\0\0\0mp42', 'video/mp4'],
    ['a\0', 'application/octet-stream'],
    ['a'.repeat(256 * 1024 - 1) + '\0', 'text/plain; charset=utf-8'],
    ['a'.repeat(2_000_000), undefined],
    ['', undefined],
  ]) {
    answerWith(router, 'typeless', (_, response) => response.end(body, 'latin1'));
    const { status, headers, bytes } = await router.get('/typeless');
    assert.deepEqual(
      [status, headers['content-type'], bytes.length],
      [200, type, body.length],
      body.slice(0, 20),
    );
  }
});

test('a body that breaks off while it is being sniffed gives a plain error', async () => {
  answerWith(router, 'typeless', (_, response) => {
    response.writeHead(200, { 'content-length': 100 }).write('a', () => response.socket.end());
  });
  const reply = await router.get('/typeless');
  assert.deepEqual([reply.status, reply.text], [500, 'error sending request to function']);
  assert.doesNotMatch(headerNames(reply).join(), /envoy/i);
});

test('the query passes byte for byte, and the full URL as Go prints it', async () => {
  for (const query of ['?', '??', '?a=%&b;c=%zz+%7e&&=', '?{|}"\\^`<>/../']) {
    const { path, headers } = (await router.get(`/t/a%41${query}`)).json;
    assert.deepEqual([path, headers['x-fission-full-url']], [`/${query}`, `/t/a%41${query}`]);
  }
  assert.equal((await router.get('/t/%41"!')).json.headers['x-fission-full-url'], '/t/A%22%21');
});

test('a template takes a path of up to 8191 bytes', async () => {
  const id = 'x'.repeat(8188);
  assert.equal((await router.get(`/t/${id}`)).json.headers['x-fission-params-id'], id);
  assert.equal((await router.get(`/t/${id}x`)).status, 414);
});

test('HTTP/1.0 needs no Host, and then has none', async () => {
  for (const round of COLD_THEN_WARM) {
    const [head, body] = (await sendRaw(router.port, 'GET /old HTTP/1.0\r\n\r\n')).split('\r\n\r\n');
    assert.match(head, /^HTTP\/1.0 200 OK/, round);
    const { headers } = JSON.parse(body);
    assert.deepEqual([headers.forwarded, headers['x-forwarded-host']], ['host=;', '']);
  }
  assert.match(await sendRaw(router.port, 'GET /local HTTP/1.0\r\n\r\n'), /^HTTP\/1.0 404/);
});

test('an offer of another protocol is passed over', async () => {
  for (const upgrade of ['h2c', 'TLS/1.2', 'web', 'websockets']) {
    const { status, json } = await router.get('/echo', { headers: { connection: 'upgrade', upgrade } });
    assert.deepEqual([status, json?.headers.upgrade], [200, undefined], upgrade);
  }
});

const corsHeaders = ({ headers }) =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) =>
      /^(access-control-|vary)/.test(name) ? [[name.replace('access-control-', ''), value]] : [],
    ),
  );

test("CORS headers follow the trigger's rules, and are never doubled", async () => {
  const origin = 'https://a.test';
  const own = { 'access-control-allow-origin': 'https://own.test', 'access-control-max-age': '1' };
  answerWith(router, 'cors', (_, response) => response.writeHead(200, own).end());
  const preflight = { method: 'OPTIONS', headers: { origin, 'access-control-request-method': 'PUT' } };
  const allowed = { 'allow-origin': origin, 'allow-credentials': 'true', vary: 'Origin' };
  for (const [path, request, expected] of [
    ['/cors', preflight, { ...allowed, 'allow-methods': 'GET', 'allow-headers': 'A, %B%', 'max-age': '600' }],
    ['/cors', { headers: { origin } }, { ...allowed, 'expose-headers': 'C', 'max-age': '1' }],
    ['/cors', {}, { 'allow-origin': 'https://own.test', 'max-age': '1', vary: 'Origin' }],
    ['/cors-any', { headers: { origin } }, { 'allow-origin': '*', 'max-age': '1' }],
    ['/cors-none', {}, { vary: 'Origin' }],
    ['/cors-none', preflight, { vary: 'Origin' }],
  ])
    assert.deepEqual(corsHeaders(await router.get(path, request)), expected, path);
  assert.equal((await router.get('/cors-none', preflight)).status, 403);
  assert.equal((await router.get('/readyz', preflight)).status, 403);
});

function callInternally(name, { method = 'GET', headers } = {}) {
  const target = `/fission-function/${name}`;
  const signature = signedHeaders(deriveKey(SECRET, 'router-internal'), { method, target, body: '' });
  return send(router.internalPort, target, { method, headers: { ...headers, ...signature } });
}

test('the internal listener allows no cross-origin use', async () => {
  answerWith(router, 'cors', (_, response) =>
    response.writeHead(200, { 'access-control-allow-origin': '*' }).end(),
  );
  const reply = await callInternally('cors');
  assert.deepEqual([reply.status, corsHeaders(reply)], [200, { vary: 'Origin' }]);
  const headers = { origin: 'https://a.test', 'access-control-request-method': 'GET' };
  const refusal = await callInternally('cors', { method: 'OPTIONS', headers });
  assert.deepEqual([refusal.status, refusal.headers['x-fission-request-id']], [403, undefined]);
});

test('the internal listener sniffs a reply of up to 256 KiB, though its signed bodies have a smaller buffer', async () => {
  for (const [length, type] of [
    [256 * 1024, 'text/plain; charset=utf-8'],
    [256 * 1024 + 1, undefined],
  ]) {
    answerWith(router, 'typeless', (_, response) => response.end('a'.repeat(length)));
    const { status, headers, bytes } = await callInternally('typeless');
    assert.deepEqual([status, headers['content-type'], bytes.length], [200, type, length]);
  }
});
