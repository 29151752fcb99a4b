/** An existing Fission installation, for the scenarios that need its real executor. */
import { randomBytes } from 'node:crypto';
import { KubeConfig, KubernetesObjectApi } from '@kubernetes/client-node';
import { until } from '../test/support/until.js';
import { served, type Manifest } from './objects.js';
import type { Rig } from './rig.js';
import { clusterSettings, inNamespace, inParallel } from './sources.js';

const { KUBECONFIG, EXECUTOR_URL, FISSION_INTERNAL_AUTH_SECRET: secret } = process.env;
const namespace = process.env.FISSION_DEFAULT_NAMESPACE || 'default';
const environment = process.env.BENCH_ENVIRONMENT || 'echo';
const DEFAULT_POOL_SIZE = 3;

export const obstacle =
  KUBECONFIG && EXECUTOR_URL
    ? undefined
    : 'it needs KUBECONFIG, EXECUTOR_URL and FISSION_INTERNAL_AUTH_SECRET of a Fission installation whose pods ' +
      'can be reached from here. BENCH_ENVIRONMENT (default `echo`) names an Environment and a Package in ' +
      'FISSION_DEFAULT_NAMESPACE that answer after `?ms=` milliseconds.';

/** What it adds is deleted when the scenario ends. */
export async function connectInstallation(rig: Rig) {
  const config = new KubeConfig();
  config.loadFromDefault();
  const api = KubernetesObjectApi.makeApiClient(config);
  const reference = { name: environment, namespace };
  const { spec } = await api
    .read({ apiVersion: 'fission.io/v1', kind: 'Environment', metadata: reference })
    .catch((error) => {
      throw new Error(`Cannot read Environment ${namespace}/${environment}: ${error.code ?? error.message}`);
    });

  const add = (objects: Manifest[]) =>
    inParallel(objects, async (object) => {
      const stored = await api.create(inNamespace(namespace, object));
      rig.defer(() => api.delete(stored));
    });

  async function poolIsFull() {
    const selector = `environmentName=${environment},managed=true`;
    const { items } = await api.list('v1', 'Pod', namespace, ...Array(4).fill(undefined), selector);
    const ready = items.filter((pod) => pod.status?.podIP && !pod.metadata.deletionTimestamp);
    return ready.length >= (spec.poolsize || DEFAULT_POOL_SIZE);
  }

  return {
    ...clusterSettings(KUBECONFIG, namespace, { url: EXECUTOR_URL, secret }),
    add,
    untilPoolIsFull: () => until(poolIsFull, { timeoutMs: 180_000, pauseMs: 200 }),

    /** Returns the new function's path. */
    async addFunction(settings = {}) {
      const name = `bench-${randomBytes(4).toString('hex')}`;
      await add(served(name, { environment: reference, package: { packageref: reference }, ...settings }));
      return `/${name}`;
    },
  };
}
