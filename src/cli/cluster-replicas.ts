/** Finds the router's pods in a cluster, and reaches each one's status page through the API server. */
import type { KubeClient } from '../kubernetes/client.js';
import { forwardPort } from '../kubernetes/port-forward.js';
import { pathOf, type KubeObject, type Resource } from '../kubernetes/resources.js';
import { UserError } from '../lib/errors.js';
import { Environment } from '../settings/environment.js';
import { readStatusPageSettings, STATUS_ADDR } from '../settings/status-page.js';
import { list } from '../swap/api.js';
import { findRouter } from '../swap/live.js';
import { recordOf, runsControlPlane } from '../swap/patch.js';
import { lacksPolicy } from '../swap/survey.js';
import {
  ROUTER,
  routerContainer,
  workloadResource,
  type LiveWorkload,
  type PodTemplate,
} from '../swap/workload.js';
import { fissionsNamespace } from './installation.js';
import { withCluster } from './kube-connection.js';
import type { Installation, Replica, ReplicaFlags, Routers } from './replicas.js';
import { ANSWER_MS, StatusClient } from './status-client.js';

const PODS: Resource = { apiVersion: 'v1', kind: 'Pod', plural: 'pods' };
const CHART_SELECTOR = 'app.kubernetes.io/name=fission-envoy';
const LONGEST_START_MS = 120_000;

interface ContainerStatus {
  restartCount: number;
  state?: { waiting?: { reason?: string } };
}

type Pod = Pick<KubeObject, 'metadata'> &
  Pick<PodTemplate, 'spec'> & {
    metadata: { creationTimestamp: string };
    status?: {
      phase?: string;
      conditions?: { type: string; status: string; reason?: string }[];
      initContainerStatuses?: ContainerStatus[];
      containerStatuses?: ContainerStatus[];
    };
  };

const isReady = ({ status }: Pod): boolean =>
  status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;

