import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { send, times } from '../support/client.js';
import { startCollector } from '../support/collector.js';
import { signed } from '../support/credentials.js';
import { answerWith } from '../support/function-behaviour.js';
import { served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';
import { HANDSHAKE } from '../support/wire.js';

const CALLER_SPAN = '00f067aa0ba902b7';

const traced = (flags) => ({ traceparent: `00-${randomBytes(16).toString('hex')}-${CALLER_SPAN}-${flags}` });
const traceIn = ({ traceparent }) => traceparent.split('-')[1];

test('failed requests have spans, sampled or not', async (t) => {
  const collector = await startCollector();
  t.after(() => collector.stop());
  const router = await startRouter({
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: `127.0.0.1:${collector.port}`,
      OTEL_EXPORTER_OTLP_HEADERS: 'Api-Key=hush',
      OTEL_TRACES_SAMPLER_ARG: '0.3',
      FISSION_ENVOY_QUEUE_TIMEOUT: '50ms',
      ROUTER_ROUND_TRIP_MAX_RETRIES: '1',
    },
    separateEnvoy(bootstrap) {
      const [layer] = (bootstrap.layered_runtime ?? bootstrap.layeredRuntime).layers;
      (layer.static_layer ?? layer.staticLayer)['tracing.opentelemetry.flush_interval_ms'] = 20;
    },
    objects: ['refused', 'full', 'status'].map((name) => served(name)),
  });
  t.after(() => router.stop());
  router.executor.overrides.set('refused', () => ({ status: 404, body: 'no such function' }));
  router.executor.overrides.set('full', () => ({ status: 429, body: 'too many' }));
  answerWith(router, 'status', (request, response) => {
    if (request.headers.status)
      response.writeHead(Number(request.headers.status)).end(request.headers.traceparent);
    else request.socket.destroy();
  });

  const spansIn = (id) => collector.spans.filter(({ trace }) => trace === id);
  /** Spans come by two ways, each in order. After a later one by each, no earlier one is still to come. */
  const settle = async () => {
    const last = [traced('00'), traced('01')];
    for (const headers of last) await router.get('/status', { headers: { ...headers, status: 500 } });
    await until(() => last.every((headers) => spansIn(traceIn(headers)).length > 0));
  };
  const onlySpans = async (ids) => {
    await until(() => ids.every((id) => spansIn(id).length > 0));
    await settle();
    assert.deepEqual(
      ids.map((id) => spansIn(id).length),
      ids.map(() => 1),
    );
    return ids.map((id) => spansIn(id)[0]);
  };

  const listeners = {
    'fission-router': (name, headers) => router.get(`/${name}`, { headers }),
    'fission-router-internal': (name, headers) => {
      const target = `/fission-function/${name}`;
      return send(router.internalPort, target, { headers: { ...headers, ...signed(target) } });
    },
  };
  const callers = {
    'no traceparent': [() => ({}), ''],
    'an unsampled trace': [() => traced('00'), CALLER_SPAN],
    'a sampled trace': [() => traced('01'), CALLER_SPAN],
    'a malformed traceparent': [() => ({ traceparent: 'nonsense' }), ''],
    'a WebSocket handshake': [() => HANDSHAKE, ''],
  };
  for (const [listener, call] of Object.entries(listeners)) {
    for (const [caller, [headers, parent]] of Object.entries(callers)) {
      await t.test(`each traceId leads to one span: ${listener}, ${caller}`, async () => {
        // A pod accepts every handshake.
        const failing = ['refused', 'full', ...(headers() === HANDSHAKE ? [] : ['status'])];
        const names = times(5, () => failing).flat();
        const replies = [];
        for (const name of names) replies.push(await call(name, headers()));
        const spans = await onlySpans(replies.map(({ json }) => json.traceId));
        for (const [at, { attributes, ...span }] of spans.entries()) {
          const { status, json } = replies[at];
          assert.deepEqual(
            [span.service, span.name, span.parent, span.metadata['api-key'], attributes.error],
            ['Fission-Router', listener, parent, 'hush', 'true'],
          );
          assert.deepEqual(
            ['function-name', 'fission.request.id', 'http.status_code', 'fission.error.reason'].map(
              (key) => attributes[key],
            ),
            [names[at], json.requestId, String(status), json.reason],
          );
          // Envoy's tracer gives that status only to a 5xx.
          if (status >= 500 || caller === 'an unsampled trace') assert.ok(span.failed);
        }
      });
    }
  }

  await t.test(
    "a function's 5xx has a span like a sampled one, which the function's own are children of",
    async () => {
      const began = Date.now();
      const passedOn = [];
      for (const flags of ['00', '01']) {
        const headers = {
          ...traced(flags),
          status: 503,
          'user-agent': 'test',
          'x-fission-request-id': 'one',
        };
        passedOn.push((await router.get('/status?a=b', { headers })).text.split('-'));
      }
      const [made, sampled] = await onlySpans(passedOn.map(([, id]) => id));
      assert.deepEqual([made.id, made.kind, made.failed], [passedOn[0][2], sampled.kind, true]);
      assert.ok(began - 1000 < made.startMs && made.startMs < made.endMs && made.endMs < Date.now());
      assert.equal(made.attributes['http.target'], '/status?a=b');
      const keys = Object.keys(made.attributes);
      assert.deepEqual(
        made.attributes,
        Object.fromEntries(keys.map((key) => [key, sampled.attributes[key]])),
      );
    },
  );

  await t.test(
    'other unsampled answers have none, and successes do not reach the control plane',
    async () => {
      const written = () => router.stat('grpc_access_log.logs_written');
      const before = await written();
      const sent = [404, ...times(100, () => 200)].map((status) => ({ ...traced('00'), status }));
      for (const headers of sent)
        assert.equal((await router.get('/status', { headers })).status, headers.status);
      await settle();
      assert.deepEqual(sent.map(traceIn).flatMap(spansIn), []);
      // The stat also counts the few failures of this test and the last, which go to the request feed.
      assert.ok((await written()) - before < 10);
    },
  );

  const warning = () =>
    router.process.logs.find(({ msg }) => msg === 'spans of failed requests were dropped');

  await t.test('a collector that does not answer costs spans beyond the buffer, and no more', async () => {
    const resume = collector.pause();
    await settle();
    const sent = times(100, () => ({ ...traced('00'), status: 500, 'user-agent': 'x'.repeat(30_000) }));
    for (const headers of sent) assert.equal((await router.get('/status', { headers })).status, 500);
    assert.equal((await until(warning)).cause, 'the collector is too slow');
    resume();
    await until(() => spansIn(traceIn(sent[0])).length > 0);
    await settle();
    assert.ok(sent.map(traceIn).flatMap(spansIn).length < sent.length);
  });
});
