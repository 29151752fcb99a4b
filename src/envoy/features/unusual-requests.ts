/**
 * The few requests that the routes cannot take as they are. Each meets a gate, a leading route of the root table,
 * which turns on envoy/prepare.lua. That script then has the request matched again.
 *
 * A request is unusual if its path has an escape or needs normalising, its body is long or has no stated length, it asks
 * for an upgrade or an async call, its method is a rare one, its request id or trace context needs checking, it
 * repeats a header that takes one value, or it has no host.
 *
 * One regular expression judges a request, on a summary of it that is made before any filter can change it.
 */
import { ASYNC_HEADERS } from '../../contract/async.js';
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, NO_HOST, SINGLE_VALUED, STEP_HEADERS } from '../../contract/headers.js';
import { LONGEST_REQUEST_ID } from '../../contract/limits.js';
import { SERIES } from '../../contract/series.js';
import type { HeaderMatcher } from '../../generated/envoy/config/route/v3/HeaderMatcher.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import { hasHeader, headerIs, headerMatches, setHeader } from '../values.js';
import type { Feature, Gate } from './feature.js';

/**
 * A gate matches only while the summary is present. The summary is removed once the request has been prepared or has
 * named its function, so a later match passes the gates by.
 */
export function gate(name: string, condition: HeaderMatcher, isUnbounded = false): Gate {
  return { name, match: { prefix: '', headers: [condition, hasHeader(STEP_HEADERS.summary)] }, isUnbounded };
}

const values = (...names: string[]): string => names.map((name) => `%REQ(${name})%`).join('');

/** The characters that Go leaves unescaped in a path, but for the slash, the dot and the semicolon. */
const UNESCAPED = String.raw`\w~!$&'()*+,=:@\[\]-`;
/**
 * A plain segment. Normalising would remove one that is empty or has only one or two dots, with or without parameters
 * after it.
 */
const SEGMENT = String.raw`(?:\.{0,2}[${UNESCAPED}]|\.{3})[.;${UNESCAPED}]*`;

/** A body below 10,000 bytes comes in one write, so an early answer need not wait for it: see lingering.ts. */
export const SHORT_BODY_DIGITS = 4;

const takesBody = (method: string): boolean => method.startsWith('P');
const [WITH_BODY, WITHOUT_BODY] = [true, false].map((wanted) =>
  SERIES.methods.filter((method) => takesBody(method) === wanted).join('|'),
);

/** An id may not be all zeros. A plain one shows that in its first two hex digits, and prepare.lua checks the others. */
const traceId = (digits: number): string => `(?:[1-9a-f][0-9a-f]|0[1-9a-f])[0-9a-f]{${digits - 2}}`;

/**
 * Each part of the summary, with what it looks like in a plain request. Tabs separate the parts, so no part may hold
 * one.
 */
const PARTS: [format: string, plain: string][] = [
  ['%PATH(NQ:PATH)%', `/(?:${SEGMENT}/)*(?:${SEGMENT})?`],
  // HTTP/2 has no header that announces a body, so a method that takes one must give its length.
  [
    values(':method', 'content-length'),
    String.raw`(?:${WITH_BODY})\d{1,${SHORT_BODY_DIGITS}}|(?:${WITHOUT_BODY})\d{0,${SHORT_BODY_DIGITS}}`,
  ],
  [values(STEP_HEADERS.chunked, 'upgrade', ASYNC_HEADERS.mode), ''],
  [values(HEADERS.requestId), `[!-~]{1,${LONGEST_REQUEST_ID}}`],
  [
    `${values('traceparent')} ${values('tracestate')}`,
    String.raw` |00-${traceId(32)}-${traceId(16)}-[0-9a-f]{2} [^\t]*`,
  ],
  // Envoy puts no space after the comma by which it joins a header's lines, unlike a date or a browser's name.
  [values(...SINGLE_VALUED.request), String.raw`(?:[^,\t]|, )*`],
];

const PLAIN = PARTS.map(([, plain]) => `(?:${plain})`).join(String.raw`\t`);

const GATES: Gate[] = [
  gate('not plain', { ...headerMatches(STEP_HEADERS.summary, PLAIN), invert_match: true }),
  gate('no host', headerIs(':authority', NO_HOST)),
];

export const unusualRequests: Feature = {
  earlyMutations: ({ listener }) => [
    // Guards compare a normalised copy of the path: see src/routing/loose-path.ts. A plain path needs no normalising.
    ...(listener === 'public' ? [{ append: setHeader(STEP_HEADERS.loosePath, '%PATH(NQ:PATH)%') }] : []),
    { append: setHeader(STEP_HEADERS.summary, PARTS.map(([format]) => format).join('\t')) },
  ],
  gates: () => GATES,
  behindGates: [FILTERS.prepare],
  filters({ settings }) {
    const script = luaScript('prepare', { use_encoded_path: settings.useEncodedPath });
    return [{ ...luaFilter(FILTERS.prepare, { default_source_code: script }), disabled: true }];
  },
};
