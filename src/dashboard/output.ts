/** What functions have lately written, which only `dev` knows. */
import { stripVTControlCharacters } from 'node:util';
import type { Key } from '../fission/objects.js';
import { compareText } from '../routing/precedence.js';
import { searchOf } from './listing.js';
import type { RouterState } from './router-state.js';
import type { Section } from './server.js';

export interface OutputLine {
  /** RFC 3339. */
  time: string;
  stream: 'stdout' | 'stderr';
  text: string;
}

/** What only `dev` can tell of a function. */
export interface FunctionOutput {
  /** What it has lately printed, oldest first and bounded in bytes. */
  of(functionKey: Key): OutputLine[];
  /** When its code last failed to load, in Unix milliseconds. */
  failedToLoadAt(functionKey: Key): number | undefined;
}

const MOST_LINES = 200;

/** Oldest first. Reads `function`, without which all functions' lines come together, and `q`. */
export function output(printed: FunctionOutput | undefined, state: RouterState): Section {
  return (query) => {
    if (!printed) return { functions: [], items: [] };
    const functions = [...state.functions.keys()].sort();
    const wanted = query.get('function');
    const search = searchOf(query);
    const items = functions
      .filter((key) => !wanted || key === wanted)
      .flatMap((key) =>
        printed
          .of(key)
          .map((line) => ({ function: key, ...line, text: stripVTControlCharacters(line.text) })),
      )
      .filter((line) => search?.([line.function, line.stream, line.text]) ?? true)
      .sort((a, b) => compareText(a.time, b.time));
    return { functions, items: items.slice(-MOST_LINES) };
  };
}
