/** Search and paging, so that a reply stays small however large the table is. */
import { UserError } from '../lib/errors.js';
import { filterInSlices, forEachInSlices } from '../lib/time-slices.js';

const PAGE_SIZE = 25;

type Words = (string | false | undefined)[];

export interface Listing<Item, View> {
  items: readonly Item[];
  /** What a search looks through: all the text of the item's row, as the page spells it. */
  words(item: Item): Words;
  /** Whether that text contains a word of the search, if it takes more than to occur in it. */
  has?: (text: string, term: string) => boolean;
  compare: (a: Item, b: Item) => number;
  view(item: Item): View;
}

export interface Page<View> {
  /** How many items the search found. */
  total: number;
  /** From 1. A page past the end gives the last one. */
  page: number;
  pages: number;
  items: View[];
}

/** Keeps the first `most` items in order. Sorting them all at once would hold up the event loop. */
function rank<Item>(first: Item[], item: Item, most: number, compare: (a: Item, b: Item) => number): void {
  let [low, high] = [0, first.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(item, first[middle] as Item) < 0) high = middle;
    else low = middle + 1;
  }
  if (low < most) first.splice(low, 0, item);
  if (first.length > most) first.pop();
}

export async function firstOf<Item>(
  items: Item[],
  most: number,
  compare: (a: Item, b: Item) => number,
): Promise<Item[]> {
  const first: Item[] = [];
  await forEachInSlices(items, (item) => rank(first, item, most, compare));
  return first;
}

/**
 * Reads `q`, and returns a test of whether an item contains every word of it. Undefined if it has none.
 * `has` says whether a text contains a word.
 */
export function searchOf(
  query: URLSearchParams,
  has = (text: string, term: string): boolean => text.includes(term),
): ((words: Words) => boolean) | undefined {
  const terms = query.get('q')?.toLowerCase().match(/\S+/g);
  if (!terms) return undefined;
  return (words) => {
    const text = words.filter(Boolean).join(' ').toLowerCase();
    return terms.every((term) => has(text, term));
  };
}

export const isStatus = (term: string): boolean => /^[1-5]\d\d$/.test(term);

/** For rows with a status. A status must stand alone, since three digits also turn up within ids and ports. */
export function hasTermOrStatus(text: string, term: string): boolean {
  return isStatus(term) ? new RegExp(`(?<![a-z\\d])${term}(?![a-z\\d])`).test(text) : text.includes(term);
}

/** Reads `q` and `page`. */
export async function pageOf<Item, View>(
  query: URLSearchParams,
  listing: Listing<Item, View>,
): Promise<Page<View>> {
  const asked = query.get('page') ?? '1';
  if (!/^[1-9]\d*$/.test(asked)) throw new UserError('page must be a whole number from 1.');
  const search = searchOf(query, listing.has);
  const first: Item[] = [];
  const found = await filterInSlices(listing.items, (item) => {
    if (search && !search(listing.words(item))) return false;
    rank(first, item, Number(asked) * PAGE_SIZE, listing.compare);
    return true;
  });
  const pages = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const page = Math.min(Number(asked), pages);
  const items = first.slice((page - 1) * PAGE_SIZE).map((item) => listing.view(item));
  return { total: found.length, page, pages, items };
}
