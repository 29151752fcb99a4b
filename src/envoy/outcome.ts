/** Format strings that tell how a request has ended. The access log and the request feed share them. */
import { OVERLOAD } from '../contract/errors.js';
import { METADATA } from '../contract/metadata.js';
import { because, firstCase, withKeptDetails, type Case } from './cel.js';
import { UNKNOWN_CLIENT } from './client-address.js';
import { ENVOYS_ERRORS } from './features/errors.js';
import { IS_SHED, IS_SHED_BY_ADMISSION } from './features/shedding.js';
import { ON_TRIGGER, REFUSING_POLICIES } from './policies/refusals.js';

/** What envoy/respond.lua has noted of a request that has been in the holding listener. */
const NOTES = `metadata.filter_metadata['${METADATA.accessLog}']`;
const WAS_HELD = `'${METADATA.accessLog}' in metadata.filter_metadata`;
/** A WebSocket's handshake waits in the listener that logs it. */
const HANDSHAKE_HELD_MS = `('${METADATA.hook}' in metadata.filter_metadata ? double(metadata.filter_metadata['${METADATA.hook}'].held_ms) : 0.0)`;
const WENT_DIRECT = "has(upstream.address) && !upstream.address.startsWith('envoy:')";

/** The reason of a reply that ended early for a cause that Envoy cannot name. */
export const BROKEN_OFF = 'broken_off';

/** Envoy closes a client's connection when its listener has drained. */
const CUT_BY_ENVOY = 'downstream_local_disconnect';

/** CEL that holds for the early ends for which Envoy sets no response flag of their own. */
export const WAS_CUT_UNFLAGGED = because('max_duration_timeout', CUT_BY_ENVOY);

/** A function could send the headers from which the script takes its notes, so a direct reply has none. */
const NOTED: Case = [`!(${WENT_DIRECT}) && ${WAS_HELD} && ${NOTES}.reason != ''`, `${NOTES}.reason`];

/** CEL for a request that got no answer, or became a WebSocket. Unless Envoy has shed it, it may end in any way. */
export const WHY_UNANSWERED = firstCase([[IS_SHED, `'${OVERLOAD}'`]]);

/** CEL for the policy that has refused a request, or `unauthorized` for another of the router's guards. */
export const REFUSAL = withKeptDetails(
  firstCase([
    // No policy refuses with a status of success, so most requests end here. In a flood most are shed, and end here too.
    [`!has(response.code) || response.code < 300 || ${IS_SHED_BY_ADMISSION}`, "''"],
    ...REFUSING_POLICIES.map(([condition, name]): Case => [`${ON_TRIGGER} && ${condition}`, name]),
    ['response.code == 401 && !has(upstream.address)', "'unauthorized'"],
  ]),
);

/** CEL for any other reason why a request had no whole answer from its function. It is empty for a refusal. */
export const FAILURE = withKeptDetails(
  firstCase([
    ['!has(response.code) || response.code < 200', `(${WHY_UNANSWERED})`],
    ["response.code_details == 'via_upstream'", `(response.code < 400 ? '' : ${firstCase([NOTED])})`],
    ...ENVOYS_ERRORS,
    NOTED,
    [because('upstream_reset_after_response_started', CUT_BY_ENVOY), `'${BROKEN_OFF}'`],
    [`response.code == 404 && ${because('direct_response')}`, "'no_route'"],
    [`response.code == 405 && ${because('direct_response')}`, "'method_not_allowed'"],
  ]),
);

export const OUTCOME = {
  /** Empty if the client is unknown. */
  client: String.raw`%CEL(source.address.startsWith('[${UNKNOWN_CLIENT.address}]') ? '' : re.extract(source.address, r'^\[?(.*?)\]?:\d+$', r'\1'))%`,
  /** The policy that has refused the request, or the router's error. Empty if the function has answered in full. */
  reason: `%CEL(${REFUSAL})%%CEL(${FAILURE})%`,
  backend: `%CEL(${WENT_DIRECT} ? upstream.address : ${WAS_HELD} ? ${NOTES}.backend : '')%`,
  heldMs: `%TYPED_CEL((${WAS_HELD} ? ${NOTES}.held_ms : 0.0) + ${HANDSHAKE_HELD_MS})%`,
};
