import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';
import { test } from 'node:test';
import { startH2cPod } from '../support/h2c-pod.js';
import { annotated, served } from '../support/manifests.js';
import { startRouter } from '../support/router.js';

test("over HTTP/2 a reply's trailers pass unless they are the router's own, and a request's are dropped", async (t) => {
  const router = await startRouter({
    objects: served('echo', { requestsPerPod: 10 }, annotated({ protocol: 'h2c' })),
  });
  t.after(() => router.stop());
  const pod = await startH2cPod(t, (request, response) => {
    request.resume().on('end', () => {
      response.addTrailers({ 'x-fission-envoy-a': '1', seen: JSON.stringify(request.trailers) });
      response.end('done');
    });
  });
  router.executor.overrides.set('echo', () => pod.address);
  const session = http2.connect(`http://127.0.0.1:${router.port}`);
  t.after(() => session.destroy());

  for (const state of ['cold', 'warm']) {
    const stream = session.request({ ':method': 'POST', ':path': '/echo' }, { waitForTrailers: true });
    const sent = { 'x-fission-caller': 'admin', checksum: '1' };
    stream
      .on('wantTrailers', () => stream.sendTrailers(sent))
      .resume()
      .end('body');
    const [trailers] = await once(stream, 'trailers');
    assert.deepEqual(Object.entries(trailers), [['seen', '{}']], state);
  }
});
