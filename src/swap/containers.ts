/** What runs in a swapped pod. deploy/chart has the same containers, and a test checks that they agree. */
import { ENVOY_FLAGS } from '../envoy/flags.js';
import { MOST_WORKERS_UNASKED } from '../envoy/workers.js';
import { UserError } from '../lib/errors.js';
import { controlPlaneProbe, envoyProbe, readinessProbe, startupProbe } from './probes.js';
import { divide, heapMibOf, workersOf } from './resources.js';
import { routerContainer, type Container, type PodSpec } from './workload.js';

export interface Images {
  image: string;
  envoyImage: string;
}

/** What the router's own environment asks of its pod. */
export interface PodSettings {
  workers?: number;
  drainMs: number;
  heapMib?: number;
  publicPort: number;
  /** The port is absent if it is bound to an address that the kubelet cannot reach. */
  metricsPort?: number;
  tlsPort?: number;
  /** Where the TLS port's certificates are mounted, and how many the heap has room for. */
  certificates?: { folder: string; most: number };
  hasOperatorFilters?: boolean;
  /** Set if the operator accepts that Services hide callers' addresses. */
  isAddressHidden?: boolean;
}

export const PROGRAM = 'fission-envoy';
export const BOOTSTRAP_VOLUME = 'envoy-bootstrap';

const XDS_PORT = 18000;
const ADMIN_PORT = 19000;
const READINESS_PORT = 19001;
const XDS = `127.0.0.1:${XDS_PORT}`;
const ADMIN = `127.0.0.1:${ADMIN_PORT}`;
const MOUNT = { name: BOOTSTRAP_VOLUME, mountPath: '/run/fission-envoy' };
const BOOTSTRAP_FILE = `${MOUNT.mountPath}/bootstrap.json`;

const USER = 10001;
const CONFINED = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  readOnlyRootFilesystem: true,
};
/** The time that the pod needs after the drain, to stop Envoy and to return the executor's slots. */
const EXIT_SECONDS = 10;

/** The fields that turn Fission's container into the control plane. Fission's `args` follow the command. */
export function controlPlaneFields(
  router: Container,
  { image }: Images,
  settings: PodSettings,
): Record<string, unknown> {
  // The heap size goes in a flag: the next swap would take a variable for one that the operator had set.
  const heap = settings.heapMib ? undefined : heapMibOf(router.resources, undefined);
  const serve = ['serve', '--no-envoy', '--xds-addr', XDS, '--sidecar-admin-addr', ADMIN];
  return {
    image,
    command: [PROGRAM, 'supervise', '--', ...serve, ...(heap ? ['--heap-mib', String(heap)] : [])],
    resources: divide(router.resources, settings.workers).controlPlane,
    securityContext: { ...CONFINED, ...router.securityContext },
    startupProbe: startupProbe(settings.metricsPort ?? settings.publicPort),
    readinessProbe: readinessProbe(router.readinessProbe, READINESS_PORT),
    livenessProbe: settings.metricsPort ? controlPlaneProbe(settings.metricsPort) : undefined,
  };
}

export function podFields(pod: PodSpec, { drainMs }: PodSettings): Record<string, unknown> {
  // A preStop sleep counts against the grace period.
  const sleepSeconds = routerContainer(pod).lifecycle?.preStop?.sleep?.seconds ?? 0;
  const needed = sleepSeconds + Math.ceil(drainMs / 1000) + EXIT_SECONDS;
  return { terminationGracePeriodSeconds: Math.max(needed, pod.terminationGracePeriodSeconds ?? 0) };
}

/** Where the number of workers is not known yet, a shell counts the node's cores and then becomes Envoy. */
function envoyProgram(workers: number | undefined): string[] {
  if (workers) return ['envoy', '--concurrency', String(workers)];
  const most = MOST_WORKERS_UNASKED;
  const script = `n=$(nproc); exec envoy --concurrency $((n < ${most} ? n : ${most})) "$@"`;
  return ['bash', '-c', script, 'envoy'];
}

/**
 * Envoy is a native sidecar: the kubelet sends it SIGTERM only once the control plane has exited.
 * It has no startup probe. The kubelet would hold back the control plane until that passed, and Envoy needs the control
 * plane in order to start.
 */
export function initContainers(pod: PodSpec, images: Images, settings: PodSettings): Container[] {
  const router = routerContainer(pod);
  const taken = [...pod.containers, ...(pod.initContainers ?? [])]
    .flatMap(({ ports }) => ports ?? [])
    .find(({ containerPort }) => [XDS_PORT, ADMIN_PORT, READINESS_PORT].includes(containerPort));
  if (taken) throw new UserError(`The pod uses port ${taken.containerPort}, which the swap needs.`);

  // Envoy's image runs as root unless a user is named. A pod with no security context, as on OpenShift, is left for the
  // cluster to give a user.
  const context = { ...pod.securityContext, ...router.securityContext };
  const user = Object.keys(context).length > 0 && { runAsUser: context.runAsUser ?? USER };
  const securityContext = { ...CONFINED, ...router.securityContext, ...user };
  const resources = divide(router.resources, settings.workers);
  const heap = heapMibOf(router.resources, settings.heapMib);
  const bootstrap = [
    'bootstrap',
    '--xds-addr',
    XDS,
    '--envoy-admin-addr',
    ADMIN,
    '--readiness-port',
    String(READINESS_PORT),
  ];
  return [
    {
      name: 'envoy-bootstrap',
      image: images.image,
      // This container and the control plane must run the same image, even when its tag has moved.
      imagePullPolicy: router.imagePullPolicy,
      command: [PROGRAM, ...bootstrap, '--output', BOOTSTRAP_FILE],
      ...(heap && { env: [{ name: 'FISSION_ENVOY_HEAP_MIB', value: String(heap) }] }),
      volumeMounts: [MOUNT],
      resources: resources.controlPlane,
      securityContext,
    },
    {
      name: 'envoy',
      image: images.envoyImage,
      restartPolicy: 'Always',
      command: [
        ...envoyProgram(workersOf(router.resources, settings.workers)),
        ...['--config-path', BOOTSTRAP_FILE],
        ...ENVOY_FLAGS,
        ...(settings.hasOperatorFilters ? ['--reject-unknown-dynamic-fields'] : []),
      ],
      volumeMounts: [{ ...MOUNT, readOnly: true }],
      resources: resources.envoy,
      securityContext,
      livenessProbe: envoyProbe(ADMIN_PORT, settings.publicPort),
    },
  ];
}
