/** One reading of a folder or a cluster, for the inspection commands. */
import { tableOptions, type DataPlaneSettings } from '../../envoy/settings.js';
import type { KeySources } from '../../fission/key-sets.js';
import type { Problem } from '../../fission/objects.js';
import type { Changes, Source } from '../../fission/source.js';
import { problemOf } from '../../inspection/problems.js';
import type { Logger } from '../../lib/logger.js';
import { counted } from '../../lib/terminal.js';
import { RouteTable } from '../../routing/route-table.js';
import { readKeySources } from '../../settings/authentication.js';
import type { Environment } from '../../settings/environment.js';
import { readMemoryBudget } from '../../settings/memory.js';
import { readLogger } from '../../settings/process.js';
import { anyHost, readDataPlaneSettings } from '../../settings/router.js';
import { KeyedSource } from '../../specs/keyed-source.js';
import { DEFAULT_PORTS } from '../arguments.js';

export interface InspectionFlags {
  specs?: string;
  kubeconfig?: string;
  /** Fission's, if the cluster has several. */
  namespace?: string;
  json?: boolean;
}

export interface Snapshot {
  settings: DataPlaneSettings;
  objects: Changes;
  table: RouteTable;
  /** What could not be read, and every verdict but `RouteAdmitted`. */
  problems: Problem[];
}

/** A log that passes on warnings about the settings, and says nothing of routine. */
function quietLog(env: Environment): Logger {
  const log = readLogger(env);
  env.warnings.sendTo((warning) => log.warn(warning));
  if (log.level === 'info') log.level = 'warn';
  return log;
}

async function openSource(
  { specs, kubeconfig }: InspectionFlags,
  env: Environment,
  log: Logger,
): Promise<Source> {
  if (specs !== undefined) return new (await import('../../specs/spec-source.js')).SpecSource(specs, log);
  return (await import('../../server/cluster.js')).connectCluster({ kubeconfig, env, readOnly: true }, log)
    .source;
}

export async function readObjects(
  flags: InspectionFlags,
  env: Environment,
  log = quietLog(env),
  keys: KeySources = {},
): Promise<Changes> {
  const source = new KeyedSource(
    await openSource(flags, env, log),
    keys,
    readMemoryBudget(env).rateLimitKeys,
  );
  const objects = await new Promise<Changes>((resolve, reject) => void source.start(resolve).catch(reject));
  await source.stop();
  return objects;
}

/** What a router with these settings makes of the objects. */
export function judge(objects: Changes, settings: DataPlaneSettings): Snapshot {
  const table = new RouteTable(tableOptions(settings));
  table.apply(objects);
  const troubled = [...table.verdicts()].filter(({ reason }) => reason !== 'RouteAdmitted');
  const problems = [...[...objects.problems.values()].flat(), ...troubled.map(problemOf)];
  return { settings, objects, table, problems };
}

/** A cluster is judged with the settings of its router's workload. */
export async function takeSnapshot(
  flags: InspectionFlags,
  shell: Environment,
  amend?: (objects: Changes) => void,
): Promise<Snapshot> {
  const log = quietLog(shell);
  const installation =
    flags.specs === undefined
      ? await (await import('../installation.js')).readInstallation(flags, shell)
      : undefined;
  const env = installation?.env ?? shell;
  const settings = readDataPlaneSettings(env, DEFAULT_PORTS, anyHost());
  // A folder of spec files has the key sets that `dev` would find. The router's own folder is in its pod.
  const keys = { ...readKeySources(shell), takesSecrets: flags.specs !== undefined };
  const objects = await readObjects(flags, env, log, keys);
  if (installation && keys.folder === undefined) objects.keySets = installation.keySetsFor(objects);
  amend?.(objects);
  const snapshot = judge(objects, settings);
  return { ...snapshot, problems: [...snapshot.problems, ...(installation?.problemsWith(objects) ?? [])] };
}

/** Warns that the result is incomplete, since broken objects are left out of it. */
export function mentionErrors({ problems }: Snapshot): void {
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  if (errors > 0)
    process.stderr.write(`fission-envoy: the input has ${counted(errors, 'error')}; see \`check\`.\n`);
}
