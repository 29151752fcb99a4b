/** The key sets that the router's pod is given, as far as they can be known outside it. */
import path from 'node:path/posix';
import { keySetOf, keySetUses, type KeySet, type KeySets } from '../fission/key-sets.js';
import type { Changes } from '../fission/source.js';
import { KEYS_FOLDER } from '../swap/extras.js';
import type { PodInputs } from '../swap/pod-inputs.js';

/** For a set that cannot be read from here, which gets the benefit of the doubt. */
const STAND_IN = keySetOf([['unknown', 'AAAA']]);

function setIn(keysFolder: string, name: string, inputs: PodInputs): KeySet | undefined {
  const folder = path.join(keysFolder, name);
  if (!inputs.knows(folder)) {
    const isAbsent = keysFolder === KEYS_FOLDER && !inputs.unread.includes(`Secret ${name}`);
    return isAbsent ? undefined : STAND_IN;
  }
  const files = [...inputs.files].filter(([file]) => path.dirname(file) === folder);
  return files.length > 0 ? keySetOf(files.map(([file, text]) => [path.basename(file), text])) : undefined;
}

/** Only the sets that these triggers name. */
export function podKeySets(inputs: PodInputs, { triggers }: Changes): KeySets {
  const folder = inputs.variables.FISSION_ENVOY_KEYS_DIR;
  const uses = [...triggers.values()].flatMap((trigger) => keySetUses(trigger?.policies, new Map()));
  return new Map(
    [...new Set(uses.map(({ name }) => name))].flatMap((name) => {
      const set = folder && setIn(folder, name, inputs);
      return set ? [[name, set]] : [];
    }),
  );
}
