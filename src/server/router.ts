import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../async/store/store.js';
import { ControlPlane, type ControlPlaneSettings } from '../control-plane/control-plane.js';
import { askPeers } from '../control-plane/peer-keys.js';
import type { FunctionOutput } from '../dashboard/output.js';
import type { Source } from '../fission/source.js';
import { logProblem, problemOf } from '../inspection/problems.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import { beat } from '../lib/heartbeat.js';
import { formatHostPort, type HostPort } from '../lib/host-port.js';
import type { Logger } from '../lib/logger.js';
import type { Verdict } from '../routing/model.js';
import type { Environment } from '../settings/environment.js';
import { readShutdownSettings } from '../settings/process.js';
import { KeyedSource } from '../specs/keyed-source.js';
import { startGrpcServer } from '../xds/grpc-server.js';
import { serveAccessLogs } from './access-logs.js';
import { openAsyncCalls } from './async.js';
import { watchCertificates } from './certificates.js';
import { planEnvoy, type EnvoyFlags } from './envoy/plan.js';
import { EnvoyWatch } from './envoy/watch.js';
import { startErrorSpans } from './error-spans.js';
import { failureLog } from './failure-log.js';
import { collectGarbageOfStart, keepHeapSmall } from './heap.js';
import { startMetrics } from './metrics.js';
import { filtersAccepted } from './operator-filters.js';
import { policyLog, type PolicyChange } from './policy-log.js';
import { reachableAddress } from './reachable-address.js';
import { notRecording, startRecording } from './recording.js';
import { drain, shutdownSignal } from './shutdown.js';
import { startStatusPage } from './status-page.js';

export interface ReadyRouter {
  plane: ControlPlane;
  statusUrl?: string;
  /** Absent while async calls are off. */
  store?: Store;
  /** Aborts when the router begins to drain. */
  stopping: AbortSignal;
}

export interface RouterOptions {
  env: Environment;
  flags: EnvoyFlags;
  settings: ControlPlaneSettings;
  metricsAddress: HostPort;
  source: Source;
  watches?: () => WatchState[];
  output?: FunctionOutput;
  /** Under `dev` the status page shows the bodies of records without being told to. */
  isDev?: boolean;
  onVerdict?: (verdict: Verdict) => void;
  onPolicyChange?: (change: PolicyChange) => void;
  /** Called once the table is served, or with `--no-envoy` once it is ready to be. */
  onReady?: (router: ReadyRouter) => Promise<void>;
  /** Stops the router as SIGTERM does. */
  until?: AbortSignal;
}

/** Runs the router until SIGINT or SIGTERM, then drains it. */
export async function runRouter(options: RouterOptions, log: Logger): Promise<void> {
  const { env, flags, settings } = options;
  const { keys } = settings.dataPlane;
  const source = keys
    ? new KeyedSource(options.source, keys, settings.dataPlane.memory.rateLimitKeys)
    : options.source;
  keepHeapSmall();
  const shutdown = readShutdownSettings(env);
  const plan = await planEnvoy(flags, settings.dataPlane, env, log);

  const asyncCalls = await openAsyncCalls(env, settings.dataPlane, () => plane.table, log);
  const plane: ControlPlane = new ControlPlane(settings, log, asyncCalls?.processors);
  plane.routes.on('verdict', (verdict) => {
    if (verdict.reason !== 'RouteAdmitted') logProblem(problemOf(verdict), log);
    options.onVerdict?.(verdict);
  });
  const { tls, operatorFilters } = settings.dataPlane;
  if (tls) watchCertificates(tls.folder, plane.certificates, log);
  const filtersChecked = operatorFilters.length > 0 ? filtersAccepted(plane.ads) : Promise.resolve();
  let serving = false;
  const { metricsAddress: address, watches = () => [] } = options;
  const recording = settings.dataPlane.recording ? await startRecording(env, plane, log) : notRecording(log);
  const accessLogs = serveAccessLogs(
    [recording.sink, await startErrorSpans(settings.dataPlane.tracing, log)],
    [plane.keys, plane.requests],
  );
  const metrics = await startMetrics({
    env,
    address,
    plane,
    isReady: () => serving && (!envoy || plane.routes.isListening()),
    watches,
    records: recording.counts,
    asyncCalls,
    log,
  });
  metrics.failures.on('failure', failureLog(log));
  const statusPage = await startStatusPage({
    ...options,
    plane,
    recording,
    asyncCalls,
    stats: metrics.stats,
    failures: metrics.failures,
    log,
  });
  const grpc = await startGrpcServer(
    plan.xds,
    [...plane.services, ...metrics.services, ...accessLogs.services],
    log,
  );
  plane.announce(await reachableAddress(grpc.address));
  const signal = shutdownSignal(options.until);
  const stopped = once(signal, 'abort');
  const envoy = await plan.start(grpc.address);
  const watch = envoy && new EnvoyWatch(envoy, plane.table, log);
  void watch?.run(signal);
  if (statusPage) statusPage.state.envoy = watch;

  const logPolicies = policyLog(log, options.onPolicyChange);
  const start = async (): Promise<void> => {
    await source.start((changes) => {
      for (const problems of changes.problems.values())
        for (const problem of problems) logProblem(problem, log);
      logPolicies(changes.triggers);
      plane.apply(changes);
      recording.applied(changes);
      statusPage?.state.apply(changes);
    });
    beat();
    asyncCalls?.open();
    grpc.setServing((serving = !signal.aborted));
    await plane.keys.open(() => askPeers(settings.peers, address.port), signal);
    if (envoy) await filtersChecked;
    while (envoy && !signal.aborted && !(await envoy.admin.isLive())) await sleep(20);
    if (signal.aborted) return;
    collectGarbageOfStart();
    asyncCalls?.start();
    statusPage?.state.enter('serving');
    log.info(
      {
        address: formatHostPort(settings.dataPlane.addresses.public),
        tls: tls && formatHostPort(tls.address),
        xds: formatHostPort(grpc.address),
        status: statusPage?.url,
      },
      'ready',
    );
    await options.onReady?.({
      plane,
      statusUrl: statusPage?.url,
      store: asyncCalls?.store,
      stopping: signal,
    });
  };
  await Promise.race([Promise.all([start(), filtersChecked]), stopped]);
  await stopped;

  log.info('draining');
  statusPage?.state.enter('draining');
  grpc.setServing((serving = false));
  await drain(
    { plane, lastingStreams: accessLogs.lastingStreams },
    envoy,
    asyncCalls?.drain(),
    shutdown,
    log,
  );
  plane.close();
  await Promise.all([
    source.stop(),
    metrics.stop(),
    accessLogs.stop(),
    statusPage?.stop(),
    grpc.stop(),
    asyncCalls?.close(),
  ]);
}
