/** gunicorn, Express and nginx as functions. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import express from 'express';
import { tally, times } from '../support/client.js';
import { freePort } from '../support/program.js';
import { startNginx, startServer } from '../support/real-servers.js';
import { startRouter } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { exchange, FAILED_WRITE, head, HELD_AND_WARM, heldAndWarm, post, reasonIn } from '../support/wire.js';

const router = await startRouter({
  objects: ['express', 'nginx', 'sync', 'gthread', 'keep-alive'].map((name) => heldAndWarm(name)),
});
after(() => router.stop());

const UPLOAD = randomBytes(8e6);

/** Has the executor answer with this port, and makes a first call. */
async function deploy(name, port) {
  router.executor.beforeReply.set(name, (pod) => {
    pod.close();
    pod.port = port;
  });
  assert.equal((await router.get(`/${name}`)).status, 200);
}

async function startGunicorn(t, workerClass) {
  const port = await freePort();
  const folder = fileURLToPath(new URL('fixtures', import.meta.url));
  const args = ['--chdir', folder, '--bind', `127.0.0.1:${port}`, '-k', workerClass, 'wsgi_function:app'];
  return startServer(t, 'gunicorn', args, port);
}

function startFileServer(t, page) {
  const folder = scratchFolder(t);
  fs.writeFileSync(path.join(folder, 'page'), page);
  return startNginx(t, `gzip on; gzip_types *; root ${folder}; try_files /page =404;`);
}

/** Delays what the router sends, as a network does, so that a request can be under way when the server closes. */
async function startSlowLink(t, port, delayMs) {
  const link = { crossed: 0 };
  const server = net.createServer((near) => {
    const far = net.connect(port, '127.0.0.1');
    far.on('error', () => near.destroy()).pipe(near);
    near.on('error', () => {}).on('close', () => far.destroy());
    near.on('data', async (bytes) => {
      await sleep(delayMs);
      if (far.writable) far.write(bytes);
      else link.crossed++;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().unref());
  return Object.assign(link, { port: server.address().port });
}

/** Uploads until 20 have been refused with 413. Returns what else the router answered, tallied. */
async function answersBesides413(name) {
  const request = post(`/${name}?refuse`, `Content-Length: ${UPLOAD.length}`, UPLOAD);
  const others = [];
  for (let calls = 0, refusals = 0; refusals < 20; calls++) {
    assert.ok(calls < 2000, `only ${refusals} uploads got 413`);
    const { status, error, body } = await exchange(router.port, request);
    if (status === 413) refusals++;
    else if (!FAILED_WRITE.includes(error)) others.push(`${status} ${reasonIn(body)}`);
  }
  return tally(others);
}

for (const state of HELD_AND_WARM) {
  describe(`a ${state} call`, { timeout: 120_000 }, () => {
    test('to Express', async (t) => {
      const app = express().use(express.json());
      app.post('/', ({ body }, response) => response.json(body));
      app.get('/', (_, response) =>
        response.set({ 'transfer-encoding': 'chunked', 'content-length': 14 }).end('copied headers'),
      );
      const server = app.listen(0, '127.0.0.1');
      await once(server, 'listening');
      t.after(() => server.close());
      const name = `express-${state}`;
      await deploy(name, server.address().port);

      await t.test('can have its Content-Type twice', async () => {
        const headers = { 'content-type': times(2, () => 'application/json') };
        assert.deepEqual((await router.get(`/${name}`, { method: 'POST', headers, body: '{"a":1}' })).json, {
          a: 1,
        });
      });
      await t.test('can be answered with both a length and chunks', async () => {
        const direct = await exchange(server.address().port, head('GET / HTTP/1.1', 'Host: a'));
        assert.ok(direct.headers['content-length'] && direct.headers['transfer-encoding']);
        const { text, error } = await router.get(`/${name}`);
        assert.deepEqual([text, error], ['copied headers', undefined]);
      });
    });

    test('to nginx', async (t) => {
      const name = `nginx-${state}`;
      await deploy(name, await startFileServer(t, UPLOAD));

      await t.test('gets a file plain, gzipped or in part, as it asks', async () => {
        const get = async (headers) => (await router.get(`/${name}`, { headers })).bytes;
        assert.ok((await get({})).equals(UPLOAD));
        assert.ok(gunzipSync(await get({ 'accept-encoding': 'gzip' })).equals(UPLOAD));
        assert.ok((await get({ range: 'bytes=10-19' })).equals(UPLOAD.subarray(10, 20)));
      });
      await t.test('hears that its upload is too large', async () => {
        assert.deepEqual(await answersBesides413(name), {});
      });
    });

    for (const workerClass of ['sync', 'gthread']) {
      test(`to gunicorn's ${workerClass} worker`, async (t) => {
        const name = `${workerClass}-${state}`;
        await deploy(name, await startGunicorn(t, workerClass));

        await t.test('carries 8 MB each way', async () => {
          assert.ok((await router.get(`/${name}`, { method: 'POST', body: UPLOAD })).bytes.equals(UPLOAD));
        });
        await t.test('gets the 413 that was sent without reading its upload, or a clear error', async () => {
          // When gunicorn's reset comes before Envoy has read the 413, Envoy's next write discards it.
          const others = await answersBesides413(name);
          t.diagnostic(JSON.stringify(others));
          assert.deepEqual(
            Object.keys(others).filter((answer) => answer !== '500 function_error'),
            [],
          );
        });
      });
    }

    test("that crosses the close of gunicorn's keep-alive is sent again if it is a GET", async (t) => {
      const name = `keep-alive-${state}`;
      // gunicorn closes after 2 s, and looks at its clock once a second.
      const link = await startSlowLink(t, await startGunicorn(t, 'gthread'), 3500);
      await deploy(name, link.port);
      assert.equal((await router.get(`/${name}`)).status, 200);
      assert.equal(link.crossed, 1);
      assert.equal((await router.get(`/${name}`, { method: 'POST' })).json?.reason, 'function_error');
    });
  });
}
