import type { Status } from '../../dashboard/health.js';
import { messageOf } from '../../lib/errors.js';
import { columns, counted, harmless, paint, print, printJson } from '../../lib/terminal.js';
import type { Environment } from '../../settings/environment.js';
import { withRouters, type Installation, type Replica, type ReplicaFlags } from '../replicas.js';

interface ReplicaView extends Partial<Pick<Status, 'triggers'>> {
  name: string;
  state: Status['state'] | 'unreachable' | 'fission';
  isReady: boolean;
  /** Absent if the replica could not be asked. */
  enforcesGuards?: boolean;
}

interface FaultView {
  kind: string;
  message: string;
  /** In RFC 3339. */
  since?: string;
  /** Set if it stands for this many more of its kind. */
  count?: number;
  /** Those that have it. Empty for a fault of the whole installation. */
  replicas: string[];
}

interface Finding {
  view: ReplicaView;
  faults: Omit<FaultView, 'replicas'>[];
  notes?: string[];
}

const faultsIf = (isWrong: boolean, message: string): Finding['faults'] =>
  isWrong ? [{ kind: 'replica', message }] : [];

async function askStatus(replica: Replica): Promise<Status> {
  const client = replica.connect();
  return client.ask<Status>('status').finally(() => client.close());
}

/** A pod that is being replaced is no fault, whatever its state. Neither is it one that a new pod is not ready yet. */
async function examine(replica: Replica): Promise<Finding> {
  const { name, pod } = replica;
  const stays = !pod?.isStopping;
  const isDue = stays && !pod?.isStarting;
  if (pod?.runsFissionsRouter)
    return {
      view: { name, state: 'fission', isReady: pod.isReady, enforcesGuards: false },
      faults: faultsIf(pod.isReady, "Fission's own router is serving, and it enforces no guard."),
    };
  try {
    const { state, message, faults, enforcesGuards, triggers, notes, ...status } = await askStatus(replica);
    const isReady = status.isReady && (pod?.isReady ?? true);
    const why = state === 'starting' || state === 'draining' ? ` ${message ?? ''}` : '';
    const lags = isReady && !enforcesGuards;
    return {
      view: { name, state: lags && state === 'live' ? 'degraded' : state, isReady, enforcesGuards, triggers },
      notes,
      faults: [
        ...faultsIf(isDue && !isReady, `The replica is not ready.${why}`),
        ...faultsIf(lags, 'Envoy has not accepted the latest change of a guarded trigger.'),
        ...(stays ? faults.map(({ since, ...fault }) => ({ ...fault, since: since && String(since) })) : []),
      ],
    };
  } catch (error) {
    return {
      view: { name, state: pod?.isStarting ? 'starting' : 'unreachable', isReady: pod?.isReady ?? false },
      faults: faultsIf(
        isDue,
        `${pod?.isReady === false ? 'The replica is not ready, and its' : 'The'} status page cannot be reached: ${messageOf(error)}. ${replica.advice ?? ''}`.trim(),
      ),
    };
  }
}

/** What several replicas say alike is told once, with the earliest beginning. */
function merged(findings: Finding[], installation: Installation | undefined): FaultView[] {
  const byMessage = new Map<string, FaultView>();
  for (const message of installation?.faults ?? [])
    byMessage.set(message, { kind: 'installation', message, replicas: [] });
  for (const { view, faults } of findings)
    for (const fault of faults) {
      const { replicas = [], since } = byMessage.get(fault.message) ?? {};
      const [earliest] = [since, fault.since].filter((time) => time !== undefined).sort();
      byMessage.set(fault.message, { ...fault, since: earliest, replicas: [...replicas, view.name] });
    }
  const { wantedPods = 0 } = installation ?? {};
  if (findings.length < wantedPods) {
    const message = `The router has ${findings.length} of the ${counted(wantedPods, 'pod')} that it should have. \`kubectl get events\` may say why.`;
    byMessage.set(message, { kind: 'installation', message, replicas: [] });
  }
  if (installation && !findings.some(({ view }) => view.isReady))
    byMessage.set('', { kind: 'installation', message: 'No replica is ready.', replicas: [] });
  return [...byMessage.values()];
}

function installationLines({ workload, kind, flags }: Installation): string[] {
  const what = {
    swapped: 'is swapped',
    'not swapped': 'is not swapped',
    chart: "is from fission-envoy's own chart",
  }[kind];
  return [`${workload} ${what}.`, ...flags.map((flag) => `  ${flag}`), ''].map(harmless);
}

function replicaRow({ name, state, isReady, enforcesGuards, triggers }: ReplicaView): string[] {
  const guards = enforcesGuards === undefined ? 'unknown' : enforcesGuards ? 'enforced' : 'not enforced';
  const served =
    triggers &&
    `${triggers.total - triggers.unserved} of ${triggers.total} served, ${triggers.guarded} guarded`;
  return [
    name,
    state === 'fission' ? "Fission's router" : state,
    isReady ? 'yes' : 'no',
    guards,
    served ?? '',
  ];
}

function faultLine({ message, since, replicas }: FaultView, all: number): string {
  const notes = [
    ...(since ? [`since ${new Date(since).toLocaleTimeString('en-GB')}`] : []),
    ...(replicas.length > 0 && replicas.length < all ? [`on ${replicas.join(', ')}`] : []),
  ];
  return harmless(`- ${message}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`);
}

export async function status(flags: ReplicaFlags, env: Environment): Promise<void> {
  const { installation, findings } = await withRouters(flags, env, async (routers) => ({
    installation: routers.installation,
    findings: await Promise.all((await routers.replicas()).map(examine)),
  }));
  const [replicas, faults] = [findings.map(({ view }) => view), merged(findings, installation)];
  const notes = [...new Set(findings.flatMap((finding) => finding.notes ?? []))];
  const faultCount = faults.reduce((sum, { count = 1 }) => sum + count, 0);
  if (faults.length > 0) process.exitCode = 1;
  if (flags.json) {
    printJson({
      installation: installation && { ...installation, faults: undefined },
      replicas,
      faults,
      notes,
    });
    return;
  }
  print([
    ...(installation ? installationLines(installation) : []),
    ...columns([['REPLICA', 'STATE', 'READY', 'GUARDS', 'TRIGGERS'], ...replicas.map(replicaRow)]),
    '',
    faults.length > 0
      ? paint('red', `${counted(faultCount, 'fault')}:`)
      : paint('green', 'Nothing is wrong.'),
    ...faults.map((fault) => faultLine(fault, replicas.length)),
    ...(notes.length > 0 ? ['', 'Also:', ...notes.map((note) => harmless(`- ${note}`))] : []),
  ]);
}
