/** One YAML or JSON document as plain data that remembers its lines. No message quotes a value, which may be secret. */
import * as yaml from 'yaml';
import { Unreadable } from './unreadable.js';
import { messageOf } from '../lib/errors.js';

const MAX_DEPTH = 100;
const MAX_ALIAS_GROWTH = 100;

export type Path = (string | number)[];

export interface YamlDocument {
  value: unknown;
  /** The line of the field, or of the nearest one above it that exists. */
  lineOf: (path: Path) => number;
}

interface Extent {
  size: number;
  depth: number;
}

function tooDeep(line: number): Unreadable {
  return new Unreadable(`nesting is deeper than the limit of ${MAX_DEPTH} levels`, 'Flatten it.', line);
}

/** Measures the document as it would be with its aliases written out, without writing them out. */
function checkNodes(root: unknown, length: number, lineAt: (node: unknown) => number): void {
  const anchors = new Map<string, Extent>();
  const measure = (node: unknown, level: number): Extent => {
    if (!yaml.isNode(node)) return { size: 0, depth: 0 };
    const extent = yaml.isAlias(node) ? aliased(node) : written(node, level);
    if (level + extent.depth > MAX_DEPTH) throw tooDeep(lineAt(node));
    if (extent.size > length * MAX_ALIAS_GROWTH) {
      const message = `aliases make the document more than ${MAX_ALIAS_GROWTH} times as large, which is the limit`;
      throw new Unreadable(message, 'Use fewer aliases within aliases.', lineAt(node));
    }
    return extent;
  };
  const aliased = (alias: yaml.Alias): Extent => {
    const extent = anchors.get(alias.source);
    if (extent) return extent;
    const message = 'a value that begins with * is an alias, and this one has no complete anchor before it';
    throw new Unreadable(message, 'Define the anchor first, or quote the text.', lineAt(alias));
  };
  const written = (node: yaml.Node, level: number): Extent => {
    // Bytes of another encoding were decoded to this character. In a comment they do no harm.
    if (yaml.isScalar(node) && node.source?.includes('\uFFFD'))
      throw new Unreadable('this text is not UTF-8', 'Save the file as UTF-8.', lineAt(node));
    if (node.anchor) anchors.delete(node.anchor);
    const extent = { size: 1 + (yaml.isScalar(node) ? (node.source?.length ?? 0) : 0), depth: 0 };
    for (const item of yaml.isCollection(node) ? node.items : []) {
      if (level >= MAX_DEPTH) throw tooDeep(lineAt(node));
      for (const child of yaml.isPair(item) ? [item.key, item.value] : [item]) {
        const { size, depth } = measure(child, level + 1);
        extent.size += size;
        extent.depth = Math.max(extent.depth, depth + 1);
      }
    }
    if (node.anchor) anchors.set(node.anchor, extent);
    return extent;
  };
  measure(root, 0);
}

/** The node that begins the field: for a mapping's field that is its key. */
function nodeAt(root: unknown, path: Path): unknown {
  let [found, value] = [root, root];
  for (const step of path) {
    const pairs = yaml.isMap(value) ? value.items : [];
    const pair =
      pairs.find(({ key }) => String(key) === step) ??
      pairs.find(({ key }) => String(key).toLowerCase() === String(step).toLowerCase());
    const item: unknown = yaml.isSeq(value) ? value.get(step, true) : undefined;
    if (!pair && !item) break;
    [found, value] = pair ? [pair.key, pair.value] : [item, item];
  }
  return found;
}

/** Remedies for mistakes that come with pasted text, which the parser's own messages do not explain. */
const SYNTAX_REMEDIES: [RegExp, string][] = [
  [/^```/m, 'Remove the Markdown fence (```).'],
  [/^[ \t]*\/\//m, 'Comments begin with "#", not "//".'],
  [/\u00A0/, 'Replace the non-breaking spaces (U+00A0) with plain ones.'],
];

/** The end of those of the parser's messages that repeat the document's text. */
const QUOTED_SOURCE = /(?<=\w): .*|(?<=escape sequence) .*/s;

/** YAML would read a Secret's unquoted `0123` as the number 123, which is another key. */
function keepDigitsAsWritten(document: yaml.Document): void {
  yaml.visit(document, {
    Pair(_, { key, value }) {
      if (String(key) !== 'stringData' || !yaml.isMap(value)) return;
      for (const { value: entry } of value.items)
        if (yaml.isScalar(entry) && typeof entry.value === 'number') entry.value = entry.source;
    },
  });
}

/** Throws `Unreadable`. */
export function parseYamlDocument(text: string): YamlDocument {
  const lineCounter = new yaml.LineCounter();
  const lineAt = (node: unknown): number =>
    lineCounter.linePos((yaml.isNode(node) && node.range?.[0]) || 0).line;
  const document = yaml.parseDocument(text, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(Math.min(error.pos[0], text.trimEnd().length));
    if (error.code === 'RESOURCE_EXHAUSTION') throw tooDeep(line);
    const remedy = SYNTAX_REMEDIES.find(([slip]) => slip.test(text))?.[1] ?? 'Correct the syntax.';
    throw new Unreadable(`not valid YAML or JSON: ${error.message.replace(QUOTED_SOURCE, '')}`, remedy, line);
  }
  checkNodes(document.contents, text.length, lineAt);
  if (text.includes('stringData')) keepDigitsAsWritten(document);
  try {
    const value: unknown = document.toJS({ maxAliasCount: -1 });
    return { value, lineOf: (path) => lineAt(nodeAt(document.contents, path)) };
  } catch (cause) {
    throw new Unreadable(
      `not valid YAML: ${messageOf(cause)}`,
      'Correct the syntax.',
      lineAt(document.contents),
    );
  }
}
