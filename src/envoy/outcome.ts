/** Format strings that tell how a request has ended. The access log and the request feed share them. */
import { METADATA } from '../contract/metadata.js';
import { UNKNOWN_CLIENT } from './client-address.js';
import { ENVOYS_ERROR } from './features/errors.js';
import { withKeptDetails } from './kept-details.js';
import { ON_TRIGGER, REFUSING_POLICY } from './policies/refusals.js';

/** What envoy/respond.lua has noted of a request that has been in the holding listener. */
const NOTES = `metadata.filter_metadata['${METADATA.accessLog}']`;
const WAS_HELD = `'${METADATA.accessLog}' in metadata.filter_metadata`;
/** A WebSocket's handshake waits in the listener that logs it. */
const HANDSHAKE_HELD_MS = `('${METADATA.hook}' in metadata.filter_metadata ? double(metadata.filter_metadata['${METADATA.hook}'].held_ms) : 0.0)`;
const WENT_DIRECT = "has(upstream.address) && !upstream.address.startsWith('envoy:')";

/** The reason of a reply that ended early for a cause that Envoy cannot name. */
export const BROKEN_OFF = 'broken_off';
export const UNAUTHORIZED = 'unauthorized';
const NO_ROUTE = { 404: 'no_route', 405: 'method_not_allowed' };

/** A function could send the headers from which the script takes its notes, so a direct reply has none. */
const NOTED = `!(${WENT_DIRECT}) && ${WAS_HELD} ? ${NOTES}.reason : ''`;

/** Each is CEL that gives a reason, or nothing. The first reason counts. */
const REASONS = [
  `${ON_TRIGGER} ? (${REFUSING_POLICY}) : ''`,
  ENVOYS_ERROR,
  NOTED,
  `response.code_details.startsWith('upstream_reset_after_response_started') ? '${BROKEN_OFF}' : ''`,
  `response.code == 401 && !has(upstream.address) ? '${UNAUTHORIZED}' : ''`,
  ...Object.entries(NO_ROUTE).map(
    ([status, name]) =>
      `response.code == ${status} && response.code_details == 'direct_response' ? '${name}' : ''`,
  ),
];

const firstReason = REASONS.reduceRight((rest, one) => `(${one}) != '' ? (${one}) : ${rest}`, "''");

/** CEL for why a request had no whole answer from its function. A WebSocket may end in any way. */
export const REASON = withKeptDetails(
  `!has(response.code) || response.code < 200 ? '' : response.code_details == 'via_upstream' ? (response.code < 400 ? '' : ${NOTED}) : ${firstReason}`,
);

export const OUTCOME = {
  /** Empty if the client is unknown. */
  client: String.raw`%CEL(source.address.startsWith('[${UNKNOWN_CLIENT.address}]') ? '' : re.extract(source.address, r'^\[?(.*?)\]?:\d+$', r'\1'))%`,
  /** The policy that has refused the request, or the router's error. Empty if the function has answered in full. */
  reason: `%CEL(${REASON})%`,
  backend: `%CEL(${WENT_DIRECT} ? upstream.address : ${WAS_HELD} ? ${NOTES}.backend : '')%`,
  heldMs: `%TYPED_CEL((${WAS_HELD} ? ${NOTES}.held_ms : 0.0) + ${HANDSHAKE_HELD_MS})%`,
};
