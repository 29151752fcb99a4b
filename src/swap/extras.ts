/** What the swap's flags add to the pod: variables, and the mounts of certificates, keys and files. */
import { z } from 'zod';
import { isExposed } from './exposure.js';
import { routerContainer, type PodSpec } from './workload.js';

export const PEERS_SERVICE = 'router-peers';

const FOLDER = '/etc/fission-envoy';
export const FILES_FOLDER = `${FOLDER}/files`;
export const KEYS_FOLDER = `${FOLDER}/keys`;
const TLS_PORT = 8443;

/** The swap's flags are stored in its record, so that the next swap need not repeat them. */
export const extrasSchema = z.object({
  env: z.record(z.string(), z.string()).default({}),
  tlsSecrets: z.array(z.string()).default([]),
  tlsServiceType: z.string().optional(),
  filesConfigMap: z.string().optional(),
  keySecrets: z.array(z.string()).optional(),
});

export type Extras = z.infer<typeof extrasSchema>;

/** A flag that is absent keeps its earlier value. An undefined variable, or an empty name, removes the earlier one. */
export interface ExtrasChange extends Partial<Omit<Extras, 'env'>> {
  env?: Record<string, string | undefined>;
}

export function changeExtras(old: Extras, change: ExtrasChange): Extras {
  const env = Object.entries({ ...old.env, ...change.env }).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  const keySecrets = [...new Set(change.keySecrets ?? old.keySecrets)].filter(Boolean);
  return {
    env: Object.fromEntries(env),
    tlsSecrets: [...new Set(change.tlsSecrets ?? old.tlsSecrets)].filter(Boolean),
    tlsServiceType: change.tlsServiceType ?? old.tlsServiceType,
    filesConfigMap: (change.filesConfigMap ?? old.filesConfigMap) || undefined,
    ...(keySecrets.length > 0 && { keySecrets }),
  };
}

const envFlag = (name: string): string => `--env=${name}`;

/** Lists the flags in force, under the names that the admission policy `keep-swap` compares and reports. */
export function flagsOf({ env, tlsSecrets, tlsServiceType, filesConfigMap, keySecrets }: Extras): string[] {
  const hasTls = tlsSecrets.length > 0;
  return [
    ...Object.keys(env).sort().map(envFlag),
    ...(hasTls ? ['--tls-secret'] : []),
    ...(hasTls && isExposed({ type: tlsServiceType }) ? ['--tls-service-type'] : []),
    ...(filesConfigMap ? ['--files-config-map'] : []),
    ...(keySecrets ? ['--key-secret'] : []),
  ];
}

/** Lists the flags that a change removes explicitly, under the same names as `flagsOf`. */
export function flagsTakenBack({
  env = {},
  tlsSecrets,
  tlsServiceType,
  filesConfigMap,
  keySecrets,
}: ExtrasChange): string[] {
  return [
    ...Object.keys(env)
      .filter((name) => env[name] === undefined)
      .map(envFlag),
    ...(tlsSecrets?.every((name) => name === '') ? ['--tls-secret', '--tls-service-type'] : []),
    ...(tlsServiceType === 'ClusterIP' ? ['--tls-service-type'] : []),
    ...(filesConfigMap === '' ? ['--files-config-map'] : []),
    ...(keySecrets?.every((name) => name === '') ? ['--key-secret'] : []),
  ];
}

export type Item = { name: string } & Record<string, unknown>;

/** The items to add, keyed by the list that takes them. `volumes` is a list of the pod, and the others of the container. */
export type Items = Record<'env' | 'volumeMounts' | 'volumes', Item[]>;

export function itemsOf({ env, tlsSecrets, filesConfigMap, keySecrets = [] }: Extras, pod: PodSpec): Items {
  const isSet = (name: string): boolean =>
    name in env || (routerContainer(pod).env ?? []).some((one) => one.name === name);
  const usual: Item[] = [
    { name: 'FISSION_ENVOY_PEERS', value: PEERS_SERVICE },
    {
      name: 'FISSION_ENVOY_PEER_ADDRESS',
      valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } },
    },
  ];
  if (tlsSecrets.length > 0)
    usual.push(
      { name: 'FISSION_ENVOY_TLS_DIR', value: `${FOLDER}/tls` },
      { name: 'FISSION_ENVOY_TLS_PORT', value: String(TLS_PORT) },
    );
  if (keySecrets.length > 0) usual.push({ name: 'FISSION_ENVOY_KEYS_DIR', value: KEYS_FOLDER });
  // Envoy shows the first certificate to a client that names no host, and the folders are read in order.
  const mounts: { name: string; mountPath: string; source: object }[] = tlsSecrets.map(
    (secretName, index) => ({
      name: `fission-envoy-tls-${index}`,
      mountPath: `${FOLDER}/tls/${String(index).padStart(3, '0')}`,
      source: { secret: { secretName } },
    }),
  );
  // A Secret that is missing must close only its own triggers, and not keep the pod from starting.
  for (const [index, secretName] of keySecrets.entries())
    mounts.push({
      name: `fission-envoy-keys-${index}`,
      mountPath: `${KEYS_FOLDER}/${secretName}`,
      source: { secret: { secretName, optional: true } },
    });
  if (filesConfigMap)
    mounts.push({
      name: 'fission-envoy-files',
      mountPath: FILES_FOLDER,
      source: { configMap: { name: filesConfigMap } },
    });
  return {
    env: [
      ...usual.filter(({ name }) => !isSet(name)),
      // Each $ is doubled, or the kubelet would expand $(NAME) in the value.
      ...Object.entries(env).map(([name, value]) => ({
        name,
        ...(value && { value: value.replaceAll('$', '$$$$') }),
      })),
    ],
    volumeMounts: mounts.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true })),
    volumes: mounts.map(({ name, source }) => ({ name, ...source })),
  };
}
