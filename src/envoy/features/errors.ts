/**
 * Fission's errors, as Envoy's local replies. Envoy names the cause of its own in their details. The hook and the
 * holding listener's routes name theirs in a header, which counts only on a local reply: no function can forge one.
 */
import { UNGRANTED_CLUSTER } from '../../contract/clusters.js';
import { ERRORS, OVERLOAD, type ErrorKind, type ErrorReason } from '../../contract/errors.js';
import { HEADERS, PRIVATE_PREFIX } from '../../contract/headers.js';
import { TIMER_METADATA } from '../../contract/metadata.js';
import type { AccessLog } from '../../generated/envoy/config/accesslog/v3/AccessLog.js';
import type { AccessLogFilter } from '../../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import type { HeaderValueOption } from '../../generated/envoy/config/core/v3/HeaderValueOption.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type { ResponseMapper } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/ResponseMapper.js';
import { goJson } from '../../lib/go-json.js';
import { because, firstCase, withKeptDetails, type Case } from '../cel.js';
import { PLAIN_TEXT } from '../draft.js';
import { grpcStatusFor } from '../local-replies.js';
import type { DataPlaneSettings } from '../settings.js';
import {
  allOf,
  defaultHeader,
  extension,
  replaceHeader,
  setHeader,
  statusFrom,
  verbatim,
  where,
} from '../values.js';
import type { Feature } from './feature.js';
import { IS_SHED } from './shedding.js';
import { counterLog } from './request-counters.js';
import { ECHO_REQUEST_ID } from './responses.js';

const NO_RETRY = 'and the request could not be retried; its body may exceed FISSION_ENVOY_RETRY_BUFFER_BYTES';
const NO_CONTROL_PLANE = "the router's control plane did not answer";
const NO_RESPONSE = 'upstream_reset_before_response_started';

const RESETS = ['connection_termination', 'remote_reset', 'protocol_error', 'local_reset'];

/** The errors that Envoy meets by itself, each with a condition in CEL. The first that holds counts. */
const CAUSES: [condition: string, reason: ErrorReason, message: string][] = [
  [
    because('upstream_max_stream_duration_reached', 'response_timeout'),
    'function_timeout',
    'the function did not answer within its functionTimeout',
  ],
  [
    `${because('stream_idle_timeout', 'upstream_per_try_idle_timeout')} && has(xds.route_metadata) && '${TIMER_METADATA}' in xds.route_metadata.filter_metadata`,
    'stream_idle',
    'the function sent nothing within its streaming idle timeout',
  ],
  [
    because('max_duration_timeout'),
    'stream_max_duration',
    'the function did not answer within its streaming maximum duration',
  ],
  // Without this, Envoy would pass the function's status on with an empty body.
  [
    `${because('websocket_handshake_unsuccessful')} && (response.code < 300 || '${HEADERS.component}' in response.headers)`,
    'function_error',
    'the function answered a WebSocket handshake as an ordinary request',
  ],
  [
    because(...RESETS.map((reset) => `${NO_RESPONSE}{${reset}`)),
    'function_error',
    'the function closed the connection, or did not speak HTTP',
  ],
  [
    `${because(NO_RESPONSE)} && response.code_details.contains('refused')`,
    'connection_refused',
    `the pod refused the connection, ${NO_RETRY}`,
  ],
  [because(NO_RESPONSE), 'dial_error', `the pod could not be dialled, ${NO_RETRY}`],
  [
    because('request_payload_exceeded_retry_buffer_limit'),
    'function_error',
    `the connection to the pod failed, ${NO_RETRY}`,
  ],
  [
    `${because('no_healthy_upstream')} && xds.cluster_name == '${UNGRANTED_CLUSTER}'`,
    'control_plane_unavailable',
    NO_CONTROL_PLANE,
  ],
  [
    because('no_healthy_upstream', 'cluster_not_found'),
    'executor_unavailable',
    'the function has no address',
  ],
  [because('ext_proc_error'), 'control_plane_unavailable', NO_CONTROL_PLANE],
];

/** The reasons of the errors that Envoy has met by itself. */
export const ENVOYS_ERRORS: Case[] = [
  [IS_SHED, `'${OVERLOAD}'`],
  ...CAUSES.map(([condition, reason]): Case => [condition, `'${reason}'`]),
];

/** What debug mode makes of the executor's status. Any other is a 500. */
const RELAYED = { '400': 400, '401|403': 403, '404': 404, '409': 409, '.*': 500 };

const cel = (expression: string): string => `%CEL(${expression.replace(/\s+/g, ' ')})%`;
const ofRequest = (name: string): string => `request.headers['${name}']`;
const ofResponse = (name: string): string => `response.headers['${name}']`;
const names = (regex: string): string =>
  `'${HEADERS.error}' in response.headers && ${ofResponse(HEADERS.error)}.matches('^${regex}$')`;

/** A header on the reply that holds a random id for a request without a trace, since CEL cannot make random numbers. */
const NEW_TRACE_ID = `${PRIVATE_PREFIX}trace-id`;

