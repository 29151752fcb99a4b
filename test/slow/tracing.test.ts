import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { ServerCredentials } from '@grpc/grpc-js';
import { send } from '../support/client.js';
import { startCollector } from '../support/collector.js';
import { signed } from '../support/credentials.js';
import { answerWith } from '../support/function-behaviour.js';
import { served } from '../support/manifests.js';
import { freePort } from '../support/program.js';
import { startRouter } from '../support/router.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const CALLER_SPAN = '00f067aa0ba902b7';

function newTrace(flags = '01') {
  const id = randomBytes(16).toString('hex');
  return { id, headers: { traceparent: `00-${id}-${CALLER_SPAN}-${flags}` } };
}

/** `edit` changes Envoy's bootstrap. */
async function start(t, env, edit?) {
  const separateEnvoy = (bootstrap) => {
    const [layer] = (bootstrap.layered_runtime ?? bootstrap.layeredRuntime).layers;
    (layer.static_layer ?? layer.staticLayer)['tracing.opentelemetry.flush_interval_ms'] = 20;
    edit?.(bootstrap);
  };
  const router = await startRouter({ env, separateEnvoy, objects: [served('hello')] });
  t.after(() => router.stop());
  const seen = async (headers = {}) => (await router.get('/hello', { headers })).json.headers;
  return { router, seen };
}

test('with a collector', async (t) => {
  const collector = await startCollector();
  t.after(() => collector.stop());
  const { router, seen } = await start(t, {
    OTEL_EXPORTER_OTLP_ENDPOINT: `127.0.0.1:${collector.port}`,
    OTEL_EXPORTER_OTLP_HEADERS: 'Api-Key=Basic%20x%2Cy,team=a=b',
    OTEL_TRACES_SAMPLER_ARG: '0',
  });
  const spanOf = (id, name = 'fission-router') =>
    until(() => collector.spans.find((span) => span.trace === id && span.name === name));

  await t.test("the router's span is the parent of the cold start and of the function", async () => {
    const { id, headers } = newTrace();
    const context = { tracestate: 'a=b', baggage: 'c=d', b3: '1' };
    const atFunction = await seen({ ...headers, ...context });
    const span = await spanOf(id);
    assert.deepEqual([span.service, span.parent], ['Fission-Router', CALLER_SPAN]);
    assert.equal(span.attributes['function-name'], 'hello');
    assert.deepEqual([span.metadata['api-key'], span.metadata.team], ['Basic x,y', 'a=b']);
    for (const got of [atFunction, router.executor.addressCallsFor('hello')[0].headers]) {
      const { traceparent, tracestate, baggage, b3 } = got;
      assert.deepEqual({ tracestate, baggage, b3 }, context);
      assert.equal(traceparent, `00-${id}-${span.id}-01`);
    }
  });

  await t.test('a function sees no header but traceparent', async () => {
    const names = Object.keys(await seen()).filter((name) => !/^x-fission-(?!envoy)|forwarded/.test(name));
    assert.deepEqual(names.sort(), ['host', 'traceparent']);
    const uuid = '6a1b2c3d-1111-4222-8333-444455556666';
    assert.equal((await seen({ ...newTrace().headers, 'x-request-id': uuid }))['x-request-id'], uuid);
  });

  await t.test('what is not sampled is passed on but not exported', async () => {
    const [unsampled, last] = [newTrace('00'), newTrace()];
    const parents = [];
    for (const headers of [unsampled.headers, {}, { traceparent: 'nonsense' }, { 'x-client-trace-id': 'x' }])
      parents.push((await seen(headers)).traceparent);
    await seen(last.headers);
    await spanOf(last.id);
    assert.ok(parents[0].includes(unsampled.id));
    for (const parent of parents) {
      assert.match(parent, /^00-[0-9a-f]{32}-[0-9a-f]{16}-00$/);
      assert.ok(!collector.spans.some(({ trace }) => parent.includes(trace)));
    }
  });

  await t.test('an internal call is one span', async () => {
    const { id, headers } = newTrace();
    const target = '/fission-function/hello';
    const { json } = await send(router.internalPort, target, { headers: { ...headers, ...signed(target) } });
    const span = await spanOf(id, 'fission-router-internal');
    assert.equal(json.headers.traceparent, `00-${id}-${span.id}-01`);
    assert.deepEqual(
      collector.spans.filter(({ trace }) => trace === id).map(({ name }) => name),
      [span.name],
    );
  });
});

