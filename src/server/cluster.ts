/** Wires the Kubernetes side together: what is read from the API server, and what is written back. */
import type { Key } from '../fission/objects.js';
import type { Source } from '../fission/source.js';
import { isClosed } from '../inspection/closed.js';
import { findAccess } from '../kubernetes/access.js';
import { hasCode, KubeClient } from '../kubernetes/client.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import type { KubeObject } from '../kubernetes/resources.js';
import { KubernetesSource } from '../kubernetes/source/source.js';
import { Tenancy } from '../kubernetes/source/tenancy.js';
import { Watches } from '../kubernetes/watches.js';
import { EventWriter } from '../kubernetes/writers/event-writer.js';
import { httpRouteKind, ingressKind, providerOf, requestOf } from '../kubernetes/writers/route-manifests.js';
import { RouteWriter } from '../kubernetes/writers/route-writer.js';
import { StatusWriter } from '../kubernetes/writers/status-writer.js';
import { messageOf, UserError } from '../lib/errors.js';
import type { Logger } from '../lib/logger.js';
import type { Verdict } from '../routing/model.js';
import type { Environment } from '../settings/environment.js';
import { readKubernetesSettings } from '../settings/kubernetes.js';
import { readRedisUrl } from '../settings/recorder.js';
import type { PolicyChange } from './policy-log.js';

/** How long a one-shot command waits for a silent API server. */
const ONE_SHOT_SILENCE_MS = 10_000;

export interface ClusterOptions {
  kubeconfig?: string;
  env: Environment;
  /** For one-shot commands: writes nothing, reads no slices, and fails rather than waits. */
  readOnly?: boolean;
}

export interface Cluster {
  /** Its `stop` ends everything here, and makes a `start` that is still waiting reject. */
  source: Source;
  /** To be called once Envoy has accepted or rejected the trigger's route. */
  reportVerdict(verdict: Verdict): void;
  /** Tells of a change of a trigger's policies. */
  reportPolicies(change: PolicyChange): void;
  watches(): WatchState[];
}

export function connectCluster({ kubeconfig, env, readOnly = false }: ClusterOptions, log: Logger): Cluster {
  const settings = readKubernetesSettings(env);
  const { qps, burst, watchSeconds, gateway, routerNamespace } = settings;
  const access = findAccess(kubeconfig ? [kubeconfig] : settings.kubeconfigs, settings.inCluster);
  const silenceMs = readOnly ? ONE_SHOT_SILENCE_MS : (watchSeconds + 5) * 1000;
  const client = new KubeClient(access, { qps, burst, silenceMs });
  const watches = new Watches(client, readOnly ? ONE_SHOT_SILENCE_MS / 2000 : watchSeconds, log);
  const tenancy = new Tenancy(settings.tenancy);

  const events = settings.writeStatus && !readOnly ? new EventWriter(client, log) : undefined;
  const status = events && new StatusWriter(client, log, (key, since) => events.noteStatus(key, since));
  const writesRoutes = settings.writeRoutes && !readOnly;
  const routeKinds = writesRoutes
    ? [ingressKind, ...(gateway ? [httpRouteKind(gateway.defaultParent)] : [])]
    : [];
  const routes = routeKinds.map((kind) => new RouteWriter(client, kind, routerNamespace, tenancy, log));

  let gatewayMissed = false;
  const onTrigger = (key: Key, object: KubeObject | undefined): void => {
    events?.observe(key, object);
    status?.observe(key, object);
    for (const writer of routes) writer.observeTrigger(key, object);
    if (writesRoutes && !gateway && !gatewayMissed && providerOf(requestOf(object)) === 'gateway') {
      gatewayMissed = true;
      log.warn({ trigger: key }, 'Triggers get no HTTPRoute unless GATEWAY_API_ENABLED is true');
    }
  };
  const reader = new KubernetesSource(
    watches,
    {
      tenancy,
      watchSlices: settings.watchSlices && !readOnly,
      unwatched: readRedisUrl(env) === undefined ? ['recorders'] : [],
      failFast: readOnly,
      onTrigger,
      onUnreadable: ({ key, ...trigger }) => status?.report(key, { ...trigger, reason: 'MuxBuildFailed' }),
      onWithdrawal: (key) => status?.withdraw(key),
    },
    log,
  );

  const source: Source = {
    get listsEndpoints() {
      return reader.listsEndpoints;
    },
    async start(onChanges) {
      const progress = { read: false };
      try {
        await reader.start((changes) => {
          progress.read = true;
          onChanges(changes);
        });
      } catch (error) {
        await source.stop();
        throw readOnly && !progress.read ? unreadable(access.server, error) : error;
      }
      for (const writer of routes) writer.start(watches);
    },
    async stop() {
      for (const writer of [status, events, ...routes]) writer?.stop();
      await reader.stop();
      client.close();
    },
  };
  return {
    source,
    reportVerdict(verdict) {
      const { trigger, reason, remedy } = verdict;
      const { key, namespace, uid, generation } = trigger;
      if (!tenancy.serves(namespace)) return;
      const message = remedy ? `${verdict.message} ${remedy}` : verdict.message;
      events?.noteClosure(key, isClosed(verdict) ? `${reason}: ${verdict.message}. ${remedy}` : undefined);
      status?.report(key, { uid, generation, reason, message });
    },
    reportPolicies: ({ key, before, after }) => events?.noteGuards(key, before, after),
    watches: () => watches.states(),
  };
}

function unreadable(server: string, error: unknown): UserError {
  const cause = hasCode(error, 404) ? "Fission's CRDs are not installed" : messageOf(error);
  return new UserError(`Cannot read from the Kubernetes API server at ${server}: ${cause}.`, {
    cause: error,
  });
}
