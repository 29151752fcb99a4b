import { readFileSync } from 'node:fs';
import { LUA_CONTRACT } from '../contract/lua.js';
import { packageFile } from '../lib/package-files.js';

export type LuaValue = boolean | number | string | undefined | readonly LuaValue[] | LuaTable;
export interface LuaTable {
  readonly [key: string]: LuaValue;
}

/**
 * The scripts do little but call into Envoy, and there LuaJIT's interpreter is quicker than its compiler. Their memory
 * is outside the heap, where no shedding sees it, so their garbage is collected early.
 */
const PRELUDE = 'jit.off() collectgarbage("setpause", 110) collectgarbage("setstepmul", 400)\n';

/** Text is written byte by byte where it is not plain, so none of it can be read as code. */
export function luaLiteral(value: LuaValue): string {
  if (value === undefined) return 'nil';
  if (typeof value === 'string') {
    const escape = (byte: string): string => `\\${String(byte.charCodeAt(0)).padStart(3, '0')}`;
    return `"${Buffer.from(value)
      .toString('latin1')
      .replace(/[^ -~]|["\\]/g, escape)}"`;
  }
  if (typeof value !== 'object') return String(value);
  const fields = Array.isArray(value)
    ? value.map(luaLiteral)
    : Object.entries(value).map(([key, field]) => `[${luaLiteral(key)}] = ${luaLiteral(field)}`);
  return `{ ${fields.join(', ')} }`;
}

/** Writes `contract.headers.pool` for `HEADERS.pool`, after `local HEADERS = contract.headers`. */
function withoutAliases(script: string): string {
  let code = script;
  for (const [, names = '', values = ''] of script.matchAll(/\blocal ([\w, ]+) = (.*)/g)) {
    for (const [index, value] of values.split(', ').entries()) {
      const alias = names.split(', ')[index];
      if (alias && /^contract\.\w+$/.test(value))
        code = code.replace(new RegExp(`\\b${alias}(?=\\.)`, 'g'), value);
    }
  }
  return code;
}

/** Throws if a script names what the contract lacks, also through a local, or spells out what it has. The build calls this. */
export function checkAgainstContract(file: string, script: string): void {
  const code = withoutAliases(script);
  const groups: Record<string, object | undefined> = LUA_CONTRACT;
  for (const [use, group = '', name] of code.matchAll(/\bcontract\.(\w+)(?:\.(\w+))?/g)) {
    const members = groups[group];
    if (!members || (name && !(name in members))) throw new Error(`${file}: there is no ${use}`);
  }
  const spelt = /"(?:x-fission-envoy-|fission\.)[^"]*"/.exec(code);
  if (spelt) throw new Error(`${file}: take ${spelt[0]} from the contract`);
}

function source(module: string): string {
  const file = `envoy/${module.replaceAll('.', '/')}.lua`;
  const code = readFileSync(packageFile(file), 'utf8');
  checkAgainstContract(file, code);
  return code;
}

/**
 * A script from envoy/ with the modules that it requires, as one text: Envoy may run where these files are not.
 * The modules `settings` and `contract` are generated.
 */
export function luaScript(name: string, settings: LuaTable = {}): { inline_string: string } {
  const modules = new Map([
    ['settings', `return ${luaLiteral(settings)}\n`],
    ['contract', ''],
  ]);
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
  // Every shard carries admit.lua, so a script gets only the groups of the contract that it names.
  const named = Object.entries(LUA_CONTRACT).filter(([group]) =>
    unread.some((text) => text.includes(`contract.${group}`)),
  );
  modules.set('contract', `return ${luaLiteral(Object.fromEntries(named))}\n`);
  const preloads = [...modules].map(
    ([module, code]) => `package.preload["${module}"] = function()\n${code}end\n`,
  );
  return { inline_string: PRELUDE + preloads.join('') + main };
}
