/** How a request gets from its listener's root table into a shard. */
import { FILTERS } from '../../contract/filters.js';
import { STEP_HEADERS } from '../../contract/headers.js';
import type { Packed } from '../../xds/protobuf.js';
import { headerMutations, TURNED_ON } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import { extension, setHeader } from '../values.js';
import type { Feature } from './feature.js';

/** The filters by which a route of the directory sends a request into this shard. */
export function intoShard(name: string): Record<string, Packed> {
  return {
    [FILTERS.shard]: headerMutations([{ append: setHeader(STEP_HEADERS.scope, name) }]),
    [FILTERS.enterShard]: TURNED_ON,
  };
}

export const shardEntry: Feature = {
  earlyMutations: ({ listener }) => [{ append: setHeader(STEP_HEADERS.scope, listener) }],
  filters: () =>
    [
      extension(FILTERS.shard, 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation', {}),
      // This filter is given no state to set. It is only the cheapest one that can have the route matched again.
      extension(FILTERS.enterShard, 'envoy.extensions.filters.http.set_filter_state.v3.Config', {
        clear_route_cache: true,
      }),
    ].map((filter) => ({ ...filter, disabled: true })),
};

/** For a route on which a request waits, as while its body is read. Its shard may be replaced meanwhile. */
export const REENTRY = { [FILTERS.reenter]: TURNED_ON };

/** The internal listener needs none, since all its calls are admitted in one table that is never replaced. */
export const shardReentry: Feature = {
  behindGates: [FILTERS.reenter],
  filters({ listener, settings }) {
    const filter = luaFilter(FILTERS.reenter, {
      default_source_code: luaScript('reenter', { root: listener }),
    });
    // An operator's filter may make any request wait.
    return listener === 'public' ? [{ ...filter, disabled: settings.operatorFilters.length === 0 }] : [];
  },
};