async function startTlsCollector(t, certifiedIp) {
  const [key, cert] = ['key', 'cert'].map((name) => `${scratchFolder(t)}/${name}.pem`);
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=collector -addext subjectAltName=IP:${certifiedIp}`;
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const pair = { private_key: fs.readFileSync(key), cert_chain: fs.readFileSync(cert) };
  const collector = await startCollector(ServerCredentials.createSsl(null, [pair]));
  t.after(() => collector.stop());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `127.0.0.1:${collector.port}`,
    OTEL_EXPORTER_OTLP_INSECURE: 'false',
    OTEL_EXPORTER_OTLP_CERTIFICATE: cert,
  };
  return { collector, env };
}

test('a collector is reached over TLS, and `none` writes no traceparent', async (t) => {
  const { collector, env } = await startTlsCollector(t, '127.0.0.1');
  const { router, seen } = await start(t, {
    ...env,
    OTEL_TRACES_SAMPLER: 'always_on',
    OTEL_PROPAGATORS: 'none',
  });
  assert.equal((await seen()).traceparent, undefined);
  await until(() => collector.spans.some(({ attributes }) => attributes['http.target'] === '/hello'));

  answerWith(router, 'hello', (request) => request.socket.destroy());
  const traces = [newTrace('01'), newTrace('00')];
  for (const { headers } of traces) await router.get('/hello', { headers });
  const parentsIn = ({ id }) =>
    collector.spans.filter(({ trace }) => trace === id).map(({ parent }) => parent);
  await until(() => traces.every((trace) => parentsIn(trace).length > 0));
  assert.deepEqual(traces.map(parentsIn), [[CALLER_SPAN], [CALLER_SPAN]]);
  assert.doesNotMatch(router.process.stderr, /Warning/);
});

test("a collector with another address's certificate gets no span", async (t) => {
  const { collector, env } = await startTlsCollector(t, '127.0.0.2');
  const { router } = await start(t, env);
  await router.get('/hello?status=500', newTrace('00'));
  await until(() => router.process.logs.some(({ cause }) => /altnames/i.test(cause)));
  assert.deepEqual(collector.spans, []);
});

test('a collector that is down holds nothing back', async (t) => {
  const { router, seen } = await start(t, {
    OTEL_EXPORTER_OTLP_ENDPOINT: `https://127.0.0.1:${await freePort()}`,
  });
  const { id, headers } = newTrace();
  assert.ok((await seen(headers)).traceparent.includes(id));
  assert.equal((await router.get('/hello?status=500', newTrace('00'))).status, 500);
  await until(() => router.process.logs.some(({ cause }) => cause?.includes('UNAVAILABLE')));
});

test('nor does one whose name gets no answer from DNS', async (t) => {
  const dns = dgram.createSocket('udp4').bind(0, '127.0.0.1');
  t.after(() => dns.close());
  await once(dns, 'listening');
  const asked = once(dns, 'message');
  const { router, seen } = await start(
    t,
    { OTEL_EXPORTER_OTLP_ENDPOINT: 'collector.test:4317' },
    (bootstrap) => {
      bootstrap.typed_dns_resolver_config = {
        name: 'envoy.network.dns_resolver.cares',
        typed_config: {
          '@type':
            'type.googleapis.com/envoy.extensions.network.dns_resolver.cares.v3.CaresDnsResolverConfig',
          resolvers: [{ socket_address: { address: '127.0.0.1', port_value: dns.address().port } }],
          query_timeout_seconds: 600,
        },
      };
    },
  );
  await asked;
  assert.ok((await seen()).traceparent);
  assert.ok((await router.clusters()).includes('otlp-collector'));
});

test("without a collector, a caller's trace passes unchanged, and any other request starts one", async (t) => {
  const { router, seen } = await start(t, { OTEL_TRACES_SAMPLER: 'parentbased_always_on' });
  const headers = { ...newTrace('00').headers, tracestate: 'a=1,b=2' };
  const { traceparent, tracestate } = await seen(headers);
  assert.deepEqual({ traceparent, tracestate }, headers);
  assert.equal(router.executor.addressCallsFor('hello')[0].headers.traceparent, traceparent);
  const [zeros, upper] = [`00-${'0'.repeat(32)}-${CALLER_SPAN}-01`, `00-${'A'.repeat(32)}-${CALLER_SPAN}-01`];
  for (const given of [{}, { traceparent: 'nonsense' }, { traceparent: zeros }, { traceparent: upper }]) {
    const got = await seen({ ...given, tracestate: 'a=1' });
    assert.match(got.traceparent, /^00-(?!0{32})[0-9a-f]{32}-[0-9a-f]{16}-01$/);
    assert.equal(got.tracestate, undefined);
  }
});

test('without a collector, new traces have random ids, and the sampler sets their flag', async (t) => {
  const { seen } = await start(t, { OTEL_TRACES_SAMPLER: 'traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.25' });
  const parents = [];
  while (parents.length < 400) parents.push((await seen()).traceparent);
  const sampled = parents.filter((parent) => parent.endsWith('-01')).length;
  assert.ok(sampled > 50 && sampled < 150, `${sampled} of 400`);
  const digits = parents.map((parent) => parent.slice(3, 52).replace('-', ''));
  for (let at = 0; at < 48; at++) assert.equal(new Set(digits.map((id) => id[at])).size, 16, `digit ${at}`);
});
