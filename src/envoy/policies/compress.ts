/** `compress`. Envoy flushes its compressor after each piece of a response, so a stream is never held back. */
import { FILTERS } from '../../contract/filters.js';
import { METADATA } from '../../contract/metadata.js';
import type { TypedExtensionConfig } from '../../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import { pack } from '../../xds/protobuf.js';
import { headroomSettings } from '../admission.js';
import { amend } from '../draft.js';
import type { Feature } from '../features/feature.js';
import { SCRIPT_COUNTERS, scriptCounterLog } from '../features/request-counters.js';
import { luaScript } from '../lua.js';
import { luaFilter, luaSettings } from '../lua-filter.js';
import { extension, hasMetadata } from '../values.js';

const TYPES = [
  { prefix: 'text/' },
  ...['json', 'xml', 'yaml'].map((suffix) => ({ suffix })),
  ...['javascript', 'wasm'].map((type) => ({ exact: `application/${type}` })),
].map((matcher) => ({ ...matcher, ignore_case: true }));

/** The compressors, by the name of their filter. Their windows are small, since each response has its own. */
const LIBRARIES: Record<string, TypedExtensionConfig> = {
  'fission.brotli': extension('brotli', 'envoy.extensions.compression.brotli.compressor.v3.Brotli', {
    window_bits: { value: 16 },
    input_block_bits: { value: 16 },
  }),
  'fission.gzip': extension('gzip', 'envoy.extensions.compression.gzip.compressor.v3.Gzip', {}),
};

const COMPRESSING = pack('envoy.extensions.filters.http.compressor.v3.CompressorPerRoute', {
  overrides: { response_direction_config: {} },
});

const COMPRESSORS = Object.entries(LIBRARIES).map(([name, compressor_library]) =>
  extension(name, 'envoy.extensions.filters.http.compressor.v3.Compressor', {
    compressor_library,
    response_direction_config: {
      common_config: {
        enabled: { default_value: { value: false }, runtime_key: name },
        content_type_matcher: TYPES,
      },
      // A range counts bytes of the uncompressed body.
      uncompressible_response_codes: [206],
      // Envoy would otherwise remove a strong ETag, and the client could never revalidate.
      weaken_etag_on_compress: true,
    },
  }),
);

const SCRIPT = 'compress';
const ROUTE_FILTERS = {
  ...Object.fromEntries(Object.keys(LIBRARIES).map((name) => [name, COMPRESSING])),
  [FILTERS.beforeCompress]: luaSettings({}, SCRIPT),
  [FILTERS.afterCompress]: luaSettings({ is_after: 'yes' }, SCRIPT),
};

/** By these counters envoy/compress.lua knows how many replies are being compressed. */
const COUNTERS = { begun: 'compressions_begun', ended: 'compressions_ended' };
const WAS_COUNTED = hasMetadata(METADATA.compressed, COUNTERS.begun);

export const compress: Feature = {
  filters({ listener, settings }) {
    if (listener !== 'public') return [];
    const source_codes = {
      [SCRIPT]: luaScript(SCRIPT, { ...headroomSettings(settings.memory), ...COUNTERS }),
    };
    const script = { source_codes, stat_prefix: SCRIPT_COUNTERS };
    // A reply passes the filters from the last to the first.
    return [
      luaFilter(FILTERS.afterCompress, script),
      ...COMPRESSORS,
      luaFilter(FILTERS.beforeCompress, script),
    ].map((filter) => ({ ...filter, disabled: true }));
  },

  accessLogs: ({ listener }) =>
    listener === 'public' ? [scriptCounterLog(listener, COUNTERS.ended, WAS_COUNTED)] : [],

  route: (draft, { trigger }) =>
    trigger.policies?.compress ? amend(draft, { filters: ROUTE_FILTERS }) : draft,
};
