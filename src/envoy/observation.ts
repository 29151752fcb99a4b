/** What Envoy counts, logs and records of each request. */
import type { HttpConnectionManager } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpConnectionManager.js';
import type { Entry, ListenerName } from '../routing/model.js';
import { accessLog } from './access-log.js';
import { recordingLog, type RecordingSettings } from './recording.js';
import { requestCounters } from './request-counters.js';
import { routeId } from './series.js';
import type { Collector } from './tracing.js';

export interface ObservationSettings {
  accessLog: boolean;
  /** Gets the access log too. */
  logCollector?: Collector;
}

export function observation(
  listener: ListenerName,
  { observation: settings, recording }: { observation: ObservationSettings; recording?: RecordingSettings },
): HttpConnectionManager {
  return {
    access_log: [
      ...requestCounters(listener),
      ...(settings.accessLog ? accessLog(settings.logCollector) : []),
      ...(recording && listener === 'public' ? [recordingLog()] : []),
    ],
  };
}

/** Lines of the entry's record, for envoy/lib/observe.lua. */
export function observationLines(entry: Entry): [key: string, value: string][] {
  const { target } = entry;
  if (target.kind !== 'trigger') return [['route', routeId(entry)]];
  return [
    ['route', routeId(entry)],
    ['trigger', target.trigger.key],
    // A line break would begin another line of the record.
    ['logged_path', target.trigger.path.replace(/[%\n]/g, encodeURIComponent)],
  ];
}
