/**
 * The texts of the policies' refusals, and their counters. The details of Envoy's local reply tell which policy has
 * refused.
 */
import { REFUSALS, type PolicyRefusal } from '../../contract/policies.js';
import { WEBHOOK_REFUSED } from '../../contract/processors.js';
import type { AccessLogFilter } from '../../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import { because, firstCase, withKeptDetails, type Case } from '../cel.js';
import { REQUEST_METHOD } from '../features/cors.js';
import type { Feature } from '../features/feature.js';
import { counterLog } from '../features/request-counters.js';
import { ANY_OTHER_REPLY } from '../features/responses.js';
import { IS_SHED_BY_ADMISSION } from '../features/shedding.js';
import { grpcStatusFor, plainReply } from '../local-replies.js';
import { allOf, setHeader, statusBelow, statusFrom, statusIs, where } from '../values.js';
import { TOO_LARGE } from './max-body.js';
import { tokenRefusals, type Refusal } from './token-refusals.js';

const denied = (policy: PolicyRefusal): string => because(`rbac_access_denied_matched_policy[${policy}]`);

/** The condition, in CEL, under which each policy has refused a request. */
const CONDITIONS: Record<PolicyRefusal, string> = {
  invalid: `response.code == 503 && ${because('direct_response')}`,
  lookalike: `response.code == 400 && ${because('direct_response')}`,
  // A refused preflight is the only other 403 that a trigger's routes give by themselves, and they give no other 308.
  'require-tls': `(response.code == 308 || response.code == 403 && !('${REQUEST_METHOD}' in request.headers)) && ${because('direct_response')}`,
  'allow-from': denied('allow-from'),
  auth: `(${because('jwt_authn_access_denied')} || ${denied('auth')})`,
  'require-claims': denied('require-claims'),
  'api-keys': denied('api-keys'),
  webhook: `(${denied('webhook')} || ${because(WEBHOOK_REFUSED)})`,
  'rate-limit': because('local_rate_limited'),
  'max-body': `response.code == 413 && ${because('direct_response', 'request_payload_too_large', 'body_size_limit')}`,
};

/** The policy that has refused a request. The cases hold only on a trigger's route. */
export const REFUSING_POLICIES = REFUSALS.map((name): Case => [CONDITIONS[name], `'${name}'`]);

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
      ...plainReply(allOf(statusBelow(500), onTrigger(condition)), status, text),
      headers_to_add: [...headers, ...(ANY_OTHER_REPLY.headers_to_add ?? [])],
    })),

  accessLogs({ listener }) {
    if (listener !== 'public') return [];
    const policy = withKeptDetails(firstCase(REFUSING_POLICIES));
    const status = { or_filter: { filters: [statusFrom(400), statusIs(308)] } };
    // In a flood most requests are shed, so those are spared the conditions of all the policies.
    const filter = allOf(status, onTrigger(`!${IS_SHED_BY_ADMISSION} && (${policy}) != ''`));
    return [counterLog('refused', { by: `%CEL(${policy})%`, trigger: '%ROUTE_NAME%' }, filter)];
  },
};
