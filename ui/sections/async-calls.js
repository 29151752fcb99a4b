import { useSection } from '../api.js';
import {
  badge,
  card,
  code,
  facts,
  functionLink,
  link,
  note,
  number,
  rows,
  searchBox,
  sentence,
  statusBadge,
  table,
  time,
} from '../elements.js';
import { pageQuery, pagerOf } from '../list.js';

const NAME = 'async-calls';

const DEAD_LETTERS = {
  'Dead letter': ({ id, target }) => [link({ 'dead-letter': id }, '', code(id)), note(target)],
  Function: ({ namespace, function: name }) => name && functionLink(`${namespace}/${name}`),
  Reason: ({ reason }) => badge('bad', reason),
  Attempts: ({ attempts }) => number(attempts),
  'Last answer': ({ lastStatus }) => (lastStatus ? statusBadge(lastStatus) : '–'),
  Died: ({ diedAt }) => time(diedAt),
};

function queue({
  visible,
  delayed,
  leased,
  dead,
  oldestVisibleMs,
  items,
  isReading,
  unlisted,
  searchedByStatus,
}) {
  return [
    facts([
      ['Due', number(visible)],
      ['Oldest', visible > 0 && `${number(Math.round(oldestVisibleMs / 1000))}\u00a0s`],
      ['Waiting for a retry', delayed !== undefined && number(delayed)],
      // A router takes calls in batches, so some of these wait for their turn.
      ['Taken for delivery', number(leased)],
      ['Dead letters', number(dead)],
    ]),
    unlisted > 0 &&
      sentence('warn', `There are too many to list. ${number(unlisted)} of any age are left out.`),
    searchedByStatus &&
      sentence('warn', `Only the newest ${number(searchedByStatus)} are searched by status.`),
    items.length > 0 && table(DEAD_LETTERS, items, ({ id }) => id),
    dead > 0 &&
      items.length === 0 &&
      sentence('plain', isReading ? 'Reading the dead letters…' : 'No dead letter matches.'),
  ];
}

export function AsyncCalls() {
  const live = useSection(NAME, pageQuery(NAME), { isDue: (view) => !view?.isOff });
  const view = live.data;
  if (!view || view.isOff) return null;
  const body = view.trouble ? sentence('warn', view.trouble) : queue(view);
  return card(
    NAME,
    'Async calls',
    searchBox(NAME, 'Id, path, function or status'),
    rows(live, body),
    pagerOf(NAME, view),
  );
}
