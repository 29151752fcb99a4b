/** Key sets: the named keys by which `api-keys` and `webhook` know a caller. No message here quotes a key. */
import { LONGEST_KEY } from '../contract/limits.js';
import { groupBy } from '../lib/group-by.js';
import type { Policies } from './objects.js';
import { WEBHOOK_SCHEMES, type Webhook } from './webhook-schemes.js';

export interface KeySet {
  /** By caller. */
  keys: ReadonlyMap<string, string>;
  /** Why each file that is passed over cannot be used. */
  faults: string[];
}

export type KeySets = ReadonlyMap<string, KeySet>;

export interface KeySources {
  folder?: string;
  /** Whether the Secrets among the spec files are sets too. A subfolder of the same name goes first. */
  takesSecrets?: boolean;
}

/** A body is hashed once for each key of its set. */
const MOST_WEBHOOK_KEYS = 10;
const HEADER_VALUE = /^[!-~]([ -~]*[!-~])?$/;

/** Hidden files are the kubelet's or an editor's. An editor's backup may hold a key that has been taken back. */
export const isPassedOver = (name: string): boolean =>
  /^\.|^#.*#$|(~|\.(bak|orig|swp|tmp))$|^(thumbs\.db|desktop\.ini|readme(\.md|\.txt)?)$/i.test(name);

function faultIn(caller: string, key: string): string | undefined {
  if (!HEADER_VALUE.test(caller)) return 'has a name that is not printable ASCII';
  if (key.trim() === '') return 'is empty';
  if (Buffer.byteLength(key) > LONGEST_KEY) return `is longer than ${LONGEST_KEY} bytes`;
  return /[\p{Cc}\uFFFD]/u.test(key) ? 'is not one line of text' : undefined;
}

/** Takes each file's name and text. */
export function keySetOf(files: Iterable<readonly [string, string]>): KeySet {
  const [keys, faults] = [new Map<string, string>(), [] as string[]];
  for (const [caller, text] of files) {
    if (isPassedOver(caller)) continue;
    const key = text.replace(/^\uFEFF/, '').replace(/(?<![\r\n])[\r\n]+$/, '');
    const fault = faultIn(caller, key);
    if (fault) faults.push(`the file ${JSON.stringify(caller)} ${fault}`);
    else keys.set(caller, key);
  }
  return { keys, faults };
}

const asApiKeys = new WeakMap<KeySet, KeySet>();

/** The set as `api-keys` reads it. HTTP drops the spaces around a header's value, and a shared key names nobody. */
export function apiKeysOf(set: KeySet): KeySet {
  const known = asApiKeys.get(set);
  if (known) return known;
  const [keys, faults] = [new Map<string, string>(), [...set.faults]];
  for (const [key, holders] of groupBy([...set.keys], ([, text]) => text.trim())) {
    const names = holders.slice(0, 5).map(([caller]) => JSON.stringify(caller));
    if (holders.length === 1) keys.set(holders[0][0], key);
    else faults.push(`the files ${names.join(' and ')} hold the same key`);
  }
  asApiKeys.set(set, { keys, faults });
  return { keys, faults };
}

/** The set as `webhook` reads it: the bytes that sign, and the faults. */
export function signingKeysOf(set: KeySet, scheme: Webhook['scheme']): { keys: Buffer[]; faults: string[] } {
  const { readKey, keyForm } = WEBHOOK_SCHEMES[scheme];
  const [keys, faults] = [[] as Buffer[], [...set.faults]];
  for (const [name, text] of set.keys) {
    const key = readKey(text);
    if (key) keys.push(key);
    else faults.push(`the file ${JSON.stringify(name)} is not ${keyForm}, so it signs no webhook`);
  }
  return { keys, faults };
}

interface Use {
  name: string;
  /** How many keys can be used, and how many may be. */
  count: number;
  most: number;
  /** Undefined if there is no such set. */
  faults?: string[];
}

/** What these policies find in each set that they name. */
export function keySetUses({ apiKeys, webhook }: Partial<Policies> = {}, sets: KeySets): Use[] {
  const uses: Use[] = [];
  if (apiKeys !== undefined) {
    const set = sets.get(apiKeys);
    const { keys, faults } = set ? apiKeysOf(set) : {};
    uses.push({ name: apiKeys, count: keys?.size ?? 0, most: Infinity, faults });
  }
  if (webhook) {
    const set = sets.get(webhook.set);
    const { keys, faults } = set ? signingKeysOf(set, webhook.scheme) : {};
    uses.push({ name: webhook.set, count: keys?.length ?? 0, most: MOST_WEBHOOK_KEYS, faults });
  }
  return uses;
}

/** Why the key sets close a trigger with these policies, if they do. */
export function keySetFault(policies: Policies | undefined, sets: KeySets): Policies['fault'] {
  const use = keySetUses(policies, sets).find(({ count, most }) => count === 0 || count > most);
  if (!use) return undefined;
  const name = JSON.stringify(use.name);
  if (!use.faults) {
    return {
      message: `there is no key set named ${name}`,
      remedy:
        "Give the router a Secret of that name with `swap --key-secret` or the chart's keySecrets, or a subfolder of " +
        'FISSION_ENVOY_KEYS_DIR. Under `dev`, a Secret in the spec folder will do.',
    };
  }
  if (use.count > 0) {
    return {
      message: `the key set ${name} has more than the ${use.most} keys that a webhook may have`,
      remedy: 'Give the webhook a set of its own.',
    };
  }
  return {
    message: `the key set ${name} has no usable key${use.faults[0] ? `: ${use.faults[0]}` : ''}`,
    remedy: 'Add a file that is named after a caller, and holds its key.',
  };
}
