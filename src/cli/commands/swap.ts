import { buffer } from 'node:stream/consumers';
import { formatDuration } from '../../lib/duration.js';
import { UserError } from '../../lib/errors.js';
import type { Environment } from '../../settings/environment.js';
import { readKubernetesSettings } from '../../settings/kubernetes.js';
import type { Images } from '../../swap/containers.js';
import { flagsOf, flagsTakenBack, type Extras, type ExtrasChange } from '../../swap/extras.js';
import { removeCompanions } from '../../swap/live-companions.js';
import { findRouter, patchLive, pathOfRouter, type PatchOptions, type PatchResult } from '../../swap/live.js';
import { patchManifests, toYaml } from '../../swap/manifests.js';
import { recordOf, restore, swap, undo, type Patch } from '../../swap/patch.js';
import { awaitRollout, podTroubles } from '../../swap/rollout.js';
import { savedFlags } from '../../swap/saved-flags.js';
import { ROUTER, type LiveWorkload } from '../../swap/workload.js';
import { withCluster } from '../kube-connection.js';
import { assertCertificatesFit } from '../pod-faults.js';
import { readPodSettings } from '../pod-settings.js';
import { checkSwap, checkUndo, type Preflight } from '../swap-preflight.js';

export interface PatchFlags extends Omit<Images, 'image'>, Omit<ExtrasChange, 'tlsSecrets' | 'keySecrets'> {
  image?: string;
  tlsSecret?: string[];
  keySecret?: string[];
  namespace?: string;
  admissionPolicy: boolean;
}

export interface SwapFlags extends PatchFlags {
  namespace: string;
  kubeconfig?: string;
  dryRun?: boolean;
  undo?: boolean;
  dropPolicies?: boolean;
  ignoreBrokenTriggers?: boolean;
  wait?: boolean;
  timeout: number;
}

const SILENCE_MS = 30_000;

const told = new Set<string>();

/** Prints each line only once, since a patch is made first as a dry run, and again after a conflict. */
function tell(...lines: string[]): void {
  for (const line of lines) {
    if (!told.has(line)) process.stderr.write(`${line}\n`);
    told.add(line);
  }
}

const extrasOf = ({
  env,
  tlsSecret,
  tlsServiceType,
  keySecret,
  filesConfigMap,
}: PatchFlags): ExtrasChange => ({
  env,
  tlsSecrets: tlsSecret,
  tlsServiceType,
  keySecrets: keySecret,
  filesConfigMap,
});

function imagesOf({ image, envoyImage }: PatchFlags): Images {
  if (!image) throw new UserError('--image is required. docs/reference/install.md says how to build one.');
  return { image, envoyImage };
}

function swapTo(images: Images, flags: PatchFlags, saved?: Extras): Patch {
  return (template) => swap(template, images, (pod) => readPodSettings(pod, tell), extrasOf(flags), saved);
}

function summary({ workload: { kind }, changed }: PatchResult, flags: SwapFlags): string[] {
  const subject = `${kind} ${flags.namespace}/${ROUTER}`;
  const runs = flags.undo ? "Fission's router" : String(flags.image);
  if (!changed) return [`${subject} already runs ${runs}.`];
  if (flags.dryRun) return [`${subject} would run ${runs}. Nothing was changed.`];
  const following = [
    ' To follow it:',
    `  kubectl -n ${flags.namespace} rollout status ${kind.toLowerCase()}/${ROUTER}`,
  ];
  return [
    `${subject} is rolling out ${runs}.${flags.wait ? '' : following.join('\n')}`,
    flags.undo
      ? 'If you give Helm the post-renderer, leave it out from now on.'
      : `Give \`helm upgrade\` the post-renderer from now on, or it ${flags.admissionPolicy ? 'will be refused' : "may bring back Fission's router"}.`,
  ];
}

async function follow(
  { client, flags }: Preflight,
  result: PatchResult,
  options: PatchOptions,
): Promise<void> {
  const path = pathOfRouter(result.workload);
  if (await awaitRollout(client, path, flags.timeout)) {
    tell('Every pod is ready.');
    return;
  }
  const failure = [
    `The rollout was not done after ${formatDuration(flags.timeout)}.`,
    ...(await podTroubles(client, result.workload)),
  ].join('\n  ');
  if (flags.undo || !result.changed) throw new UserError(failure);
  await patchLive(client, path, () => restore(result.earlier), options);
  throw new UserError(`${failure}\nThe change has been undone.`);
}

