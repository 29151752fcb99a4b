/** Reads FISSION_ENVOY_KEYS_DIR, in which a subfolder is a key set. */
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_KEY } from '../contract/limits.js';
import { isPassedOver, keySetOf, type KeySet, type KeySets } from '../fission/key-sets.js';
import { messageOf } from '../lib/errors.js';
import { forEachInSlices } from '../lib/time-slices.js';
import { readText } from './read-text.js';

/** A change counts once the files have stood still for this long, so that a half-written one refuses nobody. */
const SETTLE_MS = 200;
/**
 * The kubelet writes each version of a Secret into a new folder, and then points this link at it. The links to the
 * single files follow later, so they are not used.
 */
const KUBELET_LINK = '..data';

const namesIn = (folder: string): string[] => fs.readdirSync(folder).filter((name) => !isPassedOver(name));

function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file);
  } catch {
    return undefined;
  }
}

/** A text that changes whenever a file of the set does. For a mounted Secret of any size it takes one look. */
async function stampOf(folder: string): Promise<string> {
  const stamp = (name: string): string => {
    const { ino, size, ctimeMs } = statOf(path.join(folder, name)) ?? {};
    return [name, ino, size, ctimeMs].join();
  };
  if (path.basename(folder) === KUBELET_LINK) return stamp('.');
  const stamps: string[] = [];
  try {
    await forEachInSlices(namesIn(folder), (name) => void stamps.push(stamp(name)));
  } catch (error) {
    return messageOf(error);
  }
  return stamps.join('/');
}

async function readSet(folder: string): Promise<KeySet> {
  const [files, faults] = [[] as [string, string][], [] as string[]];
  const read = (name: string): void => {
    const file = path.join(folder, name);
    const stat = statOf(file);
    try {
      if (!stat?.isFile()) throw new Error('it is not a file');
      // The margin is for UTF-16 and line ends.
      if (stat.size > 4 * LONGEST_KEY) throw new Error(`it is longer than ${LONGEST_KEY} bytes`);
      files.push([name, readText(file) ?? '']);
    } catch (error) {
      faults.push(`${JSON.stringify(name)} cannot be used, since ${messageOf(error)}`);
    }
  };
  try {
    await forEachInSlices(namesIn(folder), read);
  } catch (error) {
    faults.push(`its folder cannot be read: ${messageOf(error)}`);
  }
  const set = keySetOf(files);
  return { ...set, faults: [...faults, ...set.faults] };
}

export class KeyFolder {
  /** Why the folder itself cannot be read. It then has no sets. */
  fault: string | undefined;
  private known = new Map<string, { stamp: string; set: KeySet }>();
  private isFirst = true;

  constructor(private readonly folder: string) {}

  get sets(): KeySets {
    return new Map([...this.known].map(([name, { set }]) => [name, set]));
  }

  /** Reads the sets that have changed, and returns whether there were any. */
  async refresh(): Promise<boolean> {
    const [before, faultBefore] = [this.known, this.fault];
    const readings = this.setNames().map(async (name) => [name, await this.follow(name)] as const);
    const known = new Map(await Promise.all(readings));
    [this.known, this.isFirst] = [known, false];
    const isSame = known.size === before.size && [...known].every(([name, one]) => one === before.get(name));
    return !isSame || this.fault !== faultBefore;
  }

  private setNames(): string[] {
    try {
      const names = namesIn(this.folder);
      this.fault = undefined;
      return names.filter((name) => statOf(path.join(this.folder, name))?.isDirectory());
    } catch (error) {
      this.fault = messageOf(error);
      return [];
    }
  }

  private async follow(name: string): Promise<{ stamp: string; set: KeySet }> {
    const mounted = path.join(this.folder, name, KUBELET_LINK);
    const folder = statOf(mounted) ? mounted : path.dirname(mounted);
    const last = this.known.get(name);
    let stamp = await stampOf(folder);
    if (stamp === last?.stamp) return last;
    // A set that never stands still is taken as it is, or a key could never be taken back from it.
    for (let triesLeft = 5; ; triesLeft--) {
      const set = await readSet(folder);
      if (!this.isFirst) await sleep(SETTLE_MS);
      const after = await stampOf(folder);
      if (after === stamp || triesLeft === 0) return { stamp, set };
      stamp = after;
    }
  }
}