function jsonFormat(reason: string, { component }: ErrorKind, { debug }: DataPlaneSettings): string {
  const escapes = ['\\', '"', '<', '>', '&'].map(
    (raw) => `.replace(${JSON.stringify(raw)}, r'${goJson(raw).slice(1, -1)}')`,
  );
  const requestId = cel(ofRequest(HEADERS.requestId) + escapes.join(''));
  // A WebSocket's handshake is given no traceparent.
  const traceId =
    cel(`'traceparent' in request.headers && ${ofRequest('traceparent')}.matches('^..-[0-9a-f]{32}-')
    ? ${ofRequest('traceparent')}.substring(3, 35) : ${ofResponse(NEW_TRACE_ID)}.replace('-', '').substring(0, 32)`);
  const message =
    cel(`'x-fission-debug' in request.headers && ${ofRequest('x-fission-debug')}.lowerAscii() == 'true'
    ? ',"message":' + ${ofResponse(HEADERS.message)} : ''`);
  return `{"component":"${component}","reason":"${reason}","requestId":"${requestId}","traceId":"${traceId}"${debug ? message : ''}}`;
}

const ofRoute = (key: string): string => `xds.route_metadata.filter_metadata['${TIMER_METADATA}'].${key}`;

/** CEL for the limits that errors name. The holding listener's routes know no function, so there a header has the limit. */
const LIMITS: Record<string, string | undefined> = {
  stream_idle: `'${HEADERS.idleTimeout}' in request.headers ? ${ofRequest(HEADERS.idleTimeout)} : ${ofRoute('stream_idle')}`,
  stream_max_duration: ofRoute('stream_max_duration'),
};

function textFormat(reason: string, { text }: ErrorKind): string {
  const limit = LIMITS[reason];
  return (text ?? 'error sending request to function') + (limit ? ` (${cel(limit)})` : '');
}

function reply(
  condition: string,
  status: number,
  format: string,
  headers: HeaderValueOption[],
  type = PLAIN_TEXT,
): ResponseMapper {
  const strings = extension('envoy.formatter.cel', 'envoy.extensions.formatter.cel.v3.Cel', {
    cel_config: { enable_string_concat: true, enable_string_functions: true },
  });
  return {
    filter: where(condition),
    status_code: { value: status },
    headers_to_add: [ECHO_REQUEST_ID, ...grpcStatusFor(status), ...headers],
    body_format_override: {
      text_format_source: { inline_string: format },
      content_type: type,
      formatters: [strings],
    },
  };
}

function errorReply(
  condition: string,
  reason: ErrorReason,
  message: string,
  settings: DataPlaneSettings,
): ResponseMapper {
  const kind: ErrorKind = ERRORS[reason];
  const headers = [setHeader(HEADERS.error, reason)];
  if (!settings.structuredErrors) return reply(condition, kind.status, textFormat(reason, kind), headers);
  headers.push(
    setHeader(HEADERS.component, kind.component),
    // One id would do, but CEL's `substring` fails if it reaches the end of its text.
    setHeader(NEW_TRACE_ID, '%UNIQUE_ID%%UNIQUE_ID%'),
    defaultHeader(HEADERS.message, verbatim(goJson(message))),
  );
  return reply(condition, kind.status, jsonFormat(reason, kind, settings), headers, 'application/json');
}

const envoysErrors = (settings: DataPlaneSettings): ResponseMapper[] =>
  CAUSES.map(([condition, reason, message]) => errorReply(condition, reason, message, settings));

/** The headers by which a route of the holding listener, or the hook, names an error. */
export function namedError(reason: ErrorReason, message: string): HeaderValueOption[] {
  return [setHeader(HEADERS.error, reason), setHeader(HEADERS.message, verbatim(goJson(message)))];
}

/** For the holding listener. The executor's status may follow a reason, and its message is then the body. */
export function holdingErrors(settings: DataPlaneSettings): ResponseMapper[] {
  const relayed = Object.entries(settings.debug ? RELAYED : {})
    .sort(([a], [b]) => b.localeCompare(a))
    .map(([given, status]) =>
      reply(names(`specialization_failed ?(${given})`), status, '%LOCAL_REPLY_BODY%', []),
    );
  const named = (Object.keys(ERRORS) as ErrorReason[]).map((reason) =>
    errorReply(names(`${reason}( .*)?`), reason, '', settings),
  );
  return [...relayed, ...named, ...envoysErrors(settings)];
}

const IS_FUNCTIONS = "response.code_details == 'via_upstream' && !upstream.address.startsWith('envoy:')";

/** Empties the header that names an error if a function has sent it, for whatever reads it after this filter. */
export function distrustFilter(): HttpFilter {
  const append = replaceHeader(HEADERS.error, cel(`${IS_FUNCTIONS} ? '' : ${ofResponse(HEADERS.error)}`));
  return extension('fission.distrust', 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation', {
    mutations: { response_mutations: [{ append }] },
  });
}

const failures = (reason: string, filters: AccessLogFilter[]): AccessLog =>
  counterLog('failed', { reason: cel(reason) }, allOf(...filters, where(`(${reason}) != ''`)));

/** Counts the errors that the holding listener makes. Each listener counts its own, so that none is counted twice. */
export function holdingFailures(): AccessLog {
  const has = (name: string): string => `'${name}' in response.headers`;
  const named = String.raw`re.extract(${ofResponse(HEADERS.error)}, '^[a-z_]*', '\\0')`;
  const reason = `${has(HEADERS.shed)} ? '${OVERLOAD}' : ${has(HEADERS.error)} ? ${named} : ''`;
  return failures(reason, [where("response.code_details != 'via_upstream'")]);
}

export const errors: Feature = {
  localReplies: ({ settings }) => envoysErrors(settings),
  accessLogs: () => [failures(withKeptDetails(firstCase(ENVOYS_ERRORS)), [statusFrom(500)])],
};
