/** What the router's pod needs of the cluster and would not get. */
import path from 'node:path/posix';
import { messageOf } from '../lib/errors.js';
import { readPair } from '../server/certificate-pair.js';
import { FILES_FOLDER } from '../swap/extras.js';
import type { PodInputs } from '../swap/pod-inputs.js';
import { unknownFiles } from './pod-settings.js';

const isWithin = (folder: string, file: string): boolean => `${file}/`.startsWith(path.join(folder, '/'));

/** Each Secret that is mounted for the TLS port, with its folder. */
export function tlsSecrets({ variables, secretFolders }: PodInputs): [string, string][] {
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
