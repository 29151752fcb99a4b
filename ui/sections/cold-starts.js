import { badge, number, time } from '../elements.js';
import { listSection } from '../list.js';

export const coldStarts = () =>
  listSection({
    name: 'cold-starts',
    title: 'Recent cold starts',
    empty: 'No request has had to wait for a first pod.',
    columns: {
      Time: ({ endedAt }) => time(endedAt),
      Function: (start) => [
        start.function,
        start.refused > 0 && badge('bad', `${number(start.refused)} refused: ${start.reason}`),
      ],
      Callers: ({ callers }) => number(callers),
      'Longest wait': ({ longestWaitMs }) => `${number(longestWaitMs)} ms`,
    },
  });
