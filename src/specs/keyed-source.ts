/** Adds the key sets to another source's batches, and makes a batch of its own when the keys' folder changes. */
import { isDeepStrictEqual } from 'node:util';
import { keySetOf, keySetUses, type KeySet, type KeySets, type KeySources } from '../fission/key-sets.js';
import type { Key, Policies, Problem } from '../fission/objects.js';
import type { Data } from '../fission/parse-data.js';
import { noChanges, type Changes, type Source } from '../fission/source.js';
import { groupBy } from '../lib/group-by.js';
import { callersOf, LimitShares, roomFor } from '../routing/limit-shares.js';
import { KeyFolder } from './key-folder.js';

/** Polling sees renames and a Secret's swapped links alike. */
const POLL_MS = 1000;
const MOST_PROBLEMS = 20;
const PROBLEMS = 'key sets';

function setOfSecrets([{ values }, ...others]: [Data, ...Data[]]): KeySet {
  if (others.length > 0)
    return { keys: new Map(), faults: ['several namespaces have a Secret of that name'] };
  return keySetOf(
    Object.entries(values).map(([name, text]) => [name, Buffer.from(text, 'base64').toString()]),
  );
}

export class KeyedSource implements Source {
  private readonly folder: KeyFolder | undefined;
  private readonly secrets = new Map<Key, Data>();
  /** The policies of the triggers that name a set, or have `rate-limit-by`. */
  private readonly users = new Map<Key, Policies>();
  private readonly shares: LimitShares;
  private sets: KeySets | undefined;
  private problems: Problem[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly source: Source,
    private readonly from: KeySources,
    rateLimitKeys: number,
  ) {
    this.shares = new LimitShares(rateLimitKeys);
    this.folder = from.folder === undefined ? undefined : new KeyFolder(from.folder);
  }

  get listsEndpoints(): boolean {
    return this.source.listsEndpoints;
  }

  /** The first batch has the keys, so a restart closes no trigger for a moment. */
  async start(onChanges: (changes: Changes) => void): Promise<void> {
    const { folder } = this;
    await folder?.refresh();
    await this.source.start((changes) => onChanges(this.amend(changes, !this.sets)));
    const poll = async (): Promise<void> => {
      const hasChanged = await folder?.refresh();
      if (this.isStopped) return;
      if (hasChanged) onChanges(this.amend(noChanges(), true));
      this.timer?.refresh();
    };
    if (folder) this.timer = setTimeout(() => void poll(), POLL_MS).unref();
  }

  stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    return this.source.stop();
  }

  private amend(changes: Changes, hasFolderChanged: boolean): Changes {
    const secrets = this.from.takesSecrets ? [...changes.secrets] : [];
    for (const [key, secret] of secrets) {
      if (secret) this.secrets.set(key, secret);
      else this.secrets.delete(key);
    }
    if (hasFolderChanged || secrets.length > 0) {
      const byName = [...groupBy([...this.secrets.values()], ({ name }) => name)];
      const ofSecrets = byName.map(([name, all]) => [name, setOfSecrets(all)] as const);
      changes.keySets = this.sets = new Map([...ofSecrets, ...(this.folder?.sets ?? [])]);
    }
    let haveUsersChanged = false;
    for (const [key, trigger] of changes.triggers) {
      const policies = trigger?.policies;
      if (this.users.delete(key)) haveUsersChanged = true;
      if (!policies || (policies.apiKeys ?? policies.webhook ?? policies.rateLimit?.by) === undefined)
        continue;
      this.users.set(key, policies);
      haveUsersChanged = true;
    }
    const problems = changes.keySets || haveUsersChanged ? this.findProblems() : this.problems;
    if (!isDeepStrictEqual(problems, this.problems))
      changes.problems.set(PROBLEMS, (this.problems = problems));
    return changes;
  }

  /** The limits by `api-key` that have no room for all their callers. */
  private crowdedLimits(): Problem[] {
    const callers = [...this.users]
      .filter(([, { rateLimit }]) => rateLimit?.by)
      .map(([key, policies]) => [key, callersOf(policies, this.sets ?? new Map())] as const);
    const given = this.shares.divide(new Map(callers.map(([key, count]) => [key, roomFor(count)])));
    return callers
      .filter(([key, count]) => count > (given.get(key) ?? 0))
      .map(([key, count]) => ({
        severity: 'warning',
        subject: `HTTPTrigger ${key}`,
        message: `its rate limit has room for ${given.get(key)} of its ${count} callers, and one that it forgets gets a full bucket`,
        remedy: 'Give the router more memory, or have fewer triggers with rate-limit-by.',
      }));
  }

  /** Only of the sets that triggers name, since a Secret may be meant for something else. */
  private findProblems(): Problem[] {
    const messages = new Set<string>();
    for (const policies of this.users.values())
      for (const { name, faults = [] } of keySetUses(policies, this.sets ?? new Map()))
        for (const fault of faults.slice(0, MOST_PROBLEMS))
          messages.add(`in the key set ${JSON.stringify(name)}, ${fault}`);
    const problems = [...messages].map((message): Problem => ({
      severity: 'warning',
      message,
      remedy: "Correct or remove it. The set's other keys hold.",
    }));
    problems.push(...this.crowdedLimits());
    const fault = this.folder?.fault;
    if (fault === undefined) return problems;
    const message = `FISSION_ENVOY_KEYS_DIR cannot be read: ${fault}`;
    return [{ severity: 'warning', message, remedy: 'Make that folder, or name another.' }, ...problems];
  }
}
