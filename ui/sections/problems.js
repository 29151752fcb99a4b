import { badge, code, note, source } from '../elements.js';
import { listSection } from '../list.js';

export const problems = () =>
  listSection({
    name: 'problems',
    title: 'Problems in files and objects',
    paged: true,
    columns: {
      Severity: ({ severity }) => badge(severity === 'error' ? 'bad' : 'warn', severity),
      Where: ({ origin, subject }) => [origin && code(source(origin)), note(subject)],
      Problem: ({ message, remedy }) => [message, note(remedy)],
    },
  });
