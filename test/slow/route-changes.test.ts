import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, test } from 'node:test';
import { WebSocket } from 'ws';
import { steadyLoad, tally, times } from '../support/client.js';
import { keyFolder } from '../support/keys.js';
import { annotated, fn, trigger } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { signedPost } from '../support/webhook-senders.js';

const weighted = (name, functionweights) =>
  trigger(name, { functionref: { type: 'function-weights', name: '', functionweights } });
const leading = (name, target, spec, metadata) =>
  trigger(name, { functionref: { type: 'name', name: target }, ...spec }, metadata);

const ROOMY = { requestsPerPod: 100 };
const keys = keyFolder({ partners: { acme: 'acme-secret' } });
const router = await startRouter({
  env: { FISSION_ENVOY_KEYS_DIR: keys.folder },
  objects: [
    ...['blue', 'green', 'red'].map((name) => fn(name, ROOMY)),
    fn('hasty', { ...ROOMY, functionTimeout: 1 }),
    fn('flowing', { ...ROOMY, functionTimeout: 1, streaming: {} }),
    weighted('shares', { blue: 3, green: 1, red: 0 }),
    weighted('timeouts', { blue: 1, hasty: 1, flowing: 1 }),
  ],
});
after(() => router.stop().finally(keys.remove));

const nameIn = (reply) => reply.json.headers['x-fission-function-name'];

test('weights give their shares, and each function its own headers', async () => {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 8 });
  const replies = await Promise.all(times(2000, () => router.get('/shares', { agent })));
  agent.destroy();
  const { blue, green, ...others } = tally(replies.map(nameIn));
  assert.deepEqual(others, {});
  // Six standard deviations.
  assert.ok(Math.abs(green - 500) < 117, `${blue} to ${green}`);
  for (const reply of replies)
    assert.ok(router.executor.podsOf(nameIn(reply)).some(({ address }) => address === reply.json.pod));
});

test('each weighted function has its own timeout', async () => {
  const replies = await Promise.all(times(60, () => router.get('/timeouts?ms=3000')));
  const outcomes = replies.map((reply) => reply.json.reason ?? nameIn(reply));
  assert.deepEqual([...new Set(outcomes)].sort(), ['blue', 'flowing', 'function_timeout']);
});

/** Puts each step in force in turn, with requests arriving all the while. None may fail. */
async function assertUnbroken(path, steps) {
  const put = async (objects, number) => {
    const marker = `/marker/${number}${path()}`;
    router.write('changing.yaml', [...objects, leading('marker', 'blue', { relativeurl: marker })]);
    await router.serves(marker);
  };
  await put(steps[0].objects, 0);
  const load = steadyLoad(router.port, path, 8);
  try {
    for (const [index, { objects, inForce }] of steps.entries()) {
      await put(objects, index + 1);
      await until(inForce);
      const before = load.count();
      await until(() => load.count() > before + 50);
    }
  } finally {
    assert.deepEqual(Object.keys(await load.stop()), ['200']);
  }
}

test('moving a weight or repointing a trigger fails no request', async () => {
  const step = (object, reached) => ({
    objects: [object],
    inForce: async () => nameIn(await router.get('/moving')) === reached,
  });
  await assertUnbroken(
    () => '/moving',
    [
      step(weighted('moving', { blue: 100, green: 0 }), 'blue'),
      step(weighted('moving', { blue: 50, green: 50 }), 'green'),
      step(weighted('moving', { green: 1, red: 99 }), 'red'),
      step(leading('moving', 'flowing'), 'flowing'),
      step(leading('moving', 'blue'), 'blue'),
    ],
  );
});

const crowd = (group) =>
  times(70, (n) => leading(`${group}${n}`, 'blue', { relativeurl: `/api/${group}/${n + 1}` }));
const shardCount = async () => {
  const dump = await router.admin('/config_dump?resource=dynamic_route_configs&mask=route_config.name');
  // The root table holds the only shard.
  return dump.match(/"public\//g)?.length ?? 1;
};

test('no request fails while shards split and merge', async () => {
  const steady = [
    leading('literal', 'blue', { relativeurl: '/api/a/0' }),
    leading('template', 'green', { relativeurl: '/api/{group}/x/{id}' }),
    leading('subtree', 'red', { prefix: '/api' }),
  ];
  const paths = ['/api/a/0', '/api/a/x/1', '/api/b/x/2', '/api/b/y', '/api/c'];
  const step = (groups) => ({
    objects: [...steady, ...groups.flatMap(crowd)],
    inForce: async () => (await shardCount()) === groups.length + 1,
  });
  let sent = 0;
  await assertUnbroken(
    () => paths[sent++ % paths.length],
    [[], ['a'], ['a', 'b'], ['b'], [], ['a', 'b'], [], ['a'], ['b'], ['a']].map(step),
  );
});

/** Sends a POST but for its last byte. The result sends that, and gives the status. */
function beginPost(path, { body, headers }) {
  const request = http.request({
    port: router.port,
    host: '127.0.0.1',
    path,
    method: 'POST',
    headers,
    agent: false,
  });
  const reply = once(request, 'response');
  request.write(body.slice(0, -1));
  return async () => request.end(body.slice(-1)) && (await reply)[0].resume().statusCode;
}

const SHARD_CHANGES = {
  'first made': [[], ['a']],
  split: [['b'], ['a', 'b']],
  merged: [['a', 'b'], ['b']],
  'given up': [['a'], []],
};

for (const [change, [before, later]] of Object.entries(SHARD_CHANGES)) {
  test(`a request that waits reaches its function although shards are ${change} meanwhile`, async (t) => {
    const cold = change.replace(' ', '-');
    const at = (name) => ({ relativeurl: `/api/a/${name}`, methods: ['GET', 'POST'] });
    const put = async (groups) => {
      router.write('changing.yaml', [
        fn(cold, ROOMY),
        leading('socket', cold, at(cold)),
        leading('stream', 'flowing', at('stream')),
        leading('hook', 'blue', at('hook'), annotated({ webhook: 'github:partners' })),
        leading('limited', 'blue', at('limited'), annotated({ 'max-body': '1Ki' })),
        leading('marker', 'blue', at(`${cold}-${groups.join('')}`)),
        ...groups.flatMap(crowd),
      ]);
      await router.serves(`/api/a/${cold}-${groups.join('')}`);
      await until(async () => (await shardCount()) === groups.length + 1);
    };
    await put(before);

    const resume = router.executor.pause(cold);
    const socket = new WebSocket(`ws://127.0.0.1:${router.port}/api/a/${cold}`);
    t.after(() => socket.terminate());
    const opened = once(socket, 'open');
    const sized = { body: 'event', headers: { 'content-length': 5 } };
    const finishers = [
      beginPost('/api/a/stream', sized),
      beginPost('/api/a/hook', await signedPost('github', 'acme-secret', sized.body, sized)),
      beginPost('/api/a/limited', { body: 'in chunks' }),
    ];
    await until(async () => (await router.stat('^http\\.public\\.downstream_rq_active$')) === 4);
    await put(later);

    resume();
    assert.deepEqual(await Promise.all(finishers.map((finish) => finish())), [200, 200, 200]);
    await opened;
  });
}
