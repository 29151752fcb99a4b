/** What `fission-envoy tail` prints. Until the reader asks for all requests, Envoy tells only of errors. */
import { useSection } from '../api.js';
import {
  badge,
  card,
  counted,
  duration,
  el,
  functionLink,
  note,
  rows,
  sentence,
  statusBadge,
  table,
  time,
} from '../elements.js';
import { read, write } from '../place.js';

const MOST_SHOWN = 50;

/** Among a function's last errors, an item with a `count` stands for requests of which Envoy has told nothing more. */
export const REQUESTS = {
  Status: ({ status, reason }) => [
    statusBadge(status),
    reason && badge(status < 400 ? 'bad' : 'plain', reason),
  ],
  Time: (request) => time(request.time),
  Trigger: ({ method, trigger, listener }) =>
    [method, trigger ?? (listener && `(${listener})`)].filter(Boolean).join(' '),
  Function: ({ function: name, version, podName, pod }) =>
    name && [functionLink(version ? `${name}:${version}` : name), note(podName ?? pod)],
  Took: ({ durationMs, heldMs, count }) =>
    count
      ? note(`${counted(count, 'call')}, not in the sample`)
      : [duration(durationMs), heldMs > 0 && note(`held ${duration(heldMs)}`)],
  Client: ({ client, count }) => client ?? (count ? '–' : 'unknown'),
};

const filterBox = (name, placeholder) =>
  el('input', {
    type: 'search',
    placeholder,
    'aria-label': `Requests by ${name}`,
    spellcheck: false,
    value: read(`requests.${name}`),
    onInput: ({ target }) => write({ [`requests.${name}`]: target.value }),
  });

export function Requests() {
  const isAll = read('requests.all') !== '';
  const live = useSection('requests', {
    function: read('requests.function').trim(),
    trigger: read('requests.trigger').trim(),
    status: read('requests.status'),
    limit: MOST_SHOWN,
    ...(isAll ? { watch: '' } : { errors: '' }),
  });
  const { trouble, items = [], isSampled, isWatching, unknown } = live.data ?? {};
  const onChange = ({ target }) => write({ 'requests.all': target.checked && 'yes' });
  const nothing = isWatching
    ? 'Watching. No such request has ended yet.'
    : 'No such request has failed or been refused.';
  return card(
    'requests',
    'Requests',
    [
      el(
        'label',
        {},
        el('input', { type: 'checkbox', checked: isAll, onChange }),
        'Watch all, not only errors',
      ),
      filterBox('function', 'Function'),
      filterBox('trigger', 'Trigger'),
      filterBox('status', '404,5xx'),
    ],
    rows(
      live,
      trouble && sentence('warn', trouble),
      isSampled && sentence('warn', 'Requests are ending too fast to list, so this is a sample.'),
      items.length > 0
        ? table(REQUESTS, items.toReversed())
        : live.data && !trouble && sentence('plain', unknown ?? nothing),
    ),
  );
}
