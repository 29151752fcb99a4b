/** Fission's `function access` record, which Envoy writes to its standard output and to an OTLP collector. */
import { HEADERS } from '../../contract/headers.js';
import { METADATA } from '../../contract/metadata.js';
import type { AccessLog } from '../../generated/envoy/config/accesslog/v3/AccessLog.js';
import type { AccessLogFilter } from '../../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import type { HeaderValueOption } from '../../generated/envoy/config/core/v3/HeaderValueOption.js';
import { because, withKeptDetails } from '../cel.js';
import { amend, type Draft } from '../draft.js';
import { FAILURE, OUTCOME, REFUSAL, WHY_UNANSWERED } from '../outcome.js';
import type { DataPlaneSettings } from '../settings.js';
import { allOf, duration, extension, statusFrom, textStruct, where } from '../values.js';
import type { Feature } from './feature.js';
import { ANSWERED, CALLER_LEFT, timeToHeaders } from './request-counters.js';
import { collectorService, SERVICE_NAME, type Collector } from './tracing.js';

export interface ObservationSettings {
  accessLog: boolean;
  /** Whether the collector of traces gets the access log too. */
  exportsLog: boolean;
}

/** In the metadata of each route of a trigger or a function. */
const NOTES = METADATA.accessLog;

/** For the holding listener's responses: how long the hook held the request, and where it went then. */
export const HOLD_REPORT: HeaderValueOption = {
  header: {
    key: HEADERS.held,
    value: `%DYNAMIC_METADATA(${METADATA.hook}:held_ms)% %UPSTREAM_REMOTE_ADDRESS%`,
  },
  append_action: 'APPEND_IF_EXISTS_OR_ADD',
};

/** The same report, for a request that came to the holding listener only to be given its error. */
export const FAILURE_REPORT: HeaderValueOption = {
  ...HOLD_REPORT,
  header: { ...HOLD_REPORT.header, value: `0 %REQ(${HEADERS.failedHosts})%` },
};

const IS_REFUSED = `response.code >= 400 && (${REFUSAL}) != ''`;
const FOR_A_FUNCTION = `'${NOTES}' in xds.route_metadata.filter_metadata && !${withKeptDetails(because('direct_response'))}`;

const ofRoute = (key: string): string => `%METADATA(ROUTE:${NOTES}:${key})%`;

const MESSAGE = 'function access';

const FIELDS = {
  'fission.request.id': `%REQ(${HEADERS.requestId})%`,
  trace_id: String.raw`%CEL(re.extract(request.headers['traceparent'], '^..-([0-9a-f]{32})-', '\\1'))%`,
  'fission.function.name': `%REQ(${HEADERS.functionName})%`,
  'fission.function.uid': `%REQ(${HEADERS.functionUid})%`,
  'fission.function.namespace': `%REQ(${HEADERS.functionNamespace})%`,
  'http.method': '%REQ(:METHOD)%',
  'http.path': ofRoute('path'),
  'http.status_code': '%TYPED_CEL(has(response.code) && response.code > 0 ? response.code : 499)%',
  backend: OUTCOME.backend,
  retry:
    '%TYPED_CEL(has(upstream.request_attempt_count) && upstream.request_attempt_count > 1 && response.code != 504 ? 1 : 0)%',
  trigger: ofRoute('trigger'),
  held_ms: OUTCOME.heldMs,
  client: OUTCOME.client,
  reason: `%CEL(${FAILURE})%`,
};

/** A refusal may come on a route without notes, and before the router has replaced the headers that name a function. */
const REFUSAL_FIELDS = {
  ...FIELDS,
  'fission.function.name': '',
  'fission.function.uid': '',
  'fission.function.namespace': '',
  trigger: `%CEL(xds.route_name.matches('^[^ ]+/[^ ]+$') ? xds.route_name : '')%`,
  reason: `%CEL(${REFUSAL})%`,
};

type Fields = Record<string, string>;

function toOutput(fields: Fields): AccessLog {
  const all = { level: 'info', ts: '%START_TIME(%Y-%m-%dT%H:%M:%S.%3fZ)%', msg: MESSAGE, ...fields };
  return extension(
    'envoy.access_loggers.stdout',
    'envoy.extensions.access_loggers.stream.v3.StdoutAccessLog',
    {
      log_format: { json_format: textStruct(Object.entries(all)) },
    },
  );
}

function toCollector(fields: Fields, collector: Collector): AccessLog {
  const attributes = (texts: Fields): object => ({
    values: Object.entries(texts).map(([key, string_value]) => ({ key, value: { string_value } })),
  });
  return extension(
    'envoy.access_loggers.open_telemetry',
    'envoy.extensions.access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig',
    {
      grpc_service: { ...collectorService(collector), timeout: duration(10_000) },
      log_name: 'access',
      disable_builtin_labels: true,
      resource_attributes: attributes({ 'service.name': SERVICE_NAME }),
      body: { string_value: MESSAGE },
      attributes: attributes(fields),
    },
  );
}

function loggers(collector: Collector | undefined): AccessLog[] {
  const log = (status: AccessLogFilter, condition: string, fields: Fields): AccessLog[] => {
    const filter = allOf(status, where(condition));
    const sinks = [toOutput(fields), ...(collector ? [toCollector(fields, collector)] : [])];
    return sinks.map((sink) => ({ ...sink, filter }));
  };
  // The duration runs to the response headers or, for a caller who left before them, to that moment.
  const duration_ms = timeToHeaders('ms');
  return [
    ...log(ANSWERED, `${FOR_A_FUNCTION} && !(${IS_REFUSED})`, { ...FIELDS, duration_ms }),
    ...log(statusFrom(400), IS_REFUSED, { ...REFUSAL_FIELDS, duration_ms }),
    ...log(CALLER_LEFT, FOR_A_FUNCTION, {
      ...FIELDS,
      reason: `%CEL(${WHY_UNANSWERED})%`,
      duration_ms: '%DURATION%',
    }),
  ];
}

/** Has the calls on a route logged, under this trigger and path. */
export function logged(draft: Draft, { observation }: DataPlaneSettings, trigger = '', path = ''): Draft {
  if (!observation.accessLog) return draft;
  return amend(draft, { metadata: { [NOTES]: textStruct(Object.entries({ trigger, path })) } });
}

export const accessLog: Feature = {
  accessLogs: ({ settings: { observation, tracing } }) =>
    observation.accessLog ? loggers(observation.exportsLog ? tracing.collector : undefined) : [],
  amendsReplies: true,
  route: (draft, { trigger, settings }) => logged(draft, settings, trigger.key, trigger.path),
};
