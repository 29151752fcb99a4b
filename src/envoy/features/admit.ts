/** Has the route matched again, now that the request has named its pool, which runs admission. */
import { FILTERS } from '../../contract/filters.js';
import { STEP_HEADERS } from '../../contract/headers.js';
import { METADATA } from '../../contract/metadata.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import { stateFilter } from '../processors.js';
import type { Feature } from './feature.js';

/** The filter also saves the request's series, since that header is gone when the counters need it. */
function admissionFilter(): HttpFilter {
  return stateFilter(FILTERS.admit, { [METADATA.series]: `%REQ(${STEP_HEADERS.series})%` }, true);
}

export const admit: Feature = {
  filters({ listener, settings }) {
    if (listener === 'public') return [admissionFilter()];
    // An internal call has no route of its own, so a script names its pool.
    const lookUp = luaScript('function', {
      use_encoded_path: settings.useEncodedPath,
      takes_async: settings.takesAsync,
    });
    return [luaFilter(FILTERS.functionList, { default_source_code: lookUp }), admissionFilter()];
  },
};
