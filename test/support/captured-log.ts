import { pino } from 'pino';

/** A logger, and the records that it has been given. */
export function capturedLog() {
  const records = [];
  return { records, log: pino({ base: null }, { write: (line) => records.push(JSON.parse(line)) }) };
}
