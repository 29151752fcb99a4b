/**
 * Gives the function its path, after admission. Envoy rewrites the path by itself. Only a template, an async trigger or a
 * request that has met a gate needs a script.
 */
import { FILTERS } from '../../contract/filters.js';
import { STEP_HEADERS } from '../../contract/headers.js';
import { METADATA } from '../../contract/metadata.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type { Entry, Template } from '../../routing/model.js';
import { maySpanSegments, type Part } from '../../routing/plain-template.js';
import { parameterHeader, partsOf } from '../../routing/template.js';
import { pack } from '../../xds/protobuf.js';
import { amend, type Amendment } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter, luaSettings } from '../lua-filter.js';
import { matchForm, matchFormRegex } from '../match-form.js';
import { extension, textStruct } from '../values.js';
import type { Feature, RouteContext } from './feature.js';

/**
 * The path is replaced by `/`, kept, or cut down to what follows the prefix. In that case `slash-rest` always puts a
 * slash in front, and `rest` only if there is none.
 */
type PathRule = 'root' | 'keep' | 'rest' | 'slash-rest';

/** What envoy/lib/dispatch.lua and envoy/template.lua read from the route. */
interface Rules {
  path?: Exclude<PathRule, 'root'>;
  /** A literal prefix, and the number of slashes in the part of the path that is removed. */
  prefix?: string;
  slashes?: string;
  /** For a plain template: a Lua pattern with a capture for each variable, and the headers that they go to. */
  cut?: string;
  names?: string;
}

function pathRule({ entry, trigger }: RouteContext): PathRule {
  if (trigger.isPrefix && trigger.keepPrefix) return 'keep';
  if (entry.pattern.kind === 'exact') return 'root';
  return trigger.path.endsWith('/') ? 'rest' : 'slash-rest';
}

const TO_ROOT = { prefix_rewrite: '/' };
const OWN_SCRIPTS = { template: luaSettings({}, 'template'), async: luaSettings({}, 'async') };

/** A script sees only the metadata under its filter's name. Metadata, unlike settings, does not turn the filter on. */
function withRules(rules: Rules, script?: keyof typeof OWN_SCRIPTS): Amendment {
  const fields = Object.entries(rules) as [string, string][];
  return {
    filters: script && { [FILTERS.routeScript]: OWN_SCRIPTS[script] },
    metadata:
      fields.length > 0
        ? { [script ? FILTERS.routeScript : FILTERS.dispatch]: textStruct(fields) }
        : undefined,
  };
}

const slashesIn = (parts: Part[]): string =>
  String(
    parts
      .filter((part) => typeof part === 'string')
      .join('')
      .split('/').length - 1,
  );

function literal({ entry: { pattern }, trigger }: RouteContext, path: PathRule): Amendment {
  const script = trigger.isAsync ? 'async' : undefined;
  if (path === 'keep') return withRules({ path }, script);
  const rules =
    path === 'root' ? {} : { path, prefix: matchForm(pattern.text), slashes: slashesIn([pattern.text]) };
  return { ...withRules(rules, script), action: TO_ROOT };
}

function plainTemplate({ pattern: { text, kind } }: Entry, path: PathRule): Amendment {
  const parts = partsOf(text);
  const pieces = parts.map((part) => {
    if (typeof part === 'string') return matchForm(part).replace(/[$%()*+.?[\]^-]/g, '%$&');
    return maySpanSegments(part) ? '(.*)' : '([^/]*)';
  });
  const names = parts.flatMap((part) =>
    typeof part === 'string' ? [] : parameterHeader(part.name).toLowerCase(),
  );
  const rules = {
    cut: `^${pieces.join('')}${kind === 'exact' ? '$' : ''}`,
    names: names.join(' '),
    ...(path !== 'root' && { path, slashes: slashesIn(parts) }),
  };
  return withRules(rules, 'template');
}

/** Has RE2 take out the variables, and the rest of the path. */
function anyTemplate(template: Template, path: PathRule): Amendment {
  const wanted = new Map(
    template.parameters.map(({ name, regex }) => [parameterHeader(name).toLowerCase(), regex]),
  );
  if (template.rest && path !== 'keep') wanted.set('rest', template.rest);
  const captures = pack('envoy.extensions.filters.http.header_to_metadata.v3.Config', {
    request_rules: [...wanted].map(([key, regex]) => ({
      header: STEP_HEADERS.path,
      on_header_present: {
        metadata_namespace: METADATA.template,
        key,
        regex_value_rewrite: { pattern: { regex: matchFormRegex(regex) }, substitution: '=\\1' },
      },
    })),
  });
  const { filters, metadata } = withRules(path === 'root' ? {} : { path }, 'template');
  return {
    headers: { [STEP_HEADERS.path]: '%PATH(NQ:PATH)%' },
    filters: { [FILTERS.capture]: captures, ...filters },
    metadata,
  };
}

const optional = (filter: HttpFilter): HttpFilter => ({ ...filter, disabled: true });

export const dispatch: Feature = {
  behindGates: [FILTERS.dispatch],

  filters({ listener, settings }) {
    const script = (name: string, is_routes_own = false): { inline_string: string } =>
      luaScript(name, {
        use_encoded_path: settings.useEncodedPath,
        takes_async: settings.takesAsync,
        is_routes_own,
      });
    const afterGate = optional(luaFilter(FILTERS.dispatch, { default_source_code: script('dispatch') }));
    if (listener === 'internal') return [afterGate];
    const source_codes = { template: script('template'), async: script('dispatch', true) };
    return [
      optional(extension(FILTERS.capture, 'envoy.extensions.filters.http.header_to_metadata.v3.Config', {})),
      optional(luaFilter(FILTERS.routeScript, { source_codes })),
      afterGate,
    ];
  },

  route(draft, context) {
    const [{ entry }, path] = [context, pathRule(context)];
    const { template } = entry.pattern;
    if (!template) return amend(draft, literal(context, path));
    const cutting = template.plain ? plainTemplate(entry, path) : anyTemplate(template, path);
    return amend(draft, { ...cutting, action: path === 'root' ? TO_ROOT : undefined });
  },
};
