/** The one rule that divides a function's pods, first among the replicas and then among each replica's Envoys. */
import { digest } from '../../lib/digest.js';

export interface Member {
  name: string;
  /** Bounds on the number of its pods. Replicas know nothing of each other, so they have none. */
  least?: number;
  most?: number;
  /** The pods that it has now, beginning with those that it most needs to keep. */
  owned?: readonly string[];
}

/**
 * Gives each pod to one member, as evenly as the members' bounds allow. A pod stays with its owner if it can. The
 * others are paired with members in the order of a hash of both names. So every replica gets the same answer from
 * the same names, and few pods move when a pod or a member comes or goes.
 */
export function divide(pods: readonly string[], members: readonly Member[]): Map<string, string> {
  const quota = ({ least = 0, most = Infinity }: Member, level: number): number =>
    Math.max(least, Math.min(level, most));
  const total = (level: number): number => members.reduce((sum, member) => sum + quota(member, level), 0);
  let level = 0;
  while (level < pods.length && total(level + 1) <= pods.length) level++;

  // The pods that are left over at that level go to the members that reach for them first, one each.
  let leftOver = pods.length - total(level);
  const owners = new Map<string, string>();
  const shares = members.map((member) => ({ member, count: 0 }));
  const offer = (pod: string, share: (typeof shares)[number]): void => {
    if (owners.has(pod) || share.count >= quota(share.member, level + Math.min(leftOver, 1))) return;
    if (++share.count > quota(share.member, level)) leftOver--;
    owners.set(pod, share.member.name);
  };

  for (const share of shares) for (const pod of share.member.owned ?? []) offer(pod, share);
  const free = pods.filter((pod) => !owners.has(pod)).sort();
  const hashes = free.map((pod) => ({ pod, hash: hashOf(pod) }));
  const pairs = shares.flatMap((share) => {
    const memberHash = hashOf(share.member.name);
    return hashes.map(({ pod, hash }) => ({ pod, share, rank: mix(hash ^ memberHash) }));
  });
  for (const { pod, share } of pairs.sort((a, b) => b.rank - a.rank)) offer(pod, share);
  return owners;
}

export const hashOf = (name: string): number => parseInt(digest(name, 8), 16);

/** MurmurHash3's finaliser. It stands in for a digest of each pair, which would cost too much. */
function mix(value: number): number {
  let mixed = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return (mixed ^ (mixed >>> 16)) >>> 0;
}
