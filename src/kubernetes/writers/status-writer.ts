import type { Key } from '../../fission/objects.js';
import { backOffMs, type BackOff } from '../../lib/back-off.js';
import type { Logger } from '../../lib/logger.js';
import { hasCode, type KubeClient } from '../client.js';
import { pathOf, splitKey, TRIGGERS, type KubeObject } from '../resources.js';
import {
  conditionsOf,
  lastTransitionOf,
  shows,
  withStatus,
  type Condition,
  type TriggerStatus,
} from './conditions.js';
import { WorkQueue } from './work-queue.js';

const CORRECTION: BackOff = { firstMs: 30_000, longestMs: 3_600_000, jitter: 0.25 };

interface Tracked {
  uid: string;
  generation?: number;
  resourceVersion: string;
  conditions: Condition[];
  /** The status to write. It is always for the uid and generation that the watch last showed. */
  wanted?: TriggerStatus;
  /** Whether the watch has shown `wanted`. If it shows something else after that, another writer disagrees. */
  shown: boolean;
  corrections: number;
  /** A write has superseded the watched version, and the watch has yet to bring the new one. */
  outdated: boolean;
}

/**
 * Writes each trigger's status conditions. A new status is written at once. If another router overwrites it, it
 * is put back only after a pause that doubles each time, so two routers that disagree cannot flood the API server.
 */
export class StatusWriter {
  private readonly triggers = new Map<Key, Tracked>();
  private readonly queue: WorkQueue;

  /** `onShown` is called whenever a trigger's conditions show what is wanted, with the time of their last transition. */
  constructor(
    private readonly client: Pick<KubeClient, 'call'>,
    log: Logger,
    private readonly onShown?: (key: Key, since: string) => void,
  ) {
    this.queue = new WorkQueue((key) => this.write(key), 'Cannot write trigger status; retrying', log);
  }

  observe(key: Key, object: KubeObject | undefined): void {
    if (!object) return void this.triggers.delete(key);
    const { uid, generation, resourceVersion } = object.metadata;
    const known = this.triggers.get(key);
    const kept = known?.uid === uid && known.generation === generation ? known : undefined;
    const tracked: Tracked = {
      uid,
      generation,
      resourceVersion,
      conditions: conditionsOf(object),
      wanted: kept?.wanted,
      shown: kept?.shown ?? false,
      corrections: kept?.corrections ?? 0,
      outdated: false,
    };
    this.triggers.set(key, tracked);
    this.review(key, tracked);
  }

  /** Ignores a status that is not for the generation which the watch last showed, since a newer status will follow. */
  report(key: Key, wanted: TriggerStatus): void {
    const tracked = this.triggers.get(key);
    if (tracked?.uid !== wanted.uid || tracked.generation !== wanted.generation) return;
    if (tracked.wanted?.reason !== wanted.reason || tracked.wanted.message !== wanted.message)
      Object.assign(tracked, { shown: false, corrections: 0 });
    tracked.wanted = wanted;
    this.review(key, tracked);
  }

  /** Leaves the trigger's status alone until the next report. */
  withdraw(key: Key): void {
    const tracked = this.triggers.get(key);
    if (tracked) tracked.wanted = undefined;
  }

  stop(): void {
    this.queue.stop();
  }

  private review(key: Key, tracked: Tracked): void {
    if (!tracked.wanted || tracked.outdated) return;
    if (shows(tracked.conditions, tracked.wanted)) {
      tracked.shown = true;
      this.onShown?.(key, lastTransitionOf(tracked.conditions));
    } else if (!tracked.shown) this.queue.add(key);
    else this.queue.addAfter(key, backOffMs(CORRECTION, tracked.corrections));
  }

  private async write(key: Key): Promise<void> {
    const tracked = this.triggers.get(key);
    if (!tracked?.wanted || tracked.outdated || shows(tracked.conditions, tracked.wanted)) return;
    const { namespace, name } = splitKey(key);
    const correction = tracked.shown ? 1 : 0;
    tracked.corrections += correction;
    tracked.outdated = true;
    try {
      // The resourceVersion makes the patch fail if the spec has changed since we saw it.
      await this.client.call('PATCH', `${pathOf(TRIGGERS, namespace, name)}/status`, {
        metadata: { resourceVersion: tracked.resourceVersion },
        status: { conditions: withStatus(tracked.conditions, tracked.wanted, new Date()) },
      });
    } catch (error) {
      // The trigger has changed or gone, as the watch is about to tell.
      if (hasCode(error, 404, 409)) return;
      tracked.corrections -= correction;
      tracked.outdated = false;
      throw error;
    }
  }
}
