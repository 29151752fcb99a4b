import { readFileSync } from 'node:fs';
import { packageFile } from '../package-files.js';

type LuaSettings = Record<string, boolean | number>;

/** The scripts do little but call into Envoy, and there LuaJIT's interpreter is quicker than its compiler. */
const PRELUDE = 'jit.off()\n';

function source(module: string): string {
  return readFileSync(packageFile(`envoy/${module.replaceAll('.', '/')}.lua`), 'utf8');
}

/**
 * A script from envoy/ with the modules that it requires, as one text: Envoy may run where these files are not.
 * `settings` becomes the module of that name. It takes no text, so nothing in it can be read as code.
 */
export function luaScript(name: string, settings: LuaSettings = {}): { inline_string: string } {
  const fields = Object.entries(settings).map(([key, value]) => `${key} = ${String(value)}`);
  const modules = new Map([['settings', `return { ${fields.join(', ')} }\n`]]);
  const main = source(name);
  const unread = [main];
  for (const text of unread) {
    for (const [, module = ''] of text.matchAll(/require\("([\w.-]+)"\)/g)) {
      if (modules.has(module)) continue;
      const code = source(module);
      modules.set(module, code);
      unread.push(code);
    }
  }
  const preloads = [...modules].map(
    ([module, code]) => `package.preload["${module}"] = function()\n${code}end\n`,
  );
  return { inline_string: PRELUDE + preloads.join('') + main };
}
