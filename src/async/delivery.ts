/** The request by which a stored call goes to an internal listener. */
import { ASYNC_HEADERS } from '../contract/async.js';
import { HEADERS } from '../contract/headers.js';
import { signedHeaders } from '../fission/signing.js';
import type { AsyncSettings } from './context.js';
import type { Job } from './job.js';
import { ordinaryHeaders, restoringHeader } from './stored-request.js';

type StoredCall = Pick<Job, 'id' | 'attempts' | 'envelope' | 'payload'>;

interface Delivery {
  method: string;
  path: string;
  body: Buffer;
  /** Names and values in turn. */
  headers: string[];
}

/** Room for what a delivery gets later: its id and signature, and the Host, Connection and Content-Length that Node adds. */
const LATER = { lines: 5, bytes: 1024 };

const percentEncoded = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '%$&');

/** Leaves out the function's own path, since `/fission-function/a` and `/b` would name function b of namespace a. */
function targetOf(
  { namespace, function: reference, query }: StoredCall['envelope'],
  version: string | undefined,
  url: URL,
): string {
  const segments = [
    ...(namespace === 'default' ? [] : [namespace]),
    version ? `${reference}:${version}` : reference,
  ];
  const path = segments.map((segment) => segment.replace(/[^\w.:-]+/g, percentEncoded)).join('/');
  const base = url.pathname.replace(/\/$/, '');
  return `${base}/fission-function/${path}${query ? `?${query.replace(/[^!"$-~]+/g, percentEncoded)}` : ''}`;
}

/** `url` is the internal listener's, and `key` the one with which its calls are signed. */
export function deliveryOf(call: StoredCall, version: string | undefined, url: URL, key?: Buffer): Delivery {
  const { envelope, payload: body } = call;
  const method = envelope.method || 'POST';
  const path = targetOf(envelope, version, url);
  const signed = key && signedHeaders(key, { method, target: path, body });
  const signing = key && { key, signature: signed?.[HEADERS.signature] ?? '' };
  const own = {
    [ASYNC_HEADERS.id]: call.id,
    [ASYNC_HEADERS.attempt]: String(call.attempts),
    [ASYNC_HEADERS.depth]: String(envelope.depth ?? 0),
    ...(envelope.request && { [ASYNC_HEADERS.request]: restoringHeader(envelope.request, signing) }),
    ...signed,
  };
  return { method, path, body, headers: [...ordinaryHeaders(envelope), ...Object.entries(own).flat()] };
}

/** A delivery has more headers than its call had, and repeats its query. So it can exceed the limits that the call met. */
export function isDeliverable(
  envelope: StoredCall['envelope'],
  { deliveryUrl, headerLimits }: AsyncSettings,
): boolean {
  const call = { id: '', attempts: 1, envelope, payload: Buffer.alloc(0) };
  const { path, headers } = deliveryOf(call, envelope.functionVersion || undefined, deliveryUrl);
  // A colon and a space follow each name, and a line end each value.
  const bytes = headers.reduce((sum, text) => sum + text.length + 2, path.length + LATER.bytes);
  return bytes <= headerLimits.kibibytes * 1024 && headers.length / 2 + LATER.lines <= headerLimits.count;
}
