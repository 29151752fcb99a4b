import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import { times } from '../support/client.js';
import { annotated, fn, trigger } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const NAMES = ['unary', 'chat', 'capped', 'limited', 'broken', 'slow', 'hasty'];
const codec = {
  requestSerialize: Buffer.from,
  requestDeserialize: String,
  responseSerialize: Buffer.from,
  responseDeserialize: String,
};
const serviceOf = (name) => ({
  say: { ...codec, path: `/${name}.Echo/Say` },
  chat: { ...codec, path: `/${name}.Echo/Chat`, requestStream: true, responseStream: true },
});

function trailer(value) {
  const metadata = new grpc.Metadata();
  metadata.set('x-last', value);
  return metadata;
}

const [pods, clients] = [[], []];
let router;

async function startPod(name) {
  const pod = { name, server: new grpc.Server(), running: 0, peak: 0, held: [] };
  pod.server.addService(serviceOf(name), {
    async say({ request }, reply) {
      pod.peak = Math.max(pod.peak, ++pod.running);
      if (request === 'hold') await new Promise((resolve) => pod.held.push(resolve));
      pod.running--;
      if (request === 'fail') reply({ code: grpc.status.NOT_FOUND, details: 'no 100% match' });
      else reply(null, request, trailer('unary'));
    },
    chat(call) {
      call.on('end', () => call.end(trailer('stream')));
      call.on('data', (text) => {
        call.write(name === 'hasty' ? text.repeat(100_000) : text);
        if (name === 'hasty') call.end();
      });
    },
  });
  pods.push(pod);
  return `127.0.0.1:${await promisify(pod.server.bindAsync).call(pod.server, '127.0.0.1:0', grpc.ServerCredentials.createInsecure())}`;
}

function clientOf(name) {
  const Client = grpc.makeGenericClientConstructor(serviceOf(name), name);
  clients.push(new Client(`127.0.0.1:${router.port}`, grpc.credentials.createInsecure()));
  return clients.at(-1);
}

async function say(client, text) {
  let reply;
  const [status] = await once(
    client.say(text, (_, value) => (reply = value)),
    'status',
  );
  return { reply, code: status.code, details: status.details, last: status.metadata.get('x-last')[0] };
}

before(async () => {
  router = await startRouter({
    objects: NAMES.flatMap((name) => [
      fn(
        name,
        { requestsPerPod: 2, functionTimeout: name === 'slow' ? 1 : 60 },
        annotated({ protocol: 'h2c' }),
      ),
      trigger(
        name,
        { relativeurl: undefined, prefix: `/${name}.Echo/`, keepPrefix: true, methods: ['POST'] },
        annotated(name === 'limited' ? { 'rate-limit': '2/h', 'max-body': '1Ki' } : {}),
      ),
    ]),
  });
  for (const name of NAMES) {
    let first;
    router.executor.overrides.set(name, (call) =>
      call === 'ensureCapacity' ? startPod(name) : (first ??= startPod(name)),
    );
  }
});
after(async () => {
  for (const client of clients) client.close();
  for (const { server } of pods) server.forceShutdown();
  await router.stop();
});

test('a unary call has its reply, status and trailers, cold and warm', async () => {
  const client = clientOf('unary');
  for (const text of ['x'.repeat(2 ** 20), 'warm'])
    assert.deepEqual(await say(client, text), { reply: text, code: 0, details: 'OK', last: 'unary' });
  const { code, details } = await say(client, 'fail');
  assert.deepEqual([code, details], [grpc.status.NOT_FOUND, 'no 100% match']);
});

test('a stream goes both ways message by message, cold and warm', async () => {
  const client = clientOf('chat');
  for (let round = 0; round < 2; round++) {
    const call = client.chat();
    for (const text of ['one', 'two']) {
      call.write(text);
      assert.deepEqual(await once(call, 'data'), [text]);
    }
    const [status] = await once(call.end(), 'status');
    assert.deepEqual([status.code, status.metadata.get('x-last')], [0, ['stream']]);
  }
  await until(async () => (await router.hooked()) === 0 && router.executor.slotsTaken('chat') === 0);
});

test('a stream that the function ends first keeps its last message and its status, cold and warm', async () => {
  const client = clientOf('hasty');
  for (let round = 0; round < 4; round++) {
    const call = client.chat();
    call.write('word');
    assert.deepEqual(
      (await call.toArray()).map(({ length }) => length),
      [400_000],
    );
  }
});

test("one connection's calls keep within requestsPerPod", async () => {
  const client = clientOf('capped');
  const calls = times(6, () => say(client, 'hold'));
  const own = () => pods.filter(({ name }) => name === 'capped');
  await until(() => own().flatMap(({ held }) => held).length === 6);
  for (const release of own().flatMap(({ held }) => held)) release();
  assert.deepEqual(
    (await Promise.all(calls)).map(({ code }) => code),
    times(6, () => 0),
  );
  assert.equal(Math.max(...own().map(({ peak }) => peak)), 2);
});

test("the router's own refusals and errors are gRPC statuses", async () => {
  const limited = clientOf('limited');
  assert.equal((await say(limited, 'short')).code, 0);
  const slow = clientOf('slow');
  for (const [client, text, status, cause] of [
    [limited, 'x'.repeat(2000), 'RESOURCE_EXHAUSTED', /max-body/],
    [limited, 'short', 'RESOURCE_EXHAUSTED', /rate limit/],
    ...times(2, () => [slow, 'hold', 'DEADLINE_EXCEEDED', /function_timeout/]),
  ]) {
    const { code, details } = await say(client, text);
    assert.equal(grpc.status[code], status, details);
    assert.match(details, cause);
  }
  router.executor.overrides.set('broken', () => ({ status: 400, body: 'no such environment' }));
  assert.match((await say(clientOf('broken'), 'x')).details, /"reason":"specialization_failed"/);
});
