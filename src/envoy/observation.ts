/** What Envoy counts and logs of each request. */
import type { HttpConnectionManager } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpConnectionManager.js';
import type { Entry, ListenerName } from '../routing/model.js';

export interface ObservationSettings {
  accessLog: boolean;
}

export function observation(listener: ListenerName, settings: ObservationSettings): HttpConnectionManager {
  return { access_log: [listener, settings].flatMap(() => []) };
}

/** Lines of the entry's record, for envoy/lib/observe.lua. */
export function observationLines({ target }: Entry): [key: string, value: string][] {
  return target.kind === 'trigger' ? [['trigger', target.trigger.key]] : [];
}
