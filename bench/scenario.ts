import type { Row } from './report.js';
import type { Rig } from './rig.js';

export interface Scenario {
  about: string;
  /** Why it cannot run here, if it cannot. */
  obstacle?: string;
  run(rig: Rig): Promise<Row[]>;
}
