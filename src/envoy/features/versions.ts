/** A route to a version names it, and a route to a sticky function has a script read the request's key. */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS } from '../../contract/headers.js';
import type { Trigger } from '../../fission/objects.js';
import type { WeightedFunction } from '../../routing/model.js';
import { choiceText } from '../choice.js';
import { amend } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter, luaSettings } from '../lua-filter.js';
import { duration, headerIs, lacksHeader, verbatim } from '../values.js';
import type { Feature } from './feature.js';

/**
 * A sticky key may overrule the version of the first match. That match sets no timers, or the request would keep the
 * wrong version's.
 */
const UNTIMED = { idle_timeout: duration(0), max_stream_duration: { max_stream_duration: duration(0) } };

/** By the time that a sticky key is read, `api-keys` has put the caller's name in place of X-Api-Key. */
function behindApiKeys(backend: WeightedFunction, { policies }: Trigger): WeightedFunction {
  const { source, name } = backend.sticky ?? {};
  const isApiKey =
    policies?.apiKeys !== undefined && source === 'header' && name?.toLowerCase() === HEADERS.apiKey;
  return isApiKey ? { ...backend, sticky: { source, name: HEADERS.caller } } : backend;
}

export const versions: Feature = {
  earlyMutations: () => [{ remove: HEADERS.functionVersion }],

  filters({ listener, settings }) {
    if (listener === 'internal') return [];
    const script = luaScript('sticky', { use_encoded_path: settings.useEncodedPath });
    return [{ ...luaFilter(FILTERS.sticky, { default_source_code: script }), disabled: true }];
  },

  route(plain, { entry: { target }, trigger, fn, settings }) {
    const { version } = fn;
    const named = version
      ? amend(plain, { headers: { [HEADERS.functionVersion]: verbatim(version) } })
      : plain;
    // A key decides between a function's versions, but never between functions.
    const backends = target.kind === 'trigger' ? target.backends.filter((one) => one.fn.key === fn.key) : [];
    if (!backends[0]?.sticky) return named;
    const options = backends.map((one) => behindApiKeys(one, trigger));
    const choice = luaSettings({ choice: choiceText(options, settings) });
    const draft = amend(named, {
      filters: { [FILTERS.sticky]: choice },
      action: backends.length > 1 ? UNTIMED : undefined,
    });
    if (!version || !draft.match.runtime_fraction) return draft;
    // When the route is matched again, the version that the request has named counts, and no weight is drawn again.
    return [
      amend(draft, { when: [lacksHeader(HEADERS.functionVersion)] }),
      amend(draft, {
        match: { runtime_fraction: undefined },
        when: [headerIs(HEADERS.functionVersion, version)],
      }),
    ];
  },

  listing: ({ backends }, settings) =>
    backends.some(({ sticky, fn }) => sticky ?? fn.version) ? { choice: choiceText(backends, settings) } : {},
};
