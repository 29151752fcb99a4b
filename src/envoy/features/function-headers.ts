/**
 * The route names its function, and the function's pool. A filter sets these headers, not the route itself: admission
 * reads them, and a request then keeps the function whose policies it has met, though its trigger is edited meanwhile.
 */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, PRIVATE_PREFIX, STEP_HEADERS } from '../../contract/headers.js';
import { poolHeader } from '../admission.js';
import { amend } from '../draft.js';
import { extension, verbatim } from '../values.js';
import type { Feature } from './feature.js';

/**
 * A function could take a request's trailer for a header that the router has set. Trailers may also come long after a call
 * has been admitted, and Envoy would keep them until the call ends.
 */
const ANY_NAME = { key_matcher: { safe_regex: { regex: '.*' } } };

export const functionHeaders: Feature = {
  filters({ listener }) {
    // The internal listener also removes a function's CORS headers, since no page may call it.
    const unwanted = listener === 'internal' ? [PRIVATE_PREFIX, 'access-control-'] : [PRIVATE_PREFIX];
    const response_mutations = unwanted.map((prefix) => ({ remove_on_match: { key_matcher: { prefix } } }));
    return [
      extension(FILTERS.headers, 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation', {
        mutations: {
          request_mutations: [{ remove: STEP_HEADERS.summary }],
          response_mutations,
          request_trailers_mutations: [{ remove_on_match: ANY_NAME }],
          response_trailers_mutations: response_mutations,
        },
      }),
    ];
  },

  route: (draft, { fn, settings }) =>
    amend(draft, {
      headers: {
        [HEADERS.functionName]: verbatim(fn.name),
        [HEADERS.functionNamespace]: verbatim(fn.namespace),
        [HEADERS.functionUid]: verbatim(fn.uid),
        [HEADERS.functionResourceVersion]: verbatim(fn.resourceVersion),
        [STEP_HEADERS.pool]: verbatim(poolHeader(fn, settings)),
      },
    }),

  listing: ({ fn }, settings) => ({
    namespace: fn.namespace,
    name: fn.name,
    uid: fn.uid,
    resourceVersion: fn.resourceVersion,
    pool: poolHeader(fn, settings),
  }),
};
