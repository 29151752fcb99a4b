/** The ways in which a router's pod can stop serving without a crash, and the test that each heals. */
import assert from 'node:assert/strict';
import { until } from '../../support/until.js';
import { FISSION, get, kubectl } from './commands.js';
import { caller, signallerFor } from './tools.js';
import { underTraffic } from './traffic.js';
import { isReady, PATIENT, podsOf, restart, restartsOf, statusesOf, urlOf } from './workloads.js';

const HEALED_SECONDS = 30;
const READY_PORTS = { envoy: 19001, router: 8080 };

const DRAIN = `for path in healthcheck/fail 'drain_listeners?inboundonly'; do
  exec 3<>/dev/tcp/127.0.0.1/19000
  printf 'POST /%s HTTP/1.1\\r\\nConnection: close\\r\\nHost: admin\\r\\nContent-Length: 0\\r\\n\\r\\n' "$path" >&3
  grep -q ' 200 ' <&3 || exit 1
done`;

/** `cause` is done to `container`. Only `restarted` may restart. While a `harmless` one lasts, no request may fail. */
export const HUNG_ENVOY = {
  name: 'a hung Envoy',
  container: 'envoy',
  restarted: 'envoy',
  cause: ({ signal }) => signal('SIGSTOP', 'main'),
};

export const DRAINING_ENVOY = {
  name: 'an Envoy left draining',
  container: 'envoy',
  restarted: 'envoy',
  cause: ({ name }) => kubectl(FISSION, 'exec', name, '-c', 'envoy', '--', 'bash', '-c', DRAIN),
};

export const HUNG_NODE = {
  name: 'a hung Node',
  container: 'router',
  harmless: true,
  cause: ({ signal }) => signal('SIGSTOP', 'children'),
};

export const HUNG_CONTAINER = {
  name: "a hang of the control plane's whole container",
  container: 'router',
  restarted: 'router',
  cause: ({ signal }) => signal('SIGSTOP', 'all'),
};

export const KILLED_IN_DRAIN = {
  name: 'the death of Node in the middle of a drain',
  container: 'router',
  restarted: 'envoy',
  async cause({ signal, readyUrl }) {
    await signal('SIGTERM', 'children');
    await caller('fails', readyUrl('envoy'));
    await signal('SIGKILL', 'children');
  },
};

/** `workloads` names the one that has the container `envoy`, and the one that has `router`. */
export function testHealing(t, hang, { workloads, origin, functions }) {
  return t.test(`${hang.name} heals within ${HEALED_SECONDS} s`, async (t) => {
    const workload = workloads[hang.container];
    // The kubelet delays a container's second restart, so each hang gets a pod that has had none.
    const untouched = async () =>
      (await podsOf(workload)).find((pod) => statusesOf(pod).every(({ restartCount }) => restartCount === 0));
    const pod = (await untouched()) ?? (await restart(workload).then(untouched));
    const { name } = pod.metadata;
    const status = statusesOf(pod).find((status) => status.name === hang.container);
    const signal = await signallerFor(pod, status);
    const readyUrl = (container) => urlOf(pod.status.podIP, READY_PORTS[container], '/readyz');
    const restarts = () => restartsOf(workloads.envoy, workloads.router);
    const expected = { ...(await restarts()), ...(hang.restarted && { [`${name}/${hang.restarted}`]: 1 }) };
    const isBack = (now) =>
      isReady(now) &&
      statusesOf(now).every(({ name, restartCount }) => name !== hang.restarted || restartCount > 0);

    let seconds;
    const { failures } = await underTraffic(t, origin + functions.warm, async () => {
      const startedAt = performance.now();
      await hang.cause({ name, signal, readyUrl });
      await until(async () => isBack(await get(FISSION, 'pod', name)), PATIENT);
      await caller('answers', readyUrl(hang.restarted ?? hang.container), origin + functions.warm);
      seconds = (performance.now() - startedAt) / 1000;
    });
    t.diagnostic(`healed in ${seconds.toFixed(1)} s`);
    await functions.assertColdStart(origin);
    assert.deepEqual(await restarts(), expected);
    assert.ok(seconds < HEALED_SECONDS, `It took ${seconds} s.`);
    if (hang.harmless) assert.deepEqual(failures, {});
  });
}
