import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { after, describe, test } from 'node:test';
import { tally, times } from '../support/client.js';
import { served, STRICT } from '../support/manifests.js';
import { Pod } from '../support/pod.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const plain = [
  'dead',
  'stale',
  'late',
  'huge',
  'huge-dead',
  'reset',
  'name',
  'repeat',
  'revived',
  'forgotten',
  'ipv6',
];
const router = await startRouter({
  objects: [
    ...plain.map((name) => served(name)),
    served('dead-strict', {}, STRICT),
    served('dead-busy', { requestsPerPod: 20 }),
  ],
  env: { FISSION_ENVOY_RETRY_BUFFER_BYTES: '65536' },
});
const { executor } = router;
after(() => router.stop());

const statuses = async (replies) => tally((await Promise.all(replies)).map(({ status }) => status));
const bodiesAt = (name) =>
  executor
    .podsOf(name)
    .flatMap(({ requests }) => requests)
    .filter(({ method }) => method === 'POST');

async function assertUploads(name, size) {
  const body = randomBytes(size);
  const { status, json } = await router.get(`/${name}`, { method: 'POST', body });
  assert.deepEqual([status, json.bodySha256], [200, createHash('sha256').update(body).digest('hex')]);
  return json;
}

describe('addresses from the executor', { concurrency: true }, () => {
  for (const name of ['dead', 'dead-strict']) {
    test(`a pod that has died costs nothing but time, and the body arrives once (${name})`, async () => {
      await router.get(`/${name}`);
      executor.kill(executor.podsOf(name)[0]);
      const { headers } = await assertUploads(name, 50_000);
      assert.equal(bodiesAt(name).length, 1);
      assert.deepEqual(
        Object.keys(headers).filter((header) => header.includes('envoy')),
        [],
      );
      await until(() => executor.slotsTaken(name) === 0);
    });
  }

  test('many callers on a dead pod start one new pod, not one each', async () => {
    await router.get('/dead-busy');
    executor.kill(executor.podsOf('dead-busy')[0]);
    assert.deepEqual(await statuses(times(20, () => router.get('/dead-busy'))), { 200: 20 });
    assert.equal(executor.podsOf('dead-busy').length, 2);
  });

  test('a dead pod that the executor still hands out is replaced', async () => {
    await router.get('/stale');
    executor.podsOf('stale')[0].close();
    assert.equal((await assertUploads('stale', 1000)).pod, executor.podsOf('stale')[1].address);
    await until(() => executor.slotsTaken('stale') === 0);
  });

  test('an address that is not yet listening is waited for, whatever the size of the body', async () => {
    const pod = new Pod('127.0.0.1', await freePort());
    after(() => pod.close());
    executor.overrides.set('late', () => pod.address);
    const upload = assertUploads('late', 3_000_000);
    // It is asked again only after five failed dials.
    await until(() => executor.addressCallsFor('late').length >= 2);
    await pod.listen();
    await upload;
    assert.equal(pod.requests.length, 1);
  });

  test('a pod that stops accepting and comes back is used again', async () => {
    await router.get('/revived');
    const [pod] = executor.podsOf('revived');
    // The executor has no other pod. It goes on naming this one, or a slow machine would outlast the pod's trust.
    executor.overrides.set('revived', (call) =>
      call === 'ensureCapacity' ? { status: 429, body: '' } : pod.address,
    );
    pod.close();
    const reply = router.get('/revived');
    await until(() => executor.addressCallsFor('revived').length >= 2);
    await pod.listen();
    assert.equal((await reply).json.pod, pod.address);
  });

  test('an upload far past the retry buffer reaches a cold function', async () => {
    executor.delay('huge', 300);
    await assertUploads('huge', 40_000_000);
  });

  test('past the retry buffer a dead pod gives the whole body or an error, and is then replaced', async () => {
    await router.get('/huge-dead');
    executor.kill(executor.podsOf('huge-dead')[0]);
    const { status, json } = await router.get('/huge-dead', { method: 'POST', body: Buffer.alloc(100_000) });
    // Whether Envoy has read past the buffer when the dial fails is a race.
    if (status === 200) assert.equal(json.bodyLength, 100_000);
    else
      assert.deepEqual(
        [status, json.component, json.reason, bodiesAt('huge-dead')],
        [500, 'function', 'connection_refused', []],
      );
    await until(async () =>
      (await router.clusters()).some((name) => /^default\.huge-dead\..*retired$/.test(name)),
    );
    await assertUploads('huge-dead', 5_000_000);
  });

  test('a POST that reached its function is not sent again, and a GET only once', async () => {
    await router.get('/reset');
    const [pod] = executor.podsOf('reset');
    pod.handler = (request) => request.socket.destroy();
    for (const [method, times] of [
      ['POST', 1],
      ['GET', 2],
    ]) {
      const before = pod.requests.length;
      const { status, json } = await router.get('/reset', { method });
      assert.deepEqual([status, json.reason, pod.requests.length - before], [500, 'function_error', times]);
    }
    assert.equal(executor.podsOf('reset').length, 1);
  });

  test('a DNS name is never followed by a call for more pods', async () => {
    executor.overrides.set('name', async (_call, usual) => (await usual()).replace('127.0.0.1', 'localhost'));
    await router.get('/name');
    assert.deepEqual(await statuses(times(10, () => router.get('/name?ms=30'))), { 200: 10 });
    assert.deepEqual(
      executor.addressCallsFor('name').map(({ call }) => call),
      ['getServiceForFunction'],
    );
    assert.equal(executor.podsOf('name')[0].peak, 1);
  });

  test('an address that comes again adds no capacity, and ends the asking', async () => {
    await router.get('/repeat');
    const [pod] = executor.podsOf('repeat');
    executor.overrides.set('repeat', () => pod.address);
    assert.deepEqual(await statuses(times(40, () => router.get('/repeat?ms=50'))), { 200: 40 });
    assert.equal(pod.peak, 1);
    const calls = executor.addressCallsFor('repeat').length;
    assert.deepEqual(await statuses(times(10, () => router.get('/repeat?ms=50'))), { 200: 10 });
    assert.equal(executor.addressCallsFor('repeat').length, calls);
    await until(() => executor.slotsTaken('repeat') === 0);
  });

  test('a pod that the executor has forgotten is dropped', async () => {
    const { pod } = (await router.get('/forgotten')).json;
    executor.podsOf('forgotten')[0].gone = true;
    const replies = [];
    await until(async () => replies.push(await router.get('/forgotten')) && replies.at(-1).json.pod !== pod, {
      pauseMs: 100,
    });
    assert.deepEqual(await statuses(replies), { 200: replies.length });
    assert.ok(executor.podsOf('forgotten').some(({ address }) => address === replies.at(-1).json.pod));
  });

  test('an IPv6 address without brackets is understood', async () => {
    const pod = await new Pod('::1').listen();
    after(() => pod.close());
    executor.overrides.set('ipv6', () => pod.address);
    assert.equal((await router.get('/ipv6')).json.headers.host, `[::1]:${pod.port}`);
  });
});
