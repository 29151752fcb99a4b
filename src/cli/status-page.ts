import type { ControlPlane, ControlPlaneSettings } from '../control-plane/control-plane.js';
import type { Logger } from '../telemetry/logger.js';
import type { Environment } from './settings/environment.js';

export interface StatusPageOptions {
  env: Environment;
  plane: ControlPlane;
  settings: ControlPlaneSettings;
  log: Logger;
}

export interface StatusPage {
  url: string;
  stop(): Promise<void>;
}

export const startStatusPage: (options: StatusPageOptions) => Promise<StatusPage | undefined> = () =>
  Promise.resolve(undefined);
