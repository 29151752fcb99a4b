/**
 * Async calls, their status addresses and the admin API, which the control plane answers; and the deliveries that it
 * makes later. envoy/lib/async.lua picks out the calls.
 */
import { ASYNC_HEADERS, DELIVERY_HEADER_PREFIX, STATUS_ADDRESS, ASYNC_REPLY } from '../../contract/async.js';
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, STEP_HEADERS } from '../../contract/headers.js';
import { RECORDS } from '../../contract/records.js';
import { writeRecord } from '../../contract/text-record.js';
import type { HeaderValueOption } from '../../generated/envoy/config/core/v3/HeaderValueOption.js';
import type { TypedExtensionConfig } from '../../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import type { ProcessingMode } from '../../generated/envoy/extensions/filters/http/ext_proc/v3/ProcessingMode.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { forwardedFor } from '../client-address.js';
import { amend, TURNED_ON, type Draft } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import { controlPlaneService, filterByHeader } from '../processors.js';
import { ASYNC_STATUS, countedAs } from '../series.js';
import type { DataPlaneSettings } from '../settings.js';
import { duration, extension, headerMatches, setHeader, where } from '../values.js';
import type { Feature, ListenerContext } from './feature.js';
import { ANY_OTHER_REPLY } from './responses.js';
import { needingNoToken } from './tokens.js';
import { gate } from './unusual-requests.js';

/**
 * This timeout is for a control plane that hangs. One that works waits 30 s for a body, and then 30 s at most for the
 * store.
 */
const ANSWER_TIMEOUT_MS = 65_000;

/** This mode is newer than the protos. In it Envoy keeps no copy of a body, and so takes one that exceeds its buffers. */
const FULL_DUPLEX_STREAMED = 4 as ProcessingMode['request_body_mode'];

const PEER_FILTER = `${FILTERS.async}-peer`;
const INTAKE_FILTERS = { [PEER_FILTER]: TURNED_ON, [FILTERS.async]: TURNED_ON };

function settingFilter(
  request: HeaderValueOption[],
  response: HeaderValueOption[] = [],
): TypedExtensionConfig {
  const mutations = {
    request_mutations: request.map((append) => ({ append })),
    response_mutations: response.map((append) => ({ append })),
  };
  return extension('headers', 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation', {
    mutations,
  });
}

function intakeFilters({ listener, settings }: ListenerContext): HttpFilter[] {
  const processor = extension(FILTERS.async, 'envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor', {
    emit_client_span: { value: false },
    grpc_service: { ...controlPlaneService('async'), timeout: duration(ANSWER_TIMEOUT_MS) },
    processing_mode: {
      request_body_mode: FULL_DUPLEX_STREAMED,
      request_trailer_mode: 'SEND',
      response_header_mode: 'SKIP',
    },
    message_timeout: duration(ANSWER_TIMEOUT_MS),
    forward_rules: {
      disallowed_headers: { patterns: [{ exact: 'authorization' }, { exact: 'cookie' }] },
    },
  });
  // A direct call gets its peer in X-Forwarded-For from the route, which an async call never reaches.
  const addPeer = settingFilter(forwardedFor(listener === 'public' ? settings.proxies : undefined));
  return [
    filterByHeader(PEER_FILTER, STEP_HEADERS.async, addPeer),
    filterByHeader(FILTERS.async, STEP_HEADERS.async, processor),
  ].map((filter) => ({ ...filter, disabled: true }));
}

/**
 * The first filter tells the sender who has answered, since a refusal by the router must cost no attempt. The second
 * runs delivery.lua.
 */
function deliveryFilters({ signatures }: DataPlaneSettings): HttpFilter[] {
  const source = setHeader(
    ASYNC_HEADERS.source,
    `%RESPONSE_CODE_DETAILS% %RESP(${HEADERS.error})%%RESP(${HEADERS.shed})%`,
  );
  const script = luaScript('delivery', { keys: signatures?.derivedKeys ?? [] });
  const delivery = `${FILTERS.async}-delivery`;
  return [
    filterByHeader(`${FILTERS.async}-source`, ASYNC_HEADERS.id, settingFilter([], [source])),
    filterByHeader(delivery, ASYNC_HEADERS.request, luaFilter(delivery, { default_source_code: script })),
  ];
}

/** It matches only a whole address, so every other path under the prefix is left to the triggers. */
function statusRoute(settings: DataPlaneSettings): Draft {
  const { prefix, tokenBytes } = STATUS_ADDRESS;
  const address = `${prefix}[^/?]+/[^/?]+/[0-9a-f]{${2 * tokenBytes}}(/result)?(\\?.*)?`;
  // Envoy looks at the headers in order, so the cheap comparison spares other requests the regex.
  const headers = [{ name: ':path', string_match: { prefix } }, headerMatches(':path', address)];
  const route = {
    name: 'async-status',
    match: { prefix, headers },
    // The control plane answers before a request gets this far.
    reply: { status: 503 },
    headers: { [STEP_HEADERS.async]: writeRecord(RECORDS.async, { kind: 'status' }) },
    filters: { [FILTERS.async]: TURNED_ON },
  };
  // The address is the credential. Its holder may have been let in by an OpenID provider, and have no other token.
  return amend(amend(route, needingNoToken(settings)), countedAs(ASYNC_STATUS));
}

export const asyncCalls: Feature = {
  earlyMutations: ({ listener }) =>
    listener === 'public' ? [{ remove_on_match: { key_matcher: { prefix: DELIVERY_HEADER_PREFIX } } }] : [],

  gates: ({ listener }) =>
    listener === 'internal' ? [gate('admin API', { name: ':path', string_match: { prefix: '/v1/' } })] : [],

  behindGates: Object.keys(INTAKE_FILTERS),

  filters(context) {
    if (!context.settings.takesAsync) return [];
    return [
      ...intakeFilters(context),
      ...(context.listener === 'internal' ? deliveryFilters(context.settings) : []),
    ];
  },

  /**
   * The control plane's replies match this mapper first. The other mappers are costly to evaluate, and would reword a
   * function's result.
   */
  localReplies({ listener, settings }) {
    const filter = where(`response.code_details == '${ASYNC_REPLY}'`);
    return settings.takesAsync ? [{ ...(listener === 'public' && ANY_OTHER_REPLY), filter }] : [];
  },

  /** envoy/delivery.lua puts the caller's X-Forwarded-For aside. For any other request the value is empty, and unused. */
  requestHeaders: ({ listener, settings }) =>
    listener === 'internal' && settings.takesAsync
      ? [setHeader('x-forwarded-for', `%REQ(${STEP_HEADERS.forwardedFor})%`)]
      : [],

  rootRoutes: (settings) => (settings.takesAsync ? [statusRoute(settings)] : []),

  /** With `invocationMode: async`, the route adds the header by which a caller would ask for an async call. */
  route: (draft, { trigger, settings }) =>
    trigger.isAsync
      ? amend(draft, {
          headers: { [ASYNC_HEADERS.mode]: 'async' },
          filters: settings.takesAsync ? INTAKE_FILTERS : undefined,
        })
      : draft,
};
