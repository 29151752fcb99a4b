/** HMAC on the internal listener. envoy/signature.lua checks most calls, and the control plane those with long bodies. */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, STEP_HEADERS } from '../../contract/headers.js';
import { LONGEST_BODY_SIGNED_IN_ENVOY } from '../../contract/limits.js';
import { VERIFIED } from '../../contract/processors.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { headroomSettings } from '../admission.js';
import { plainReply } from '../local-replies.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import type { MemoryBudget } from '../memory.js';
import { hasHeader, lengthFrom, where } from '../values.js';
import { verifyingFilters } from '../verifying.js';
import type { Feature } from './feature.js';
import { gate } from './unusual-requests.js';

/** The filters for a call that the script has left marked as refused. */
function uploadFilters(memory: MemoryBudget): HttpFilter[] {
  const shown = [':method', ':path', 'content-length', HEADERS.timestamp, HEADERS.signature];
  const terms = { namespace: VERIFIED.namespace, mostBytes: memory.signedBodyBytes };
  return verifyingFilters('signed-upload', STEP_HEADERS.refusal, shown, terms, memory);
}

export const signatures: Feature = {
  gates: ({ listener }) =>
    listener === 'internal'
      ? [
          gate('chunked body', hasHeader(STEP_HEADERS.chunked), true),
          gate('long body', lengthFrom(LONGEST_BODY_SIGNED_IN_ENVOY + 1), true),
        ]
      : [],

  filters({ listener, settings: { signatures, memory } }) {
    if (listener !== 'internal' || !signatures) return [];
    const script = luaScript('signature', { keys: signatures.derivedKeys, ...headroomSettings(memory) });
    return [luaFilter(FILTERS.signature, { default_source_code: script }), ...uploadFilters(memory)];
  },

  /** The reply for a short body that is too slow. The root table's routes time it while the script waits for it. */
  localReplies({ listener, settings }) {
    if (listener !== 'internal' || !settings.signatures) return [];
    const isTooSlow = where(
      "response.code_details == 'max_duration_timeout' && xds.virtual_host_name == 'root'",
    );
    return [plainReply(isTooSlow, 408, 'the body did not arrive within FISSION_ENVOY_UNVERIFIED_TIMEOUT\n')];
  },
};
