import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { sendRaw } from '../support/client.js';
import { answerWith, COLD_THEN_WARM, headerNames } from '../support/function-behaviour.js';
import { fn, served, trigger } from '../support/manifests.js';
import { freePort } from '../support/program.js';
import { USUAL_HEADERS } from '../support/response-headers.js';
import { startRouter } from '../support/router.js';

const TRACE_ID = '0af7651916cd43dd8448eb211c80319c';
const CALLER = { 'x-fission-request-id': 'a"<b', traceparent: `00-${TRACE_ID}-b7ad6b7169203331-01` };
const PLAIN = 'error sending request to function';
const CLOSED_ADDRESS = `127.0.0.1:${await freePort()}`;

/** By function name: how it fails, and the status, component, reason and plain text that follow. */
const FAILURES = {
  full: { executor: { status: 429, body: 'full' }, gives: [429, 'executor', 'capacity_exceeded', PLAIN] },
  unknown: {
    executor: { status: 404, body: 'gone' },
    gives: [500, 'executor', 'specialization_failed', PLAIN],
  },
  refusing: { executor: CLOSED_ADDRESS, gives: [500, 'function', 'connection_refused', PLAIN] },
  closing: { pod: ({ socket }) => socket.end(), gives: [500, 'function', 'function_error', PLAIN] },
  resetting: {
    pod: ({ socket }) => socket.resetAndDestroy(),
    gives: [500, 'function', 'function_error', PLAIN],
  },
  garbling: {
    pod: ({ socket }) => socket.write('not HTTP\r\n\r\n'),
    gives: [500, 'function', 'function_error', PLAIN],
  },
  slow: {
    spec: { functionTimeout: 1 },
    pod: () => {},
    gives: [504, 'timeout', 'function_timeout', 'no response from function before timeout'],
  },
  idle: {
    spec: { streaming: {} },
    pod: () => {},
    gives: [504, 'timeout', 'stream_idle', 'stream aborted: idle timeout (1.5s)'],
  },
  long: {
    spec: { streaming: { idleTimeoutSeconds: 90, maxDurationSeconds: 1 } },
    pod: () => {},
    gives: [504, 'timeout', 'stream_max_duration', 'stream aborted: max duration (1s)'],
  },
};

/** What debug mode makes of each status of the executor's. */
const RELAYED = { 400: 400, 401: 403, 403: 403, 404: 404, 409: 409, 418: 500, 501: 500 };

async function failingRouter(env) {
  const router = await startRouter({
    objects: Object.entries(FAILURES).map(([name, { spec }]) => [
      fn(name, spec),
      trigger(name, { methods: ['GET', 'HEAD', 'POST'] }),
    ]),
    env: {
      FISSION_ENVOY_QUEUE_TIMEOUT: '1s',
      ROUTER_ROUND_TRIP_MAX_RETRIES: '3',
      ROUTER_STREAM_IDLE_TIMEOUT: '1500ms',
      ...env,
    },
  });
  for (const [name, { executor, pod }] of Object.entries(FAILURES)) {
    if (pod) answerWith(router, name, pod);
    else router.executor.overrides.set(name, () => executor);
  }
  return router;
}

const router = await failingRouter({});
const plain = await failingRouter({ ROUTER_STRUCTURED_ERRORS: 'false' });
const debug = await failingRouter({ DEBUG_ENV: 'true' });
after(() => Promise.all([router, plain, debug].map((each) => each.stop())));

describe('a failed call', { concurrency: true }, () => {
  for (const [name, { gives }] of Object.entries(FAILURES)) {
    const [status, component, reason, text] = gives;
    const json = `{"component":"${component}","reason":"${reason}","requestId":"a\\"\\u003cb","traceId":"${TRACE_ID}"}`;

    test(`to a function that is ${name} gives ${reason}`, async () => {
      for (const round of COLD_THEN_WARM) {
        const reply = await router.get(`/${name}`, { headers: { ...CALLER, 'x-fission-debug': 'true' } });
        assert.deepEqual([reply.status, reply.text], [status, json], round);
        assert.deepEqual(headerNames(reply), [...USUAL_HEADERS, 'X-Fission-Component'].sort());
        assert.deepEqual(
          [reply.headers['content-type'], reply.headers['x-fission-component']],
          ['application/json', component],
        );
      }
      const lines = Object.entries({ ...CALLER, host: 'a', connection: 'close' }).map(
        (line) => `${line.join(': ')}\r\n`,
      );
      const head = await sendRaw(router.port, `HEAD /${name} HTTP/1.1\r\n${lines.join('')}\r\n`);
      assert.match(head, new RegExp(`^HTTP/1.1 ${status} .*Content-Length: ${json.length}\r\n.*\r\n$`, 's'));
    });

    test(`to a function that is ${name} gives plain text without structured errors`, async () => {
      const reply = await plain.get(`/${name}`);
      assert.deepEqual(
        [reply.status, reply.text, reply.headers['content-type']],
        [status, text, 'text/plain; charset=utf-8'],
      );
      assert.deepEqual(headerNames(reply), USUAL_HEADERS);
    });

    if (reason === 'specialization_failed') continue;
    test(`to a function that is ${name} is explained in debug mode, on request`, async () => {
      assert.equal((await debug.get(`/${name}`, { headers: CALLER })).text, json);
      const reply = await debug.get(`/${name}`, { headers: { ...CALLER, 'x-fission-debug': 'TRUE' } });
      assert.deepEqual(Object.keys(reply.json), ['component', 'reason', 'requestId', 'traceId', 'message']);
      assert.doesNotMatch(reply.json.message, /^$|upstream|reset reason/);
    });
  }
});

