/** What the stores share about a message: its id, the receipt for a lease, and the names at the start of its body. */
import { randomUUID } from 'node:crypto';
import { parseJson } from '../envelope.js';
import type { DeadLetter } from './store.js';

/** Either router writes a message's namespace, and its function or topic, within this many bytes of the start. */
export const NAMES_BYTES = 512;

export const newNonce = (): string => randomUUID().replaceAll('-', '');

export const messageIdOf = (queue: string, nonce = newNonce()): string => `${queue}/${nonce}`;

/** A row's epoch grows with each lease. */
export const receiptOf = (id: string, epoch: number | string): string => `${id}#${epoch}`;

export function parseReceipt(receipt: string): [id: string, epoch: string] {
  const at = receipt.lastIndexOf('#');
  return [receipt.slice(0, at), receipt.slice(at + 1)];
}

/** Reads the names without parsing the rest, which may be hundreds of kilobytes. */
export function namesIn(body: Buffer): Pick<DeadLetter, 'namespace' | 'function' | 'topic'> {
  const start = body.toString('utf8', 0, NAMES_BYTES);
  const field = (name: string): string | undefined => start.split(`"${name}":"`, 2)[1]?.split('"', 1)[0];
  const [namespace, name] = [field('namespace'), field('function')];
  return name === undefined ? { namespace, topic: field('topic') } : { namespace, function: name };
}

/** As much of a call's path and query as lies within the same bytes. Only the status page uses it. */
export function targetIn(body: Buffer): string | undefined {
  const start = body.toString('utf8', 0, NAMES_BYTES);
  const field = (name: string): string | undefined => {
    const text = new RegExp(String.raw`"${name}":"((?:[^"\\]|\\u\w{4}|\\[^u])*)`).exec(start)?.[1];
    return text && (parseJson(Buffer.from(`"${text}"`)) as string | undefined);
  };
  const [path, query] = [field('path'), field('query')];
  return query ? `${path ?? '/'}?${query}` : path;
}

/** Leaves out the alias in `name:alias`. */
export function functionKeyOf(body: Buffer): string {
  const { namespace = '', function: reference = '' } = namesIn(body);
  return `${namespace}/${reference.split(':')[0]}`;
}

/** Takes from `messages`, in their order, as many as a quota allows. */
export function takeWithinQuota<Message extends { body: Buffer }>(
  messages: Iterable<Message>,
  { count, bytes }: { count: number; bytes: number },
): Message[] {
  const taken: Message[] = [];
  let size = 0;
  for (const message of messages) {
    taken.push(message);
    size += message.body.length;
    if (taken.length >= count || size >= bytes) break;
  }
  return taken;
}
