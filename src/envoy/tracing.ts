import type { DataPlaneSettings } from './settings.js';

/** For envoy/lib/trace.lua. */
export function traceScriptSettings(settings: DataPlaneSettings): Record<string, boolean | number> {
  return { sample_ratio: settings.sampleRatio };
}