test("debug mode relays the executor's message", async () => {
  debug.write(
    'statuses.yaml',
    Object.keys(RELAYED).map((given) => served(`s${given}`)),
  );
  await debug.serves('/s400', 405, { method: 'PUT' });
  for (const [given, relayed] of Object.entries(RELAYED)) {
    debug.executor.overrides.set(`s${given}`, () => ({ status: Number(given), body: `100% "${given}"` }));
    const reply = await debug.get(`/s${given}`);
    assert.deepEqual([reply.status, reply.text], [relayed, `100% "${given}"`]);
    assert.deepEqual(headerNames(reply), USUAL_HEADERS);
  }
});

test('every JSON error has a trace id', async () => {
  const handshake = { connection: 'upgrade', upgrade: 'websocket' };
  for (const headers of [{}, handshake, { 'content-type': 'application/grpc' }]) {
    const { status, json } = await router.get('/unknown', { headers });
    assert.equal(status, 500);
    assert.match(json.traceId, /^[\da-f]{32}$/);
  }
});

test('a failure after the headers cuts the connection', async () => {
  answerWith(router, 'closing', ({ socket }, response) => response.write('part', () => socket.end()));
  const { status, text, error } = await router.get('/closing');
  assert.deepEqual([status, text, error], [200, 'part', 'ECONNRESET']);
});

test("what reaches no function is refused in Go's words", async () => {
  const head = 'HTTP/1.1\r\nHost: a\r\nConnection: close\r\n';
  const cases = [
    [`GET /nothing ${head}`, 404, '404 page not found\n'],
    [`HEAD /nothing ${head}`, 404, ''],
    [`PUT /full ${head}`, 405, '405 method not allowed\n'],
    [`CONNECT a.test:80 ${head}`, 404, '404 page not found\n'],
    [`OPTIONS * ${head}`, 200, ''],
    ['GET /full HTTP/1.1\r\nConnection: close\r\n', 400, '400 Bad Request: missing required Host header'],
    [`get /full ${head}`, 400, '400 Bad Request'],
    [`GET /full#a ${head}`, 400, '400 Bad Request'],
    [`GET /full?é ${head}`, 400, '400 Bad Request'],
    [`GET /full ${head}no colon\r\n`, 400, '400 Bad Request'],
    [`POST /full ${head}Transfer-Encoding: gzip\r\n`, 501, 'Unsupported transfer encoding'],
    [
      `GET /full ${head}A: ${'a'.repeat(2 ** 20)}\r\n`,
      431,
      '431 Request Header Fields Too Large: the limits are 1024 KiB and 2000 headers',
    ],
  ];
  await Promise.all(
    cases.map(async ([request, status, text]) => {
      const [headers, body] = (await sendRaw(router.port, `${request}\r\n`)).split('\r\n\r\n');
      assert.deepEqual([headers.slice(9, 12), body], [String(status), text], request.slice(0, 40));
      assert.doesNotMatch(headers, /envoy|^server:/im);
      if (text) assert.match(headers, /^Content-Type: text\/plain; charset=utf-8\r?$/m);
    }),
  );
  assert.doesNotMatch(router.process.stderr, /script log/);
});

test('100 Continue is bare, and comes once', async () => {
  answerWith(router, 'closing', undefined);
  const head = 'Host: a\r\nConnection: close\r\nExpect: 100-continue\r\nContent-Length: 1\r\n';
  const reply = await sendRaw(router.port, `POST /closing HTTP/1.1\r\n${head}\r\na`);
  assert.match(reply, /^HTTP\/1.1 100 Continue\r\n\r\nHTTP\/1.1 200 OK.*"bodyLength":1,/s);
});
