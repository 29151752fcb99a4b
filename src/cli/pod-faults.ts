/** What the router's pod needs of the cluster and would not get. */
import path from 'node:path/posix';
import { messageOf, UserError } from '../lib/errors.js';
import { readPair } from '../server/certificate-pair.js';
import type { PodSettings } from '../swap/containers.js';
import { FILES_FOLDER } from '../swap/extras.js';
import type { PodInputs } from '../swap/pod-inputs.js';
import { routerContainer, type PodSpec } from '../swap/workload.js';
import { unknownFiles } from './pod-settings.js';

const isWithin = (folder: string, file: string): boolean => `${file}/`.startsWith(path.join(folder, '/'));

/** Each Secret that is mounted for the TLS port, with its folder. */
function tlsSecrets({ variables, secretFolders }: PodInputs): [string, string][] {
  const tlsFolder = variables.FISSION_ENVOY_TLS_DIR;
  return [...secretFolders].filter(([, folder]) => tlsFolder && isWithin(tlsFolder, folder));
}

function certificateFaults(inputs: PodInputs): string[] {
  return tlsSecrets(inputs).flatMap(([secret, folder]) => {
    const read = (name: string): string => {
      const text = inputs.files.get(path.join(folder, name));
      if (text === undefined) throw new Error(`${name} is missing`);
      return text;
    };
    try {
      readPair(read('tls.crt'), read('tls.key'));
      return [];
    } catch (error) {
      return `in the Secret ${secret}, ${messageOf(error)}`;
    }
  });
}

export function podFaults(inputs: PodInputs): string[] {
  const unmounted = unknownFiles(inputs).filter(
    (name) => inputs.unread.length === 0 && isWithin(FILES_FOLDER, inputs.variables[name] ?? ''),
  );
  return [
    ...inputs.missing.map((source) => `the ${source} does not exist`),
    ...unmounted.map((name) => `${name} names a file in ${FILES_FOLDER}, but there is no --files-config-map`),
    ...certificateFaults(inputs),
  ];
}

/** The manifest alone tells how many certificates there are, so `post-render` can check this too. */
export function assertCertificatesFit(pod: PodSpec, { certificates }: PodSettings): void {
  if (!certificates) return;
  const { folder, most } = certificates;
  const { volumeMounts = [] } = routerContainer(pod);
  const count = volumeMounts.filter(
    ({ mountPath, subPath }) => !subPath && isWithin(folder, mountPath),
  ).length;
  if (count > most)
    throw new UserError(
      `Envoy's heap has room for ${most} of the ${count} certificates. Raise its memory limit.\nNothing was changed.`,
    );
}
