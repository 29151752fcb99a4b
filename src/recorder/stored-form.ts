/** A record as the fields of a Redis hash. Later releases must go on reading this: see docs/reference/recorder.md. */
import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import { decode, encode } from '../xds/protobuf.js';
import type { RequestRecord } from './record.js';

const MESSAGE = 'fission.record.UniqueRequest';
const NOTHING = Buffer.alloc(0);

export function toHash(record: RequestRecord): Record<string, string | Buffer> {
  const { method, headers, body, backend, status, trigger } = record;
  // Fission's reader of 2018 expects UTF-8, and would take the start of a body for all of it.
  const isPayload = !record.bodyCut && isUtf8(body);
  const url = {
    Host: Buffer.from(backend),
    Path: Buffer.from(record.target),
    Payload: isPayload ? body : NOTHING,
  };
  const message = encode(MESSAGE, {
    request: { method, url, headers, host: backend },
    response: { status: `${status} ${STATUS_CODES[status] ?? ''}`.trim(), status_code: status },
    trigger,
  });
  return {
    ReqResponse: Buffer.from(message),
    Timestamp: `${record.time}000000`,
    Trigger: trigger,
    Namespace: record.namespace,
    Function: record.function,
    Recorders: record.recorders.join(','),
    Authority: record.authority,
    ...(!isPayload && { Body: body }),
    ...(record.bodyCut && { BodyCut: 'true' }),
  };
}

/** Throws if the hash is no record. Fields that Fission's recorder did not write are taken from the headers. */
export function fromHash(id: string, hash: Partial<Record<string, Buffer>>): RequestRecord {
  const text = (field: string): string | undefined => hash[field]?.toString();
  const { request, response, trigger } = decode(MESSAGE, hash.ReqResponse ?? NOTHING);
  const nanoseconds = text('Timestamp') ?? '';
  if (!request || !/^\d{1,19}$/.test(nanoseconds)) throw new Error('it lacks a request or a time');
  const { method, url, headers, host } = request;
  return {
    id,
    namespace: text('Namespace') ?? headers['X-Fission-Function-Namespace'] ?? '',
    trigger,
    function: text('Function') ?? headers['X-Fission-Function-Name'] ?? '',
    recorders: text('Recorders')?.split(',') ?? [],
    time: Number(BigInt(nanoseconds) / 1_000_000n),
    method,
    authority: text('Authority') ?? headers['X-Forwarded-Host'] ?? '',
    target: url.Path?.toString() ?? '/',
    headers,
    body: hash.Body ?? Buffer.from(url.Payload ?? NOTHING),
    bodyCut: text('BodyCut') === 'true',
    backend: host,
    status: response?.status_code ?? 0,
  };
}
