import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { served } from '../support/manifests.js';
import { scrape, scrapeUntil, sum } from '../support/metrics.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const CALLS = 'fission_function_calls_total';

describe('metrics of Envoys that run apart', () => {
  let router;
  const envoys = [];
  before(async () => {
    router = await startRouter({ objects: [served('hello')], separateEnvoy: (file) => delete file.admin });
  });
  after(() => Promise.all([router.stop(), ...envoys.map((envoy) => envoy.stop('SIGKILL'))]));

  it('never fall, when the control plane restarts or an Envoy is replaced', async () => {
    // Both Envoys listen on the one port, and the kernel shares the connections out.
    envoys.push(router.envoy);
    await router.startEnvoy();
    await scrapeUntil(router, 'fission_envoy_connected_envoys', {}, 2);
    for (let count = 0; count < 20; count++) await router.get('/hello');
    await scrapeUntil(router, CALLS, {}, 20);

    await router.process.stop('SIGKILL');
    router.startControlPlane();
    assert.equal(sum(await until(() => scrape(router)), CALLS), 20);

    await envoys[0].stop('SIGKILL');
    await router.get('/hello');
    await scrapeUntil(router, CALLS, {}, 21);
  });
});
