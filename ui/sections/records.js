import { badge, code, note, time } from '../elements.js';
import { listSection } from '../list.js';

const tone = (status) => (status >= 500 ? 'bad' : status >= 400 ? 'warn' : 'good');

export const records = () =>
  listSection({
    name: 'records',
    title: 'Recent records',
    columns: {
      Time: (record) => time(record.time),
      Request: ({ method, target, id }) => [code(`${method} ${target}`), note(id)],
      Trigger: (record) => [`${record.namespace}/${record.trigger}`, note(`to ${record.function}`)],
      Status: ({ status, replayed, bodyCut }) => [
        badge(tone(status), String(status)),
        replayed && badge('plain', 'replay'),
        bodyCut && badge('warn', 'body cut'),
      ],
    },
  });