async function prepareSwap(
  preflight: Preflight,
  { spec: { template } }: LiveWorkload,
  images: Images,
): Promise<Patch> {
  const { client, flags } = preflight;
  const saved = recordOf(template) ? undefined : await savedFlags(client, flags.namespace, extrasOf(flags));
  const earlier = saved ? flagsOf(saved) : [];
  if (earlier.length > 0)
    tell(`An earlier swap has ended without an undo. These flags of it hold again: ${earlier.join(', ')}`);
  const patch = swapTo(images, flags, saved);
  await checkSwap(preflight, patch(template).template.spec);
  return patch;
}

async function prepareUndo(preflight: Preflight, { spec: { template } }: LiveWorkload): Promise<Patch> {
  if (recordOf(template)) await checkUndo(preflight, template.spec);
  return undo;
}

/** A swap that has outlived its workload would refuse Fission's next install. Returns false if there is none. */
async function undoWithoutWorkload(preflight: Preflight): Promise<boolean> {
  const { client, flags } = preflight;
  if ((await removeCompanions(client, flags.namespace, [], true)).count === 0) return false;
  await checkUndo(preflight, undefined);
  const { notes } = await removeCompanions(client, flags.namespace, [], flags.dryRun ?? false);
  tell(
    ...notes,
    `The router has gone. What its swap left behind ${flags.dryRun ? 'would be' : 'has been'} removed.`,
  );
  return true;
}

/** Whether the running pods rely on callers' addresses, and the patch lets the Services hide them. */
function startsHidingAddresses({ spec: { template } }: LiveWorkload, patch: Patch): boolean {
  const record = recordOf(template);
  return Boolean(record && !record.isAddressHidden && patch(template).swapped?.isAddressHidden);
}

async function swapIn(preflight: Preflight, images: Images | undefined): Promise<void> {
  const { client, flags } = preflight;
  const router = await findRouter(client, flags.namespace);
  if (!router) {
    if (flags.undo && (await undoWithoutWorkload(preflight))) return;
    throw new UserError(
      `The namespace ${flags.namespace} has no Deployment or DaemonSet named ${ROUTER}. Name Fission's with --namespace.`,
    );
  }
  const patch = await (images ? prepareSwap(preflight, router, images) : prepareUndo(preflight, router));
  const options = { dryRun: flags.dryRun ?? false, hasAdmissionPolicies: flags.admissionPolicy };
  // The old pods would admit anyone to allow-from, so the Services must not change until those pods have gone.
  const isWorkloadOnly = !flags.dryRun && startsHidingAddresses(router, patch);
  const waits = isWorkloadOnly || Boolean(flags.wait);
  const result = await patchLive(client, pathOfRouter(router), patch, { ...options, isWorkloadOnly });
  const shown = { ...result.workload, metadata: { ...result.workload.metadata, managedFields: undefined } };
  if (flags.dryRun) process.stdout.write(toYaml(shown));
  tell(...result.notes, ...summary(result, { ...flags, wait: waits }));
  if (isWorkloadOnly) tell("Waiting for the rollout. The Services keep callers' addresses until it is done.");
  if (waits) await follow(preflight, result, { ...options, isWorkloadOnly });
  if (isWorkloadOnly) tell(...(await patchLive(client, pathOfRouter(router), patch, options)).notes);
}

export async function swapLive(flags: SwapFlags, shell: Environment): Promise<void> {
  shell.warnings.sendTo(tell);
  const images = flags.undo ? undefined : imagesOf(flags);
  const { kubeconfigs, inCluster } = readKubernetesSettings(shell);
  if (!flags.kubeconfig && kubeconfigs.length === 0 && !inCluster)
    throw new UserError('Name the cluster with --kubeconfig or KUBECONFIG, such as ~/.kube/config.');
  const connection = {
    kubeconfig: flags.kubeconfig,
    silenceMs: SILENCE_MS,
    onWarning: (warning: string) => tell(`The API server warns: ${warning}`),
    failure: 'Cannot patch the router through',
  };
  await withCluster(connection, shell, (client) => swapIn({ client, flags, shell, tell }, images));
}

export async function postRender(flags: PatchFlags): Promise<void> {
  const patch: Patch = (template) => {
    const patched = swapTo(imagesOf(flags), flags)(template);
    const pod = patched.template.spec;
    assertCertificatesFit(pod, readPodSettings(pod, tell));
    return patched;
  };
  const { output, notes } = patchManifests(await buffer(process.stdin), patch, {
    namespace: flags.namespace,
    hasAdmissionPolicies: flags.admissionPolicy,
    takenBack: flagsTakenBack(extrasOf(flags)),
  });
  tell(...notes);
  process.stdout.write(output);
}
