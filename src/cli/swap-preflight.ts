/** Judges a swap or an undo against the cluster as it is, before anything changes. */
import { pino } from 'pino';
import { describeProblem } from '../inspection/problems.js';
import type { KubeClient } from '../kubernetes/client.js';
import { messageOf, UserError } from '../lib/errors.js';
import type { Environment } from '../settings/environment.js';
import { readKubernetesSettings } from '../settings/kubernetes.js';
import { anyHost, readDataPlaneSettings } from '../settings/router.js';
import { ifForbidden } from '../swap/api.js';
import { readPodInputs, type PodInputs } from '../swap/pod-inputs.js';
import { describeGuarded, listTriggers, unservedKeys } from '../swap/triggers.js';
import type { PodSpec } from '../swap/workload.js';
import { DEFAULT_PORTS } from './arguments.js';
import { judge, readObjects } from './commands/snapshot.js';
import type { SwapFlags } from './commands/swap.js';
import { accessVariables } from './kube-connection.js';
import { assertCertificatesFit, podFaults } from './pod-faults.js';
import { podKeySets } from './pod-keys.js';
import { podEnvironment, readPodSettings, unknownFiles } from './pod-settings.js';

const MOST_LINES = 20;

export interface Preflight {
  client: KubeClient;
  flags: SwapFlags;
  shell: Environment;
  tell: (line: string) => void;
}

function listing(heading: string, lines: string[]): string {
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  return [heading, ...lines.slice(0, MOST_LINES), ...more].join('\n  ');
}

/** Stops the command for these lines, unless the user has given the flag that goes on in spite of them. */
function refuseUnless(isGiven: boolean | undefined, flag: string, list: string, { tell }: Preflight): void {
  if (!isGiven) throw new UserError(`${list}\nNothing was changed. To go on all the same, add ${flag}.`);
  tell(list);
}

/** A line for each trigger that is served now, and that a router with these settings would not serve. */
async function brokenTriggers(
  { client, flags }: Preflight,
  env: Environment,
  inputs: PodInputs,
): Promise<string[]> {
  const triggers = await listTriggers(client, readKubernetesSettings(env).tenancy.namespaces);
  if (triggers.length === 0) return [];
  const objects = await readObjects({ kubeconfig: flags.kubeconfig }, env, pino({ enabled: false }));
  objects.keySets = podKeySets(inputs, objects);
  const knowsProviders = !unknownFiles(inputs).includes('FISSION_ENVOY_OIDC_FILE');
  const settings = readDataPlaneSettings(env, DEFAULT_PORTS, anyHost());
  // Where the providers are unknown, each that a trigger names gets the benefit of the doubt.
  const named = [...objects.triggers.values()].flatMap((trigger) => trigger?.policies?.auth ?? []);
  const providers = knowsProviders
    ? settings.providers
    : named.map((name) => ({ name, issuer: '', audiences: [] }));
  const { table, problems } = judge(objects, { ...settings, providers });
  const unserved = unservedKeys(triggers);
  return problems.flatMap((problem) => {
    const [kind, key = ''] = problem.subject?.split(' ') ?? [];
    const isNew = !unserved.has(key) && table.verdictOf(key)?.reason !== 'FunctionNotFound';
    return kind === 'HTTPTrigger' && problem.severity === 'error' && isNew
      ? `${describeProblem(problem)}. ${problem.remedy}`
      : [];
  });
}

/** `pod` is the one that the swap is about to write. */
export async function checkSwap(preflight: Preflight, pod: PodSpec): Promise<void> {
  const { client, flags, shell, tell } = preflight;
  const inputs = await readPodInputs(client, flags.namespace, pod);
  const faults = podFaults(inputs);
  if (faults.length > 0)
    throw new UserError(
      `${listing(`The router would lack what it needs in the namespace ${flags.namespace}:`, faults)}\nNothing was changed.`,
    );
  assertCertificatesFit(pod, readPodSettings(pod, tell, inputs));

  const files = unknownFiles(inputs);
  const unchecked = [
    ...inputs.unread.map((source) => `the ${source}`),
    ...files.map((name) => `the file of ${name}`),
  ];
  const env = podEnvironment(pod, inputs).with(accessVariables(shell));
  const broken = await brokenTriggers(preflight, env, inputs).catch((error: unknown) => {
    unchecked.push('the triggers');
    return ifForbidden([])(error instanceof UserError ? (error.cause ?? error) : error);
  });
  if (unchecked.length > 0) tell(`Could not read, and so did not check, ${unchecked.join(', ')}.`);
  if (broken.length === 0) return;
  const list = listing('These triggers would no longer be served:', broken);
  refuseUnless(flags.ignoreBrokenTriggers, '--ignore-broken-triggers', list, preflight);
}

/** `pod` is the swapped one, if the workload is still there. */
export async function checkUndo(preflight: Preflight, pod: PodSpec | undefined): Promise<void> {
  const { namespaces } = readKubernetesSettings(pod ? podEnvironment(pod) : preflight.shell).tenancy;
  const lines = await listTriggers(preflight.client, namespaces).then(describeGuarded, (error: unknown) => [
    `(the triggers could not be read: ${messageOf(error)})`,
  ]);
  if (lines.length === 0) return;
  const list = ["Fission's router knows no policies. These triggers would lose a guard:", ...lines].join(
    '\n  ',
  );
  refuseUnless(preflight.flags.dropPolicies, '--drop-policies', list, preflight);
}
