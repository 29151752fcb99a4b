/** How copies of requests reach the control plane: as an access log, which Envoy drops rather than wait for. */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS } from '../../contract/headers.js';
import { METADATA } from '../../contract/metadata.js';
import type { AccessLog } from '../../generated/envoy/config/accesslog/v3/AccessLog.js';
import { amend } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter, luaSettings } from '../lua-filter.js';
import { CONTROL_PLANE_CLUSTER } from '../names.js';
import { duration, extension, hasMetadata } from '../values.js';
import type { Feature } from './feature.js';

/** Written by envoy/record.lua. */
export const COPY_METADATA = METADATA.record;

export const COPY_LOG = 'records';

export const DROPPED_COPIES_STAT = 'access_logs.grpc_access_log.logs_dropped';

export interface RecordingSettings {
  /** How much of a body is copied. */
  bodyBytes: number;
}

function recordingLog(): AccessLog {
  const logger = extension(
    'envoy.access_loggers.http_grpc',
    'envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig',
    {
      common_config: {
        log_name: COPY_LOG,
        grpc_service: { envoy_grpc: { cluster_name: CONTROL_PLANE_CLUSTER } },
        transport_api_version: 'V3',
        buffer_flush_interval: duration(100),
        buffer_size_bytes: { value: 64 * 1024 },
      },
    },
  );
  // The script adds the headers last, and only if a function has answered.
  return { ...logger, filter: hasMetadata(COPY_METADATA, 'headers') };
}

export const recording: Feature = {
  filters({ listener, settings }) {
    if (listener !== 'public' || !settings.recording) return [];
    const record = luaScript('record', { body_bytes: settings.recording.bodyBytes });
    return [{ ...luaFilter(FILTERS.record, { source_codes: { record } }), disabled: true }];
  },
  accessLogs: ({ listener, settings }) =>
    listener === 'public' && settings.recording ? [recordingLog()] : [],
  route: (draft, { entry, settings }) =>
    settings.recording && 'recorded' in entry.target
      ? amend(draft, {
          headers: { [HEADERS.recordId]: 'REQ%UNIQUE_ID%' },
          filters: { [FILTERS.record]: luaSettings({}, 'record') },
        })
      : draft,
  listing: ({ recorded }, settings) => ({ isRecorded: Boolean(settings.recording && recorded) }),
};
