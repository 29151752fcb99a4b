/** The flags of a swap that has ended without an undo, as when Helm has put back Fission's template. */
import type { KubeClient } from '../kubernetes/client.js';
import { pathOf } from '../kubernetes/resources.js';
import { UserError } from '../lib/errors.js';
import { find, ifForbidden } from './api.js';
import { isOurs, SAVED_FLAGS, SERVICE, TLS_NAME, type Companion } from './companions.js';
import { extrasSchema, PEERS_SERVICE, type Extras, type ExtrasChange } from './extras.js';

function readSaved(text = ''): Extras | undefined {
  try {
    return extrasSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/**
 * Finds the earlier flags of a workload that has no record of a swap. An undo deletes the swap's Services, so one that is still there shows
 * that a swap was lost. If its flags were lost with it, `asked` must say what is to take their place.
 */
export async function savedFlags(
  client: KubeClient,
  namespace: string,
  asked: ExtrasChange,
): Promise<Extras | undefined> {
  const [peers, tls] = await Promise.all(
    [PEERS_SERVICE, TLS_NAME].map(async (name) => {
      const service = await find<Companion & { spec: { type: string } }>(
        client,
        pathOf(SERVICE, namespace, name),
      ).catch(ifForbidden(undefined));
      return service && isOurs(service) ? service : undefined;
    }),
  );
  if (!peers && !tls) return undefined;
  const saved = readSaved(peers?.metadata.annotations?.[SAVED_FLAGS]);
  if (saved) return saved;
  if (
    tls
      ? asked.tlsSecrets
      : (asked.env ?? asked.tlsSecrets ?? asked.keySecrets ?? asked.filesConfigMap) !== undefined
  )
    return extrasSchema.parse({ tlsServiceType: tls?.spec.type });
  throw new UserError(
    'An earlier swap has ended without an undo, and its flags were lost with it. Nothing was changed. ' +
      (tls
        ? `Give them all again, with --tls-secret for the Service ${TLS_NAME}.`
        : 'Give them all again or, if it had none, run `swap --undo` first.'),
  );
}
