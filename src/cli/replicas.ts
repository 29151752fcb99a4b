/** Finds the routers that `status` and `tail` ask: the one with a given status page, or every replica in a cluster. */
import { formatHostPort } from '../lib/host-port.js';
import type { Environment } from '../settings/environment.js';
import { readKubernetesSettings } from '../settings/kubernetes.js';
import { readStatusPageSettings, STATUS_ADDR } from '../settings/status-page.js';
import { UserError } from '../lib/errors.js';
import { StatusClient } from './status-client.js';

export interface ReplicaFlags {
  statusUrl?: URL;
  kubeconfig?: string;
  namespace?: string;
  json?: boolean;
}

export interface Replica {
  /** Its pod's name, or its status page's address. */
  name: string;
  /** What Kubernetes says of the pod. Absent outside a cluster. */
  pod?: {
    isReady: boolean;
    /** Whether it is new and not ready yet, with no sign that it will not be. */
    isStarting: boolean;
    isStopping: boolean;
    runsFissionsRouter: boolean;
  };
  /** What to try if it cannot be reached. */
  advice?: string;
  /** Returns the way to its status page, or throws with the reason why there is none. */
  connect(): StatusClient;
}

export interface Installation {
  /** Such as `Deployment fission/router`. */
  workload: string;
  /** `chart` is for this project's own chart, which replaces no workload of Fission's. */
  kind: 'swapped' | 'not swapped' | 'chart';
  /** As they would be given to `swap`. */
  flags: string[];
  /** How many pods the workload should have. */
  wantedPods: number;
  faults: string[];
}

export interface Routers {
  /** Absent outside a cluster. */
  installation?: Installation;
  /** Lists them anew each time, since pods come and go. */
  replicas(): Promise<Replica[]>;
}

/** Without flags, a status page that the environment names comes first, then a cluster, then the usual local page. */
function pageOf({ statusUrl, kubeconfig, namespace }: ReplicaFlags, env: Environment): URL | undefined {
  if (statusUrl || kubeconfig !== undefined || namespace !== undefined) return statusUrl;
  // In the router's own pod, the account may not list pods, and the page is right there.
  if (env.text(STATUS_ADDR) === undefined && readKubernetesSettings(env).kubeconfigs.length > 0)
    return undefined;
  const page = readStatusPageSettings(env);
  if (!page) throw new UserError(`${STATUS_ADDR} is off. Give --status-url or --kubeconfig.`);
  return new URL(`http://${formatHostPort(page.address)}`);
}

export async function withRouters<T>(
  flags: ReplicaFlags,
  env: Environment,
  work: (routers: Routers) => Promise<T>,
): Promise<T> {
  const page = pageOf(flags, env);
  if (!page) return (await import('./cluster-replicas.js')).withClusterRouters(flags, env, work);
  const advice = flags.statusUrl
    ? undefined
    : 'Give --status-url for another page, or --kubeconfig for a cluster.';
  const replica = { name: page.host, advice, connect: () => new StatusClient(page) };
  return work({ replicas: () => Promise.resolve([replica]) });
}
