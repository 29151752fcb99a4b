import type { HEADER_LIMITS } from '../contract/limits.js';
import type { FissionFunction, Key, Trigger } from '../fission/objects.js';
import type { Logger } from '../lib/logger.js';
import type { Counters } from './metrics.js';
import type { CallRecords } from './results/records.js';
import type { Store, StoreSettings } from './store/store.js';

export interface AsyncSettings {
  store: StoreSettings;
  /** Where deliveries are sent: the internal listener of this replica, or of any other. */
  deliveryUrl: URL;
  /** That listener's limits on a request's headers. */
  headerLimits: typeof HEADER_LIMITS;
  secret?: string;
  /** The types of broker whose queues one of Fission's publishers drains. */
  egressTypes: string[];
  /** How many calls of one function a replica delivers at a time. */
  concurrency: number;
  leaseMs: number;
}

/** The functions and triggers as this replica knows them now. */
export interface Objects {
  /** Finds the live function or, with a tag, the version that this version name or alias stands for. */
  findFunction: (namespace: string, name: string, tag?: string) => FissionFunction | undefined;
  findTrigger: (key: Key) => Trigger | undefined;
}

/** What the parts of this folder share. */
export interface Context extends Objects {
  settings: AsyncSettings;
  store: Store;
  records: CallRecords;
  /** Tells the consumer that a message will be due after this delay. Without a key, it may be any function's. */
  onQueued: (functionKey?: Key, delayMs?: number) => void;
  counters: Counters;
  log: Logger;
  /** Logs only some of the calls that are handed back, since an outage affects them all. */
  logHandBack: (details: object) => void;
}
