/** The router's workload in a cluster, as the inspection commands need it: its settings, and what is wrong around it. */
import path from 'node:path/posix';
import type { KeySets } from '../fission/key-sets.js';
import type { Problem } from '../fission/objects.js';
import type { Changes } from '../fission/source.js';
import type { KubeClient } from '../kubernetes/client.js';
import { ALL_NAMESPACES, pathOf } from '../kubernetes/resources.js';
import { UserError } from '../lib/errors.js';
import type { Environment } from '../settings/environment.js';
import { ifForbidden, list } from '../swap/api.js';
import { findRouter } from '../swap/live.js';
import { surveyOf, type Survey } from '../swap/survey.js';
import { ROUTER, WORKLOAD_KINDS, workloadResource, type LiveWorkload } from '../swap/workload.js';
import type { InspectionFlags } from './commands/snapshot.js';
import { installationProblems } from './installation-problems.js';
import { accessVariables, withCluster } from './kube-connection.js';
import { podKeySets } from './pod-keys.js';
import { podVariables, unknownFiles } from './pod-settings.js';

const SILENCE_MS = 10_000;
const USUAL_NAMESPACE = 'fission';

export interface Installation {
  /** The workload's settings, beneath any that the user has set for this command. */
  env: Environment;
  problemsWith(objects: Changes): Problem[];
  keySetsFor(objects: Changes): KeySets;
}

export async function fissionsNamespace(client: KubeClient): Promise<string> {
  const query = `?fieldSelector=metadata.name=${ROUTER}&labelSelector=application=fission-router`;
  const found = await Promise.all(
    WORKLOAD_KINDS.map((kind) =>
      list<LiveWorkload>(client, pathOf(workloadResource(kind), ALL_NAMESPACES) + query).catch(
        ifForbidden([]),
      ),
    ),
  );
  const namespaces = [...new Set(found.flat().map(({ metadata }) => metadata.namespace))];
  if (namespaces.length <= 1) return namespaces[0] ?? USUAL_NAMESPACE;
  throw new UserError(
    `Fission has a router in each of the namespaces ${namespaces.join(', ')}. Choose one with --namespace.`,
  );
}

function environmentOf({ router, inputs }: Survey, shell: Environment): Environment {
  const variables = Object.entries(podVariables(router.spec.template.spec, inputs)).filter(
    ([name]) => shell.text(name) === undefined,
  );
  for (const name of unknownFiles(inputs))
    if (shell.text(name) === undefined)
      shell.warnings.add(
        `The router's ${name} cannot be read from here, and counts as not set. Set it to a copy.`,
      );
  return shell.with({ ...Object.fromEntries(variables), ...accessVariables(shell) }, (file) =>
    inputs.knows(file) ? inputs.files.get(path.normalize(file)) : shell.readFile(file),
  );
}

/** Returns undefined if the cluster has no router, or the user may not see it. */
export async function readInstallation(
  flags: InspectionFlags,
  shell: Environment,
): Promise<Installation | undefined> {
  const connection = {
    ...flags,
    silenceMs: SILENCE_MS,
    failure: 'Cannot read from the Kubernetes API server at',
  };
  const survey = await withCluster(connection, shell, async (client) => {
    const namespace = flags.namespace ?? (await fissionsNamespace(client));
    const router = await findRouter(client, namespace).catch(ifForbidden('unseen' as const));
    if (router && router !== 'unseen') return surveyOf(client, router);
    const why = router
      ? `You may not read the workload ${namespace}/${ROUTER}`
      : `There is no workload ${namespace}/${ROUTER}`;
    if (flags.namespace !== undefined) throw new UserError(`${why}.`);
    // In the router's own pod, the command has the router's settings already.
    if (router && shell.text('POD_NAMESPACE') === undefined)
      shell.warnings.add(`${why}, so only your own variables count as the router's settings.`);
    return undefined;
  });
  if (!survey) return undefined;
  const env = environmentOf(survey, shell);
  return {
    env,
    problemsWith: (objects) => installationProblems(survey, env, objects),
    keySetsFor: (objects) => podKeySets(survey.inputs, objects),
  };
}
