import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { after, before, describe, it } from 'node:test';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { send } from '../support/client.js';
import { SECRET } from '../support/executor.js';
import { fn, guarded, served, trigger } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { head } from '../support/wire.js';

const ODD_PATH = '/odd "a\\b" %REQ(x)% %41 é';
const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';

describe('logs', { concurrency: true }, () => {
  let router;
  const collector = new Server();
  const exported = [];
  before(async () => {
    const same = (bytes) => bytes;
    const take = ({ request }, respond) => {
      exported.push(request.toString());
      respond(null, Buffer.alloc(0));
    };
    collector.register(
      '/opentelemetry.proto.collector.logs.v1.LogsService/Export',
      take,
      same,
      same,
      'unary',
    );
    const port = await promisify(collector.bindAsync.bind(collector))(
      '127.0.0.1:0',
      ServerCredentials.createInsecure(),
    );
    router = await startRouter({
      objects: [
        ...['hello', 'left', 'refused', 'stuck'].map((name) => served(name)),
        served('late', { functionTimeout: 1 }),
        guarded('limited', { 'rate-limit': '1/h' }),
        guarded('small', { 'max-body': '1Ki' }),
        guarded('shut', { auth: 'absent' }),
        fn('odd'),
        trigger('odd', { relativeurl: ODD_PATH }),
      ],
      env: {
        DISPLAY_ACCESS_LOG: 'true',
        OTEL_LOGS_ENABLED: 'true',
        OTEL_EXPORTER_OTLP_ENDPOINT: `127.0.0.1:${port}`,
      },
    });
  });
  after(() => router.stop().finally(() => collector.forceShutdown()));

  const call = (path, id, { headers, ...options } = {}) =>
    router.get(path, { ...options, headers: { ...headers, 'x-fission-request-id': id } });
  const recordsOf = (id) =>
    router.process.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((record) => record['fission.request.id'] === id);
  const recordOf = (id) => until(() => recordsOf(id)[0], { timeoutMs: 40_000 });

  it("writes Fission's access record, once for each call of a function", async () => {
    router.executor.delay('hello', 200);
    const cold = await call('/hello', 'cold');
    await call('/nowhere', 'unrouted', { headers: { 'x-fission-function-name': 'hello' } });
    const headers = { traceparent: `00-${TRACE}-00f067aa0ba902b7-01`, authorization: 'Bearer hush' };
    const { json } = await call('/hello?status=418&token=hush', 'warm', { headers });
    const { ts, duration_ms, ...record } = await recordOf('warm');
    assert.deepEqual(record, {
      level: 'info',
      msg: 'function access',
      'fission.request.id': 'warm',
      trace_id: TRACE,
      'fission.function.name': 'hello',
      'fission.function.namespace': 'default',
      'fission.function.uid': json.headers['x-fission-function-uid'],
      'http.method': 'GET',
      'http.path': '/hello',
      'http.status_code': 418,
      backend: json.pod,
      retry: 0,
      trigger: 'default/hello',
      held_ms: 0,
      client: '127.0.0.1',
      reason: '',
    });
    assert.ok(Date.parse(ts) > 0 && Number.isInteger(duration_ms));
    const [held, ...others] = recordsOf('cold');
    assert.deepEqual(others, []);
    assert.equal(held.backend, json.pod);
    assert.ok(held.held_ms > 0 && held.held_ms <= held.duration_ms);
    assert.equal(cold.headers['x-fission-envoy-held'], undefined);
    assert.deepEqual(recordsOf('unrouted'), []);
    for (const secret of ['hush', SECRET])
      assert.ok(!(router.process.stdout + router.process.stderr).includes(secret));
  });

  it("keeps users' text as text", async () => {
    const id = '"},\\%REQ(host)%';
    assert.equal((await call(encodeURI(ODD_PATH), id)).status, 200);
    assert.equal((await recordOf(id))['http.path'], ODD_PATH);
  });

  it('sends the record to the collector too', async () => {
    await call(encodeURI(ODD_PATH), 'for-the-collector');
    const batch = await until(() => exported.find((text) => text.includes('for-the-collector')));
    for (const text of ['Fission-Router', 'function access', 'fission.function.uid', ODD_PATH])
      assert.ok(batch.includes(text), text);
    assert.match(batch, /http\.status_code.{4}200/s);
  });

  it('logs a caller who left as 499', async () => {
    const leaving = new AbortController();
    void call('/left?hold', 'left', { signal: leaving.signal });
    await until(() => router.executor.podsOf('left')[0]?.held.length);
    leaving.abort();
    const record = await recordOf('left');
    assert.equal(record['http.status_code'], 499);
    assert.ok(Number.isInteger(record.duration_ms));
  });

  it('tells how long a refused request was held', async () => {
    router.executor.overrides.set('refused', () => ({ status: 404, body: 'no such function' }));
    const { status, headers } = await call('/refused', 'refused');
    const record = await recordOf('refused');
    assert.deepEqual([record['http.status_code'], record.backend], [status, '']);
    assert.ok(record.held_ms > 0);
    assert.equal(headers['x-fission-envoy-held'], undefined);
  });

  it("does not count a function's own time as held when it times out after a cold start", async () => {
    await call('/late?ms=3000', 'late');
    const { reason, held_ms, duration_ms } = await recordOf('late');
    assert.equal(reason, 'function_timeout');
    assert.ok(duration_ms - held_ms >= 990, `held ${held_ms} of ${duration_ms} ms`);
  });

  it("logs each guard's refusal once, with the client, and not under a function that the caller names", async () => {
    const headers = { 'x-fission-function-name': 'forged' };
    const body = 'x'.repeat(2000);
    await call('/limited', 'allowed');
    await call('/limited', 'limited', { headers });
    await call('/shut', 'shut', { headers });
    await call('/small', 'declared', { method: 'POST', headers, body });
    await call('/small', 'chunked', { method: 'POST', headers: { 'transfer-encoding': 'chunked' }, body });
    await send(router.internalPort, '/fission-function/hello', {
      headers: { ...headers, 'x-fission-request-id': 'unsigned' },
    });
    await recordOf('unsigned');
    assert.deepEqual(
      ['limited', 'shut', 'declared', 'chunked', 'unsigned']
        .flatMap(recordsOf)
        .map((one) => [one.trigger, one['http.path'], one.reason, one.client, one['fission.function.name']]),
      [
        // The table that holds a limit has no path, so that a new path does not refill its buckets.
        ['default/limited', null, 'rate-limit', '127.0.0.1', ''],
        ['default/shut', '/shut', 'invalid', '127.0.0.1', ''],
        ['default/small', '/small', 'max-body', '127.0.0.1', ''],
        ['default/small', '/small', 'max-body', '127.0.0.1', ''],
        ['', null, 'unauthorized', '127.0.0.1', ''],
      ],
    );
  });

  it('logs and counts the refusal of an upload whose caller leaves once it has the status', async () => {
    const refusals = () => router.stat('^fission\\.refused\\.by\\.max-body');
    const before = await refusals();
    const socket = net.connect(router.port, '127.0.0.1');
    socket.write(
      head('POST /small HTTP/1.1', 'Host: a', 'Content-Length: 100000', 'X-Fission-Request-Id: hasty'),
    );
    await once(socket, 'data');
    socket.destroy();
    const record = await recordOf('hasty');
    assert.deepEqual([record['http.status_code'], record.reason], [413, 'max-body']);
    await until(async () => (await refusals()) === before + 1);
  });

  it('dumps what it waits on at SIGUSR2, and goes on', async () => {
    const resume = router.executor.pause('stuck');
    const reply = router.get('/stuck');
    await until(() => router.executor.callsFor('stuck').length);
    router.process.child.kill('SIGUSR2');
    const pool = await until(() =>
      router.process.logs.find((line) => line.msg === 'busy pool' && line.function === 'default/stuck'),
    );
    assert.deepEqual([pool.waiting, pool.executorCalls], [1, 1]);
    assert.equal(router.process.logs.find(({ msg }) => msg === 'state').envoys.length, 1);
    resume();
    assert.equal((await reply).status, 200);
  });
});
