import assert from 'node:assert/strict';
import { test } from 'node:test';
import { repositoryFile } from '../support/helm.js';
import { helm, IMAGE } from './support/commands.js';
import { DRAINING_ENVOY, HUNG_CONTAINER, HUNG_ENVOY, HUNG_NODE, testHealing } from './support/hangs.js';
import { setStage } from './support/stage.js';
import { caller } from './support/tools.js';
import { assertLosesNothing, originOf } from './support/traffic.js';
import { podsOf, restart, restartsOf, urlOf } from './support/workloads.js';

const RELEASE = 'fission-envoy-live';
const LAYOUTS = {
  sidecar: {
    values: [],
    workloads: { envoy: `deployment/${RELEASE}`, router: `deployment/${RELEASE}` },
    hangs: [HUNG_NODE, HUNG_ENVOY, DRAINING_ENVOY],
  },
  edge: {
    values: ['edge.enabled=true', 'edge.insecure=true'],
    workloads: { envoy: `deployment/${RELEASE}-envoy`, router: `deployment/${RELEASE}-control-plane` },
    hangs: [{ ...HUNG_CONTAINER, name: HUNG_NODE.name, harmless: true }, HUNG_ENVOY, DRAINING_ENVOY],
  },
};

for (const [layout, { values, workloads, hangs }] of Object.entries(LAYOUTS)) {
  test(`a trial in the ${layout} layout`, async (t) => {
    const { env, namespace, functions, origin: fissions, cleanUps } = await setStage(t);
    const settings = [
      `image=${IMAGE}`,
      `fission.defaultNamespace=${namespace}`,
      `fission.functionNamespace=${env.FISSION_FUNCTION_NAMESPACE ?? ''}`,
      `fission.tenancyMode=${env.FISSION_TENANCY_MODE || 'static'}`,
      'replicas=2',
      ...values,
    ];
    cleanUps.after(() => helm('uninstall', RELEASE, '--ignore-not-found', '--cascade=foreground', '--wait'));

    await t.test("is installed while Fission's router serves", (t) =>
      assertLosesNothing(t, fissions + functions.warm, () =>
        helm('install', RELEASE, repositoryFile('deploy/chart'), '--set', settings.join(), '--wait'),
      ),
    );
    const origin = await originOf(RELEASE);

    await t.test('serves warm and cold functions', async (t) => {
      // A ready pod must answer at once. Its new Service may refuse until kube-proxy has heard of the pod.
      for (const { status } of await podsOf(workloads.envoy))
        assert.equal(await caller('first', urlOf(status.podIP, 8888, functions.warm)), 200);
      await caller('answers', origin + functions.warm);
      await assertLosesNothing(t, origin + functions.warm, () => functions.assertColdStart(origin));
      assert.deepEqual(await restartsOf(workloads.envoy, workloads.router), {});
    });

    await t.test('loses nothing in a rolling restart', (t) =>
      assertLosesNothing(t, origin + functions.warm, async () => {
        for (const workload of new Set(Object.values(workloads))) await restart(workload);
      }),
    );

    for (const hang of hangs) await testHealing(t, hang, { workloads, origin, functions });
  });
}
