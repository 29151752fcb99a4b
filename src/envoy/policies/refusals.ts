/**
 * The texts of the policies' refusals, and their counters. The details of Envoy's local reply tell which policy has
 * refused.
 */
import { REFUSALS, type PolicyRefusal } from '../../contract/policies.js';
import { WEBHOOK_REFUSED } from '../../contract/processors.js';
import type { AccessLogFilter } from '../../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import { REQUEST_METHOD } from '../features/cors.js';
import type { Feature } from '../features/feature.js';
import { counterLog } from '../features/request-counters.js';
import { ANY_OTHER_REPLY } from '../features/responses.js';
import { withKeptDetails } from '../kept-details.js';
import { grpcStatusFor, plainReply } from '../local-replies.js';
import { setHeader, statusFrom, statusIs, where } from '../values.js';
import { TOO_LARGE } from './max-body.js';
import { tokenRefusals, type Refusal } from './token-refusals.js';

const details = (start: string): string => `response.code_details.startsWith('${start}')`;
const denied = (policy: PolicyRefusal): string => details(`rbac_access_denied_matched_policy[${policy}]`);

/** The condition, in CEL, under which each policy has refused a request. */
const CONDITIONS: Record<PolicyRefusal, string> = {
  invalid: `response.code == 503 && ${details('direct_response')}`,
  lookalike: `response.code == 400 && ${details('direct_response')}`,
  // A refused preflight is the only other 403 that a trigger's routes give by themselves.
  'require-tls': `response.code == 403 && ${details('direct_response')} && !('${REQUEST_METHOD}' in request.headers)`,
  'allow-from': denied('allow-from'),
  auth: `(${details('jwt_authn_access_denied')} || ${denied('auth')})`,
  'require-claims': denied('require-claims'),
  'api-keys': denied('api-keys'),
  webhook: `(${denied('webhook')} || ${details(WEBHOOK_REFUSED)})`,
  'rate-limit': details('local_rate_limited'),
  'max-body': `response.code == 413 && (${['direct_response', 'request_payload_too_large', 'body_size_limit'].map(details).join(' || ')})`,
};

/** CEL for the policy that has refused a request on a trigger's route. It is empty if none has. */
export const REFUSING_POLICY = `${REFUSALS.map((name) => `${CONDITIONS[name]} ? '${name}' : `).join('')}''`;

/** Only a trigger's routes have a slash in their name. */
export const ON_TRIGGER = "has(xds.route_name) && xds.route_name.contains('/')";
const onTrigger = (condition: string): AccessLogFilter => where(`${ON_TRIGGER} && (${condition})`);

const REPLIES: Refusal[] = [
  [CONDITIONS['allow-from'], 403, '403 Forbidden: this address may not call the trigger\n'],
  ...tokenRefusals(CONDITIONS.auth, CONDITIONS['require-claims']),
  [
    CONDITIONS['api-keys'],
    401,
    '401 Unauthorized: the trigger needs a valid key in X-Api-Key\n',
    [setHeader('www-authenticate', 'ApiKey header="X-Api-Key"')],
  ],
  [denied('webhook'), 401, '401 Unauthorized: the request is not signed\n'],
  [CONDITIONS['rate-limit'], 429, "429 Too Many Requests: the trigger's rate limit has been reached\n"],
  [CONDITIONS['max-body'], 413, TOO_LARGE, grpcStatusFor(413)],
];

export const refusals: Feature = {
  localReplies: ({ listener }) =>
    (listener === 'public' ? REPLIES : []).map(([condition, status, text, headers = []]) => ({
      ...plainReply(onTrigger(condition), status, text),
      headers_to_add: [...headers, ...(ANY_OTHER_REPLY.headers_to_add ?? [])],
    })),

  accessLogs({ listener }) {
    if (listener !== 'public') return [];
    // The redirect of `require-tls` counts too. It is the only 308 that a trigger's routes give by themselves.
    const policy = withKeptDetails(
      `response.code == 308 && ${details('direct_response')} ? 'require-tls' : ${REFUSING_POLICY}`,
    );
    const status = { or_filter: { filters: [statusFrom(400), statusIs(308)] } };
    const filter = { and_filter: { filters: [status, onTrigger(`(${policy}) != ''`)] } };
    return [counterLog('refused', { by: `%CEL(${policy})%`, trigger: '%ROUTE_NAME%' }, filter)];
  },
};
