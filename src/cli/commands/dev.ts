import { randomBytes } from 'node:crypto';
import type { Store } from '../../async/store/store.js';
import { InternalClient } from '../../dev/events/internal-client.js';
import { Subscriptions } from '../../dev/events/subscriptions.js';
import { runTimers } from '../../dev/events/timers.js';
import { startLocalExecutor } from '../../dev/executor/local-executor.js';
import { exitCodeFor, runInForeground } from '../../dev/foreground-command.js';
import { readEnvFile } from '../../dev/project/env-file.js';
import { Project } from '../../dev/project/project.js';
import { ProjectSource } from '../../dev/project/project-source.js';
import { welcome } from '../../dev/welcome.js';
import { BROKER_TYPES } from '../../fission/parse-event-trigger.js';
import { formatHostPort, type HostPort } from '../../lib/host-port.js';
import { assertPortFree } from '../../lib/ports.js';
import type { EnvoyFlags } from '../../server/envoy/plan.js';
import { runRouter } from '../../server/router.js';
import { withAsyncInMemory } from '../../settings/async.js';
import { readKeySources } from '../../settings/authentication.js';
import type { Environment } from '../../settings/environment.js';
import { readLogger } from '../../settings/process.js';
import { readRecordingSettings } from '../../settings/recorder.js';
import {
  readControlPlaneSettings,
  readDataPlaneSettings,
  readMetricsAddress,
  type RouterPorts,
} from '../../settings/router.js';
import { STATUS_ADDR } from '../../settings/status-page.js';
import { SpecSource } from '../../specs/spec-source.js';
import type { LocalFolders } from '../spec-folder.js';

const LOOPBACK = '127.0.0.1';
const LOOPBACK_OF: Record<string, string> = { '::': '::1', '0.0.0.0': LOOPBACK };

export interface DevFlags extends EnvoyFlags, RouterPorts {
  specs?: string;
  envFile?: string;
  inspect?: string;
  inspectPort: number;
  echo?: boolean;
  timers?: boolean;
  /** The words after `--`. */
  command?: string[];
}

const urlOf = ({ host, port }: HostPort): string =>
  `http://${formatHostPort({ host: LOOPBACK_OF[host] ?? host, port })}`;

function withDevDefaults(given: Environment): Environment {
  // One worker is enough for a laptop, and it keeps the limits of each pod exact.
  const workers = given.text('FISSION_ENVOY_WORKERS') ?? '1';
  const env = withAsyncInMemory(given.with({ FISSION_ENVOY_WORKERS: workers }));
  if (env.text('STATESTORE_DRIVER') !== 'memory') return env;
  // With its store in memory, `dev` stands in for every kind of broker.
  return env.with({ EVENTING_EGRESS_TYPES: env.text('EVENTING_EGRESS_TYPES') ?? BROKER_TYPES.join(',') });
}

export async function dev(folders: LocalFolders, flags: DevFlags, given: Environment): Promise<void> {
  const env = withDevDefaults(given);
  const log = readLogger(env);
  env.warnings.sendTo((warning) => log.warn(warning));
  // Recording needs no Redis here, since records can stay in memory.
  const dataPlane = {
    ...readDataPlaneSettings(env, flags, LOOPBACK),
    recording: readRecordingSettings(env),
    keys: { ...readKeySources(env), takesSecrets: true },
    explainsFaults: true,
  };
  const metricsAddress = readMetricsAddress(env, LOOPBACK, 0);
  const sharedSecret = env.text('FISSION_INTERNAL_AUTH_SECRET');
  // The local executor runs the commands that it is sent, so it always checks signatures.
  const secret = sharedSecret ?? randomBytes(32).toString('hex');
  const cacheBytes = env.integer('FISSION_ENVOY_CACHE_MIB', 2048, 0) * 2 ** 20;
  const { envFile, echo, inspect, inspectPort, command } = flags;
  if (inspect !== undefined) await assertPortFree({ host: LOOPBACK, port: inspectPort }, '--inspect-port');
  // A file that cannot be used stops the start, rather than failing the first request.
  if (envFile !== undefined) readEnvFile(envFile);

  const project = new Project(folders.specs, { commandFolder: folders.commands, envFile, echo });
  const specs = new SpecSource(folders.specs, log);
  const variables = {
    FISSION_ROUTER_URL: urlOf(dataPlane.addresses.public),
    FISSION_ROUTER_INTERNAL_URL: urlOf(dataPlane.addresses.internal),
  };
  const executor = await startLocalExecutor(
    { secret, project, catchUp: () => specs.catchUp(), variables, cacheBytes },
    log,
  );

  async function startEvents(store: Store | undefined, stopping: AbortSignal): Promise<void> {
    const client = new InternalClient(variables.FISSION_ROUTER_INTERNAL_URL, sharedSecret, stopping);
    if (flags.timers) void runTimers(project, client, log);
    if (store) await new Subscriptions(project, store, client, log).start();
  }

  const finished = new AbortController();
  let exitCode: Promise<number> | undefined;
  async function runCommand(
    words: string[],
    statusUrl: string | undefined,
    stopping: AbortSignal,
  ): Promise<void> {
    await executor.prebuild();
    if (stopping.aborted) return;
    exitCode = runInForeground(words, {
      ...variables,
      ...(statusUrl && { [STATUS_ADDR]: new URL(statusUrl).host }),
    });
    await exitCode;
    finished.abort();
  }

  try {
    const settings = readControlPlaneSettings(env, dataPlane, new URL(executor.url));
    await runRouter(
      {
        env,
        flags,
        settings: { ...settings, executor: { ...settings.executor, secret } },
        metricsAddress,
        isDev: true,
        source: new ProjectSource(
          specs,
          project,
          inspect === undefined ? undefined : { name: inspect, port: inspectPort },
        ),
        output: executor.output,
        until: finished.signal,
        async onReady({ plane, statusUrl, store, stopping }) {
          await startEvents(store, stopping);
          if (command) return runCommand(command, statusUrl, stopping);
          const verdicts = [...plane.table.verdicts()];
          process.stdout.write(
            welcome(project, {
              verdicts,
              addresses: dataPlane.addresses,
              statusUrl,
              runsTimers: flags.timers,
            }),
          );
        },
      },
      log,
    );
    // If a signal came before the command could start, a test run must not count as passed.
    if (command) process.exitCode = (await exitCode) ?? exitCodeFor('SIGTERM');
  } finally {
    await executor.stop();
  }
}
