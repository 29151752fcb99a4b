import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tally, times } from '../support/client.js';
import { startControlPlanes, startEdgeEnvoy } from '../support/edge.js';
import { served } from '../support/manifests.js';

test('two Envoys, one on each protocol, share the pods and each keeps to the cap', async (t) => {
  const edge = await startControlPlanes(t, 1, { objects: [served('capped', { concurrency: 2 })] });
  const envoys = [await startEdgeEnvoy(t, edge), await startEdgeEnvoy(t, edge, ['--xds-protocol', 'sotw'])];
  await Promise.all(envoys.map((envoy) => envoy.live()));
  const [plane] = edge.planes;
  const replies = await Promise.all(times(80, () => plane.get('/capped?ms=5')));
  assert.deepEqual(tally(replies.map(({ status }) => status)), { 200: 80 });
  for (const envoy of envoys) assert.ok((await envoy.stat('http.holding.downstream_rq_total')) > 0);
  assert.equal(edge.executor.podsOf('capped').length, 2);
  assert.ok(edge.executor.podsOf('capped').every(({ peak }) => peak <= envoys.length));
});
