import type { AsyncCalls } from '../async/async-calls.js';
import type { ControlPlane } from '../control-plane/control-plane.js';
import type { DataPlaneSettings } from '../envoy/settings.js';
import type { WatchState } from '../kubernetes/list-watch.js';
import type { EnvoyStats } from '../metrics/envoy-stats.js';
import type { Failures } from '../metrics/failures.js';
import type { RecordStore } from '../recorder/record.js';
import type { RecordCounts } from '../recorder/write-queue.js';
import type { FunctionOutput } from './output.js';
import type { RouterState } from './router-state.js';

/** All that the page's sections may read. */
export interface Inputs {
  plane: ControlPlane;
  settings: DataPlaneSettings;
  state: RouterState;
  watches: () => WatchState[];
  stats: EnvoyStats;
  failures: Failures;
  /** Absent when async calls are off. */
  asyncCalls?: Pick<AsyncCalls, 'store' | 'redrive'>;
  isDev: boolean;
  /** Only under `dev`. */
  output?: FunctionOutput;
  records: {
    /** Both are absent when records have nowhere to go. */
    store?: RecordStore;
    counts?: RecordCounts;
    secretHeaders: ReadonlySet<string>;
    showsBodies: boolean;
  };
}
