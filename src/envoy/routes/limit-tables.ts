/** Keeps the table of each trigger with a rate limit, for as long as some shard has that trigger. */
import { LimitShares } from '../../routing/limit-shares.js';
import type { Shard } from '../../routing/model.js';
import { createResource, type Resource } from '../../xds/resource.js';
import type { MemoryBudget } from '../memory.js';
import { limitTable, limitTableName, type Limited } from '../policies/rate-limit.js';
import { scopeResource } from './table.js';

function limitedIn({ entries }: Shard): Map<string, Limited> {
  const limited = new Map<string, Limited>();
  for (const { target } of entries) {
    const limit = target.kind === 'trigger' && target.trigger.policies?.rateLimit;
    if (limit)
      limited.set(limitTableName(target.trigger), {
        trigger: target.trigger,
        limit,
        cors: target.cors,
        room: target.limitRoom ?? 0,
      });
  }
  return limited;
}

export class LimitTables {
  /** By the shard's name and then the table's. A shard without any is left out. */
  private readonly byShard = new Map<string, Map<string, Limited>>();
  private readonly shares: LimitShares;
  /** How many keys each trigger with `rate-limit-by` remembers. */
  private keys = new Map<string, number>();

  constructor(memory: MemoryBudget) {
    this.shares = new LimitShares(memory.rateLimitKeys);
  }

  get names(): Set<string> {
    return new Set(this.all().keys());
  }

  namesIn(shard: string): string[] {
    return [...(this.byShard.get(shard)?.keys() ?? [])];
  }

  /** Returns the resources that these shards need, and any others that have changed because of them. */
  set(shards: Shard[]): Resource[] {
    for (const shard of shards) {
      const limited = limitedIn(shard);
      if (limited.size > 0) this.byShard.set(shard.name, limited);
      else this.delete(shard.name);
    }
    const keyed = [...this.all()].filter(([, { limit }]) => limit.by);
    const before = this.keys;
    this.keys = this.shares.divide(new Map(keyed.map(([, { trigger, room }]) => [trigger.key, room])));
    const resized = keyed.filter(([, { trigger }]) => this.keys.get(trigger.key) !== before.get(trigger.key));
    const changed = shards.flatMap(({ name }) => [...(this.byShard.get(name) ?? [])]);
    return [...new Map([...changed, ...resized])].flatMap(([name, limited]) => [
      scopeResource(name),
      createResource('routes', name, {
        name,
        ...limitTable(limited, this.keys.get(limited.trigger.key) ?? 0),
      }),
    ]);
  }

  delete(shard: string): void {
    this.byShard.delete(shard);
  }

  private all(): Map<string, Limited> {
    return new Map([...this.byShard.values()].flatMap((limited) => [...limited]));
  }
}
