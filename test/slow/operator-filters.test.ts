import assert from 'node:assert/strict';
import { test } from 'node:test';
import zlib from 'node:zlib';
import { times } from '../support/client.js';
import { COLD_THEN_WARM } from '../support/function-behaviour.js';
import { startH2cPod } from '../support/h2c-pod.js';
import { annotated, served } from '../support/manifests.js';
import { envWith, TYPES } from '../support/operator-filters.js';
import { Router, startRouter } from '../support/router.js';

const TEXT = times(2000, String).join();

for (const padding of [0, 150]) {
  test(`filters that change a request's framing work beside ${padding} other triggers`, async (t) => {
    const gzip = '{ "@type": type.googleapis.com/envoy.extensions.compression.gzip.decompressor.v3.Gzip }';
    const env = envWith(
      t,
      `- { name: web, typed_config: { "@type": ${TYPES}.grpc_web.v3.GrpcWeb } }
- name: unzip
  typed_config:
    "@type": ${TYPES}.decompressor.v3.Decompressor
    decompressor_library: { name: gzip, typed_config: ${gzip} }
`,
    );
    const objects = [served('plain'), served('rpc', {}, annotated({ protocol: 'h2c' }))];
    const router = await startRouter({
      env,
      objects: [...objects, ...times(padding, (at) => served(`pad-${at}`))],
    });
    t.after(() => router.stop());
    const pod = await startH2cPod(t, (request, response) => {
      response.writeHead(200, { 'content-type': 'application/grpc' }).addTrailers({ 'grpc-status': '5' });
      request.pipe(response);
    });
    router.executor.overrides.set('rpc', () => pod.address);

    const post = (path, body, headers) => router.get(path, { method: 'POST', body, headers });
    for (const round of COLD_THEN_WARM) {
      const unzipped = await post('/plain', zlib.gzipSync(TEXT), { 'content-encoding': 'gzip' });
      assert.equal(unzipped.json?.bodyLength, TEXT.length, round);
      const { text } = await post('/rpc', '\0\0\0\0\x02hi', { 'content-type': 'application/grpc-web' });
      assert.match(text, /hi.*grpc-status:5/s, round);
    }
  });
}

for (const [fault, config, message, separateEnvoy] of [
  ['a mistyped field', `{ "@type": ${TYPES}.buffer.v3.Buffer, max_request_bytes: 9, maximum: 1 }`, /maximum/],
  [
    'an unknown type',
    `{ "@type": ${TYPES}.nonsense.v3.Nonsense }`,
    /Didn't find a registered.*Nonsense/,
    true,
  ],
  ['no type', '{}', /0\.typed_config\.@type must be a type URL/],
]) {
  test(`a filter with ${fault} stops the start`, async (t) => {
    const env = envWith(t, `- { name: mine, typed_config: ${config} }`);
    const router = await Router.create({ env, separateEnvoy });
    t.after(() => router.stop());
    await router.start();
    assert.equal(await router.process.exited, 1);
    const [last] = /^fission-envoy: .*FISSION_ENVOY_FILTERS_FILE.*/ms.exec(router.process.stderr);
    assert.match(last, message);
  });
}
