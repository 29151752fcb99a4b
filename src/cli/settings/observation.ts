import type { ObservationSettings } from '../../envoy/observation.js';
import type { Environment } from './environment.js';

export function readObservationSettings(env: Environment): ObservationSettings {
  return {
    accessLog: env.flag('DISPLAY_ACCESS_LOG', false),
    exportsLog: env.flag('OTEL_LOGS_ENABLED', false),
  };
}