function isStarting(pod: Pod): boolean {
  const { conditions = [], initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const isStuck = ({ restartCount, state }: ContainerStatus): boolean =>
    restartCount > 0 || /Err|BackOff|Invalid/.test(state?.waiting?.reason ?? '');
  return (
    !isReady(pod) &&
    Date.now() - Date.parse(pod.metadata.creationTimestamp) < LONGEST_START_MS &&
    !conditions.some(({ reason }) => reason === 'Unschedulable') &&
    ![...initContainerStatuses, ...containerStatuses].some(isStuck)
  );
}

type Scaled = LiveWorkload & { spec: { replicas?: number }; status?: { desiredNumberScheduled?: number } };

const wantedPodsOf = ({ spec, status }: Scaled): number =>
  spec.replicas ?? status?.desiredNumberScheduled ?? 0;

function connect(client: KubeClient, { metadata, spec, status }: Pod): StatusClient {
  if (status?.phase !== 'Running') throw new Error(`the pod is ${status?.phase ?? 'Pending'}`);
  const setting = routerContainer(spec).env?.findLast(({ name }) => name === STATUS_ADDR)?.value;
  const port = readStatusPageSettings(new Environment({ [STATUS_ADDR]: setting }))?.address.port;
  if (port === undefined) throw new Error(`${STATUS_ADDR} is off`);
  const podPath = pathOf(PODS, metadata.namespace ?? '', metadata.name);
  return new StatusClient(new URL(`http://localhost:${port}`), () =>
    forwardPort(client.access, podPath, port, ANSWER_MS),
  );
}

async function replicasOf(client: KubeClient, namespace: string, selector: string): Promise<Replica[]> {
  const pods = await list<Pod>(
    client,
    `${pathOf(PODS, namespace)}?labelSelector=${encodeURIComponent(selector)}`,
  );
  return pods
    .filter(({ spec }) => spec.containers.some(({ name }) => name === ROUTER))
    .filter(({ status }) => status?.phase !== 'Succeeded' && status?.phase !== 'Failed')
    .map((pod) => ({
      name: pod.metadata.name,
      pod: {
        isReady: isReady(pod),
        isStarting: isStarting(pod),
        isStopping: pod.metadata.deletionTimestamp !== undefined,
        runsFissionsRouter: !runsControlPlane(pod),
      },
      connect: () => connect(client, pod),
    }));
}

/** People paste this output into tickets, so what may be a credential is left out. */
function shownValue(name: string, value: string): string {
  return /SECRET|PASSWORD|TOKEN|KEY|DSN|HEADERS/i.test(name)
    ? '[redacted]'
    : value.replace(/^(\w+:\/\/)?.*@/s, '$1[redacted]@');
}

function flagsOf({ spec: { template } }: LiveWorkload): string[] {
  const {
    env = {},
    tlsSecrets = [],
    tlsServiceType,
    keySecrets = [],
    filesConfigMap,
  } = recordOf(template)?.extras ?? {};
  const envoy = template.spec.initContainers?.find(({ name }) => name === 'envoy');
  return [
    `--image ${String(routerContainer(template.spec).image)}`,
    ...(envoy ? [`--envoy-image ${String(envoy.image)}`] : []),
    ...Object.entries(env).map(([name, value]) => `--env ${name}=${shownValue(name, value)}`),
    ...tlsSecrets.map((name) => `--tls-secret ${name}`),
    ...(tlsServiceType ? [`--tls-service-type ${tlsServiceType}`] : []),
    ...keySecrets.map((name) => `--key-secret ${name}`),
    ...(filesConfigMap ? [`--files-config-map ${filesConfigMap}`] : []),
  ];
}

async function chartWorkloads(client: KubeClient, namespace: string): Promise<LiveWorkload[]> {
  const path = pathOf(workloadResource('Deployment'), namespace);
  const all = await list<LiveWorkload>(client, `${path}?labelSelector=${encodeURIComponent(CHART_SELECTOR)}`);
  return all.filter(({ spec }) => spec.template.spec.containers.some(({ name }) => name === ROUTER));
}

/** A swapped workload comes first, then the chart's, and last Fission's own router. */
async function routersIn(client: KubeClient, namespace: string): Promise<Routers> {
  const routers = (installation: Installation, selector: string): Routers => ({
    installation,
    replicas: () => replicasOf(client, namespace, selector),
  });
  const router = await findRouter(client, namespace);
  const isSwapped = router !== undefined && runsControlPlane(router.spec.template);
  const charted = isSwapped ? [] : await chartWorkloads(client, namespace);
  if (charted.length > 0) {
    const wantedPods = charted.reduce((sum, one) => sum + wantedPodsOf(one), 0);
    return routers(
      { workload: `The router in ${namespace}`, kind: 'chart', flags: [], wantedPods, faults: [] },
      CHART_SELECTOR,
    );
  }
  if (!router)
    throw new UserError(`There is no router in the namespace ${namespace}. Name another with --namespace.`);

  const workload = `${router.kind} ${namespace}/${ROUTER}`;
  const wantedPods = wantedPodsOf(router);
  const labels = Object.entries(router.spec.selector?.matchLabels ?? {});
  const selector = labels.map((pair) => pair.join('=')).join();
  if (!isSwapped) {
    const faults = ['The cluster is not swapped. Run `fission-envoy swap`.'];
    return routers({ workload, kind: 'not swapped', flags: [], wantedPods, faults }, selector);
  }
  const flags = [
    ...flagsOf(router),
    ...((await lacksPolicy(client, namespace)) ? ['--no-admission-policy'] : []),
  ];
  return routers({ workload, kind: 'swapped', flags, wantedPods, faults: [] }, selector);
}

export function withClusterRouters<T>(
  { kubeconfig, namespace }: ReplicaFlags,
  env: Environment,
  work: (routers: Routers) => Promise<T>,
): Promise<T> {
  const connection = {
    kubeconfig,
    silenceMs: ANSWER_MS,
    failure: 'Cannot read from the Kubernetes API server at',
  };
  return withCluster(connection, env, async (client) =>
    work(await routersIn(client, namespace ?? (await fissionsNamespace(client)))),
  );
}
