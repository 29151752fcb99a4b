/** Records as JSON, for `--json` and the status page. */
import { isUtf8 } from 'node:buffer';
import type { RequestRecord } from './record.js';

export interface RecordSummary extends Omit<RequestRecord, 'time' | 'headers' | 'body'> {
  time: string;
  bodyBytes: number;
  replayed: boolean;
}

export interface RecordView extends RecordSummary {
  headers: Record<string, string>;
  body: string;
  bodyEncoding: 'utf8' | 'base64';
}

export function summaryOf({ time, headers, body, ...facts }: RequestRecord): RecordSummary {
  const replayed = headers['X-Fission-Replayed'] === 'true';
  return { ...facts, time: new Date(time).toISOString(), bodyBytes: body.length, replayed };
}

export function viewOf(record: RequestRecord): RecordView {
  const { headers, body } = record;
  const bodyEncoding = isUtf8(body) ? 'utf8' : 'base64';
  return { ...summaryOf(record), headers, body: body.toString(bodyEncoding), bodyEncoding };
}
