/** An answer that comes before its upload has ended reaches real clients, directly and through a real proxy. */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { after, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { tally } from '../support/client.js';
import { curl } from '../support/curl.js';
import { answerWith } from '../support/function-behaviour.js';
import { keyFolder } from '../support/keys.js';
import { guarded, served } from '../support/manifests.js';
import { startNginx } from '../support/real-servers.js';
import { startRouter } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';
import { head, HELD_AND_WARM, heldAndWarm } from '../support/wire.js';

const UPLOADS = 5;

const keys = keyFolder({ partners: { acme: 'acme-secret' } });
const router = await startRouter({
  objects: [
    guarded('keyed', { 'api-keys': 'partners' }),
    guarded('small', { 'max-body': '1Ki' }),
    heldAndWarm('picky'),
    served('curt', { requestsPerPod: 100 }),
  ],
  env: { FISSION_ENVOY_KEYS_DIR: keys.folder },
});
after(() => router.stop().finally(keys.remove));
for (const state of HELD_AND_WARM) {
  answerWith(router, `picky-${state}`, (_, response) => response.writeHead(422).end('not today'));
  await router.get(`/picky-${state}`);
}

answerWith(router, 'curt', (_, response) => response.writeHead(204).end());

/** Python's client reads nothing until it has written all. */
const UPLOADER = String.raw`
import http.client, sys
for _ in range(${UPLOADS}):
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    body = bytes(16_000_000)
    try:
        connection.request("POST", sys.argv[2], iter([body]) if sys.argv[3] == "chunked" else body)
        reply = connection.getresponse()
        reply.read()
        print(reply.status)
    except Exception as error:
        print(type(error).__name__)
`;

async function upload(port, target, framing) {
  const { stdout } = await promisify(execFile)('python3', ['-c', UPLOADER, port, target, framing]);
  return tally(stdout.trim().split('\n'));
}

const proxying = (buffering) => (t) =>
  startNginx(
    t,
    `client_max_body_size 0; proxy_http_version 1.1; proxy_request_buffering ${buffering};
    location / { proxy_pass http://127.0.0.1:${router.port}; }`,
  );

const WAYS = {
  directly: () => router.port,
  'through an nginx that reads it first': proxying('on'),
  'through an nginx that passes it on as it comes': proxying('off'),
};
const ANSWERS = { '/absent': 404, '/keyed': 401, '/small': 413, '/picky-held': 422, '/picky-warm': 422 };

for (const [way, portFor] of Object.entries(WAYS)) {
  describe(`sent ${way}`, () => {
    for (const framing of ['sized', 'chunked']) {
      test(`a ${framing} upload gets its early answer`, async (t) => {
        const port = await portFor(t);
        for (const [target, status] of Object.entries({ ...ANSWERS, '/curt': 204 }))
          assert.deepEqual(await upload(port, target, framing), { [status]: UPLOADS }, target);
      });
    }
  });
}

test('curl gets the status and the text of an early answer', async (t) => {
  const file = path.join(scratchFolder(t), 'upload');
  fs.writeFileSync(file, Buffer.alloc(8e6));
  for (const [target, expected] of Object.entries(ANSWERS)) {
    const { code, status, text } = await curl(
      '--data-binary',
      `@${file}`,
      `http://127.0.0.1:${router.port}${target}`,
    );
    assert.deepEqual([code, status, text.length > 0], [0, expected, true], target);
  }
});

test('an early answer without a body comes at once, well before its connection closes', async () => {
  await until(async () => {
    const socket = net.connect(router.port, '127.0.0.1');
    socket.write(head('POST /curt HTTP/1.1', 'Host: a', 'Content-Length: 100000'));
    const closed = once(socket, 'close');
    const [answer] = await once(socket, 'data');
    const answeredAt = performance.now();
    assert.match(String(answer), /^HTTP\/1.1 204 .*\r\n\r\n$/s);
    await closed;
    return performance.now() - answeredAt > 200;
  });
});
