/** A body arrives complete and unchanged, or its caller can tell that it did not. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, describe, test } from 'node:test';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { sendRaw } from '../support/client.js';
import { answerWith } from '../support/function-behaviour.js';
import { startRouter } from '../support/router.js';
import { shortOrLong } from '../support/soak.js';
import { chunk, exchange, head, HELD_AND_WARM, heldAndWarm, LAST_CHUNK, stallOnce } from '../support/wire.js';

const router = await startRouter({ objects: [heldAndWarm('large'), heldAndWarm('any')] });
after(() => router.stop());

const NOISE = randomBytes(6e6);

describe('with Connection: close', { concurrency: true }, () => {
  for (const state of HELD_AND_WARM) {
    test(`a ${state} reply of 6 MB waits for a client that stalls near its end`, async () => {
      answerWith(router, `large-${state}`, (_, response) => response.end(NOISE));
      await router.get(`/large-${state}`);
      // How much the kernel buffers varies, and Envoy must have the last bytes in hand during a stall.
      const stalls = Array.from({ length: 24 }, (_, index) => 1e6 + index * 200_000);
      const request = head(`GET /large-${state} HTTP/1.1`, 'Host: a', 'Connection: close');
      const replies = stalls.map((stallAt) => exchange(router.port, request, stallOnce(stallAt, 3000)));
      for (const { body } of await Promise.all(replies))
        assert.ok(body.equals(NOISE), `${body.length} bytes`);
    });
  }
});

test("a probe's connection closes with its reply, not a second later", async () => {
  const probe = head('GET /router-healthz HTTP/1.1', 'Host: a', 'Connection: close');
  let fastestMs = Infinity;
  for (let round = 0; round < 5; round++) {
    const started = performance.now();
    assert.match(await sendRaw(router.port, probe), /^HTTP\/1.1 200 /);
    fastestMs = Math.min(fastestMs, performance.now() - started);
  }
  assert.ok(fastestMs < 900, `${fastestMs} ms`);
});

const ENCODINGS = {
  identity: [[], (bytes) => bytes],
  gzip: [['Content-Encoding: gzip'], (bytes) => gzipSync(bytes, { level: 0 })],
  'gzip of two members': [
    ['Content-Encoding: gzip'],
    (bytes) => Buffer.concat([gzipSync('first'), gzipSync(bytes, { level: 0 })]),
  ],
  br: [['Content-Encoding: br'], (bytes) => brotliCompressSync(bytes.subarray(0, 2000))],
};

const optional = (...lines) => fc.constantFrom([], ...lines.map((line) => [line].flat()));

const scenarios = fc
  .record({
    framing: fc.constantFrom('length', 'chunks', 'both', 'close'),
    size: fc.oneof(fc.nat(20), fc.nat(100_000), fc.nat(1_500_000)),
    encoding: fc.constantFrom(...Object.keys(ENCODINGS)),
    type: optional('Content-Type: application/octet-stream'),
    cut: fc.option(fc.record({ percent: fc.nat(99), by: fc.constantFrom('FIN', 'RST') }), {
      freq: 2,
      nil: undefined,
    }),
    method: fc.constantFrom('GET', 'POST'),
    version: fc.constantFrom('1.1', '1.1', '1.0'),
    connection: optional('Connection: close', 'Connection: keep-alive'),
    accept: optional('Accept-Encoding: gzip', 'Accept-Encoding: br'),
    upgrade: optional(
      ['Connection: Upgrade', 'Upgrade: websocket'],
      ['Connection: Upgrade', 'Upgrade: h2c'],
      'Upgrade: websocket',
    ),
    pauseMs: fc.constantFrom(0, 0, 3),
  })
  // HTTP itself cannot show a cut in a body that ends with its connection.
  .filter(
    ({ cut, framing, version }) => !cut || (version === '1.0' ? framing === 'length' : framing !== 'close'),
  );

function replyOf({ framing, encoding, type }, body) {
  const length = `Content-Length: ${body.length}`;
  const chunked = 'Transfer-Encoding: chunked';
  const lines = { length, chunks: chunked, both: [length, chunked], close: [] }[framing];
  const halves = [body.subarray(0, body.length >> 1), body.subarray(body.length >> 1)];
  const chunks = [...halves.filter(({ length }) => length > 0).map(chunk), LAST_CHUNK];
  return [
    Buffer.from(head('HTTP/1.1 200 OK', 'Connection: close', lines, type, ENCODINGS[encoding][0])),
    framing === 'chunks' || framing === 'both' ? Buffer.concat(chunks) : body,
  ];
}

for (const state of HELD_AND_WARM) {
  test(
    `any ${state} reply is whole, or visibly failed`,
    { timeout: shortOrLong(120_000, 900_000) },
    async () => {
      await router.get(`/any-${state}`);
      const property = fc.asyncProperty(scenarios, async (scenario) => {
        const { size, encoding, cut, method, version, connection, accept, upgrade, pauseMs } = scenario;
        const body = ENCODINGS[encoding][1](NOISE.subarray(0, size));
        const [start, rest] = replyOf(scenario, body);
        const sent = cut ? rest.subarray(0, Math.floor((rest.length * cut.percent) / 100)) : rest;
        answerWith(router, `any-${state}`, (request) => {
          const { socket } = request;
          const end = () => (cut?.by === 'RST' ? socket.resetAndDestroy() : socket.end());
          request.resume().on('end', () => socket.write(Buffer.concat([start, sent]), end));
        });

        const upload = method === 'POST' ? 'hello' : '';
        const lines = [
          'Host: a',
          ...connection,
          ...accept,
          ...upgrade,
          ...(upload ? ['Content-Length: 5'] : []),
        ];
        const request = head(`${method} /any-${state} HTTP/${version}`, lines) + upload;
        const reply = await exchange(router.port, request, () => pauseMs);

        const looksGood = reply.status === 200 && reply.whole;
        if (!cut) assert.ok(looksGood, `${reply.status} ${reply.error} after ${reply.body.length} bytes`);
        if (!looksGood) return;
        assert.ok(reply.body.equals(body), `${reply.body.length} bytes of ${body.length} passed for all`);
        assert.equal(reply.headers['content-encoding'], ENCODINGS[encoding][0][0]?.split(' ')[1]);
      });
      await fc.assert(property, { seed: 20_260_101, numRuns: shortOrLong(200, 1500), endOnFailure: true });
    },
  );
}
