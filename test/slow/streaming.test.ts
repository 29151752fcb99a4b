import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { times } from '../support/client.js';
import { answerWith, COLD_THEN_WARM, headerNames } from '../support/function-behaviour.js';
import { startH2cPod } from '../support/h2c-pod.js';
import { annotated, served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { exchange, head } from '../support/wire.js';

const router = await startRouter({
  objects: Object.entries({
    events: {},
    typeless: {},
    sized: { streaming: {} },
    ticking: { functionTimeout: 1, streaming: { idleTimeoutSeconds: 2 } },
    stalling: { streaming: { idleTimeoutSeconds: 2 } },
    endless: { streaming: { maxDurationSeconds: 2 } },
    unborn: { streaming: { idleTimeoutSeconds: 1 } },
    silent: { requestsPerPod: 9, streaming: { idleTimeoutSeconds: 1 } },
    'silent-once': { onceOnly: true, streaming: { idleTimeoutSeconds: 2 } },
    curt: {},
    patient: {},
    socket: { functionTimeout: 1 },
    'quiet-socket': { streaming: { idleTimeoutSeconds: 1 } },
    'bounded-socket': { streaming: { maxDurationSeconds: 2 } },
    crowded: { idletimeout: 6 },
    pooled: {},
  })
    .map(([name, spec]) => served(name, spec))
    .concat([served('h2c', { streaming: { idleTimeoutSeconds: 1 } }, annotated({ protocol: 'h2c' }))]),
});
after(() => router.stop());

async function openSocket(name) {
  const socket = new WebSocket(`ws://127.0.0.1:${router.port}/${name}`);
  const [[handshake]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')]);
  return Object.assign(socket, { handshake, ended: once(socket, 'close') });
}

async function assertEchoes(socket) {
  socket.send('ping');
  const [answer] = await Promise.race([once(socket, 'message'), socket.ended]);
  assert.equal(String(answer), 'ping');
}

function tick(count) {
  return async (_, response) => {
    for (let sent = 0; sent < count && !response.destroyed; sent++) {
      response.write('.');
      await sleep(100);
    }
    response.end();
  };
}

describe('a stream', { concurrency: true, timeout: 60_000 }, () => {
  for (const [name, headers] of [
    ['events', { 'content-type': 'text/event-stream' }],
    ['typeless', {}],
    ['sized', { 'content-length': 6 }],
  ]) {
    test(`that is ${name} passes each part on before the next is written`, async () => {
      let upstream;
      answerWith(router, name, (_, response) => (upstream = response.writeHead(200, headers)).flushHeaders());
      for (const round of COLD_THEN_WARM) {
        const [response] = await once(
          http.get(`http://127.0.0.1:${router.port}/${name}`, { agent: false }),
          'response',
        );
        for (const part of ['one', 'two']) {
          upstream.write(part);
          assert.equal(String(await once(response, 'data')), part, round);
        }
        upstream.end();
      }
    });
  }

  test('that keeps sending outlasts functionTimeout and its idle time', async () => {
    answerWith(router, 'ticking', tick(25));
    for (const round of COLD_THEN_WARM) {
      const { text, error } = await router.get('/ticking');
      assert.deepEqual([text.length, error], [25, undefined], round);
    }
  });

  test('is cut when it falls idle', async () => {
    for (const round of COLD_THEN_WARM) {
      const { status, text, error } = await router.get('/stalling?chunk&hold');
      assert.deepEqual([status, text, error], [200, '\n', 'ECONNRESET'], round);
    }
  });

  test('is cut at its maximum duration, however busy', async () => {
    answerWith(router, 'endless', tick(Infinity));
    for (const round of COLD_THEN_WARM) {
      const { status, error } = await router.get('/endless');
      assert.deepEqual([status, error], [200, 'ECONNRESET'], round);
    }
  });

  test('counts its cold start as idle time', async () => {
    const resume = router.executor.pause('unborn');
    assert.equal((await router.get('/unborn')).json.reason, 'stream_idle');
    resume();
  });

  test('that never begins gets 504, whatever its body, and is not sent again', async () => {
    await router.get('/silent');
    const calls = [{}, { method: 'POST', body: 'short' }, { method: 'POST', body: Buffer.alloc(2 ** 21) }];
    const replies = await Promise.all(calls.map((call) => router.get('/silent?hold', call)));
    assert.deepEqual(
      replies.map(({ json }) => json.reason),
      times(3, () => 'stream_idle'),
    );
    const stalled = head('POST /silent?stalled HTTP/1.1', 'Host: a', 'Content-Length: 100') + 'x';
    assert.equal((await exchange(router.port, stalled)).status, 504);
    const paths = router.executor
      .podsOf('silent')
      .flatMap(({ requests }) => requests.map(({ path }) => path));
    assert.deepEqual(paths, ['/', '/?hold', '/?hold', '/?hold']);
  });

  test('that falls idle after it has waited for its pod is not sent again', async () => {
    const { json } = await router.get('/silent-once?hold', { method: 'POST', body: 'once' });
    assert.equal(json.reason, 'stream_idle');
    assert.equal(router.executor.podsOf('silent-once').flatMap(({ requests }) => requests).length, 1);
  });

  test('of WebSocket messages arrives though its pod closes right after the handshake', async () => {
    router.executor.beforeReply.set('curt', (pod) =>
      pod.sockets.on('connection', (socket, request) => {
        socket.close(4401);
        request.socket.end();
      }),
    );
    for (let round = 0; round < 20; round++) {
      const [code] = await once(new WebSocket(`ws://127.0.0.1:${router.port}/curt`), 'close');
      assert.equal(code, 4401);
    }
  });

  test('from a pod that speaks HTTP/2 has the idle timeout too', async (t) => {
    const pod = await startH2cPod(t, () => {});
    router.executor.overrides.set('h2c', () => pod.address);
    for (const round of COLD_THEN_WARM)
      assert.equal((await router.get('/h2c')).json.reason, 'stream_idle', round);
  });

  test("that is no stream at all outlasts Envoy's default of 15 s", async () => {
    assert.equal((await router.get('/patient?ms=15500')).status, 200);
  });

  test('of WebSocket messages outlasts functionTimeout, and has a bare handshake', async () => {
    const sockets = [await openSocket('socket'), await openSocket('socket')];
    await sleep(1500);
    for (const socket of sockets) {
      await assertEchoes(socket);
      assert.deepEqual(headerNames(socket.handshake), [
        'Connection',
        'Date',
        'Sec-Websocket-Accept',
        'Upgrade',
        'X-Fission-Request-Id',
      ]);
      socket.terminate();
    }
    for (const request of router.executor.podsOf('socket')[0].requests)
      assert.doesNotMatch(headerNames(request).join(), /envoy|traceparent/i);
  });

  test('of WebSocket messages is never idle, and holds a slot if its function streams', async () => {
    const sockets = [await openSocket('quiet-socket'), await openSocket('quiet-socket')];
    await sleep(1500);
    for (const socket of sockets) await assertEchoes(socket);
    assert.deepEqual(
      router.executor.podsOf('quiet-socket').map((pod) => pod.requests.length),
      [1, 1],
    );
    for (const socket of sockets) socket.terminate();
  });

  test('of WebSocket messages ends at its maximum duration', async () => {
    for (const round of COLD_THEN_WARM) {
      const socket = await openSocket('bounded-socket');
      await assertEchoes(socket);
      assert.equal((await socket.ended)[0], 1006, round);
    }
  });

  test("that has ended leaves a connection which Envoy closes, not a Node function's keep-alive", async () => {
    let closedByEnvoy;
    answerWith(router, 'pooled', ({ socket }, response) => {
      closedByEnvoy = new Promise((resolve) => {
        socket.on('end', () => resolve(true));
        // The check phase comes after waiting input is read, in case this process was held up.
        setTimeout(() => setImmediate(resolve, false), http.createServer().keepAliveTimeout);
      });
      response.end();
    });
    await router.get('/pooled');
    assert.equal(await closedByEnvoy, true);
  });
});

test(
  '600 quiet WebSockets share one pod, hold no slot, and keep the pod alive',
  { timeout: 60_000 },
  async () => {
    const sockets = await Promise.all(times(600, () => openSocket('crowded')));
    const [pod] = router.executor.podsOf('crowded');
    const openedAt = Date.now();
    await until(() => pod.gone || pod.usedAt > openedAt + pod.idleMs);
    await Promise.all(sockets.map(assertEchoes));
    assert.equal((await router.get('/crowded')).json.pod, pod.address);
    assert.equal(router.executor.podsOf('crowded').length, 1);
    for (const socket of sockets) socket.terminate();
  },
);
