import { badge, duration, functionLink, number, time } from '../elements.js';
import { listSection } from '../list.js';

export const COLD_STARTS = {
  Function: (start) => [
    functionLink(start.function),
    start.refused > 0 && badge('bad', `${number(start.refused)} refused: ${start.reason}`),
    start.hasFailedToLoad && badge('bad', 'its code did not load'),
  ],
  Time: ({ beganAt }) => time(beganAt),
  'First pod': ({ firstPodMs }) => (firstPodMs === undefined ? 'none' : duration(firstPodMs)),
  Callers: ({ callers }) => number(callers),
  'Longest wait': ({ longestWaitMs }) => duration(longestWaitMs),
};

export const ColdStarts = listSection({
  name: 'cold-starts',
  title: 'Cold starts',
  empty: 'No request has had to wait for a first pod.',
  key: (start) => `${start.function} ${start.beganAt}`,
  columns: COLD_STARTS,
});
