/** Logs whose message Envoy could not parse. Envoy is stricter than Go, and by itself would answer only with a status. */
import { HEADERS } from '../contract/headers.js';
import type { AccessLog } from '../generated/envoy/config/accesslog/v3/AccessLog.js';
import type { AccessLogFilter } from '../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import { IS_SHED } from './features/shedding.js';
import { allOf, extension, headerIs, where } from './values.js';

/** The line has the form of Envoy's own warnings, since it appears among them. */
function warning(filter: AccessLogFilter, format: string): AccessLog {
  const type = 'envoy.extensions.access_loggers.stream.v3.StderrAccessLog';
  const log_format = { text_format_source: { inline_string: `[warning] ${format}\n` } };
  return { ...extension('envoy.access_loggers.stderr', type, { log_format }), filter };
}

export function malformedRequestLog(): AccessLog {
  // Envoy flags a protocol error (DPE) also when it stops reading a valid request for want of memory.
  const isMalformed = allOf({ response_flag_filter: { flags: ['DPE'] } }, where(`!${IS_SHED}`));
  return warning(
    isMalformed,
    '%DOWNSTREAM_DIRECT_REMOTE_ADDRESS% sent a request that is not valid HTTP (%RESPONSE_CODE_DETAILS%). ' +
      'Look for headers beyond the limits, a header name with a space, or bytes outside ASCII in its URL.',
  );
}

/** Logs a function's malformed reply. It is for the holding listener, to which a request goes after a failed attempt. */
export function malformedReplyLog(): AccessLog {
  return warning(
    { header_filter: { header: headerIs(HEADERS.failure, 'malformed') } },
    `function %REQ(${HEADERS.functionNamespace})%/%REQ(${HEADERS.functionName})% sent a reply that is not valid HTTP. ` +
      'Look for a Content-Length on a 204, two of them, a header name with a space, or a control character in a value.',
  );
}
