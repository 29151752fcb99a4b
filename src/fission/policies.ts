/** The registry of policies: what each annotation on an HTTPTrigger may say, and what it is for. */
import { itemsOf, parseCidr } from '../lib/cidr.js';
import { parseDuration } from '../lib/duration.js';
import { isHttpToken } from '../lib/header-line.js';
import { amountOf } from '../lib/quantity.js';
import type { RateLimit } from './objects.js';
import { isWebhookScheme, WEBHOOK_SCHEMES, type Webhook } from './webhook-schemes.js';

export interface Policy<Value = unknown> {
  /** A guard decides who may call, and a limit how often or with how much. An option refuses nothing. */
  role: 'guard' | 'limit' | 'option';
  /** Completes the advice "Write …". */
  form: string;
  /** Returns undefined for a text that has not that form. */
  parse(text: string): Value | undefined;
}

/** The value that turns any policy off. A cluster refuses an update that simply drops a guard's annotation. */
export const NO_POLICY = 'none';

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const MOST_CLAIMS = 32;
const MOST_RANGES = 1024;
const PRINTABLE = /^[^\p{Cc}\p{Cs}]{1,256}$/u;

function listOf<T>(items: (T | undefined)[], most: number): T[] | undefined {
  const read = items.filter((item) => item !== undefined);
  return read.length === items.length && read.length > 0 && read.length <= most ? read : undefined;
}

/** A comma within double quotes is part of a value. */
const CLAIM_ITEM = /(?:[^,\n=]+=\s*"[^"\n]*")?[^,\n]*/g;

/** Refuses what would never match as its author meant: `role!=guest`, and `scope=a b`, since a token's scopes are split. */
function parseClaim(text: string): { name: string; value?: string } | undefined {
  const [, name, quoted, plain] =
    /^([^\s=]*[^\s=!])(?:\s*=\s*(?:"([^"]+)"|([^\s="].*)))?$/.exec(text.trim()) ?? [];
  const value = quoted ?? plain;
  if (!name || (['scope', 'scp'].includes(name) && value?.includes(' '))) return undefined;
  return PRINTABLE.test(name + (value ?? '')) ? { name, value } : undefined;
}

function parseRate(text: string): RateLimit | undefined {
  const [, count, unit = ''] = /^([1-9]\d{0,8})\s*\/\s*([smhd])$/.exec(text) ?? [];
  const seconds = SECONDS[unit];
  return seconds ? { count: Number(count), seconds } : undefined;
}

function parseKey(text: string): RateLimit['by'] {
  if (text === 'client-ip' || text === 'api-key') return { source: text };
  const [, source, name = ''] = /^(header|claim)\s*:\s*(\S+)$/.exec(text) ?? [];
  if (source === 'header') return isHttpToken(name) ? { source, name: name.toLowerCase() } : undefined;
  return source === 'claim' && PRINTABLE.test(name) ? { source, name } : undefined;
}

const KEY_SET = /^\w[\w.-]{0,252}$/;

function parseWebhook(text: string): Webhook | undefined {
  const [, scheme = '', set = ''] = /^(\w+)\s*:\s*(\S+)$/.exec(text) ?? [];
  return isWebhookScheme(scheme) && KEY_SET.test(set) ? { scheme, set } : undefined;
}

function parseBytes(text: string): number | undefined {
  const bytes = /^\d+(\.\d+)?(k|[MG]|[KMG]i)?$/.test(text) ? amountOf(text) : 0;
  return bytes >= 1 && bytes <= 2 ** 40 ? Math.floor(bytes) : undefined;
}

const SWITCH = {
  form: '"true" or "false"',
  parse: (text: string) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};

/** By the annotation's name within our domain. */
export const POLICIES = {
  auth: {
    role: 'guard',
    form: 'the name of a provider',
    parse: (text) => (PRINTABLE.test(text) ? text : undefined),
  },
  'require-claims': {
    role: 'guard',
    form: `up to ${MOST_CLAIMS} of NAME=VALUE, NAME="VALUE" or NAME, with commas between, and each scope by itself`,
    parse(text) {
      const items = (text.match(CLAIM_ITEM) ?? []).filter((item) => item.trim());
      return listOf(items.map(parseClaim), MOST_CLAIMS);
    },
  },
  'require-tls': { role: 'guard', ...SWITCH },
  'allow-from': {
    role: 'guard',
    form: `up to ${MOST_RANGES} ranges such as 10.0.0.0/8, with commas between`,
    parse: (text) => listOf(itemsOf(text).map(parseCidr), MOST_RANGES),
  },
  'api-keys': {
    role: 'guard',
    form: 'the name of a key set',
    parse: (text) => (KEY_SET.test(text) ? text : undefined),
  },
  webhook: {
    role: 'guard',
    form: `SCHEME:SET, with the name of a key set after one of ${Object.keys(WEBHOOK_SCHEMES).join(', ')}`,
    parse: parseWebhook,
  },
  'rate-limit': {
    role: 'limit',
    form: 'a count for each second, minute, hour or day, such as 10/s, 600/m, 5/h or 1000/d',
    parse: parseRate,
  },
  'rate-limit-by': { role: 'limit', form: 'client-ip, api-key, header:NAME or claim:NAME', parse: parseKey },
  'max-body': { role: 'limit', form: 'a number of bytes, such as 4096, 64Ki or 1Mi', parse: parseBytes },
  compress: { role: 'option', ...SWITCH },
  preview: { role: 'option', ...SWITCH },
  'keep-result': {
    role: 'option',
    form: 'a duration from 1s to 168h, such as 10m or 1h',
    parse(text) {
      const milliseconds = parseDuration(text) ?? 0;
      return milliseconds >= 1000 && milliseconds <= 168 * 3_600_000 ? Math.round(milliseconds) : undefined;
    },
  },
} satisfies Record<string, Policy>;

export type PolicyName = keyof typeof POLICIES;
export type PolicyValue<Name extends PolicyName> = ReturnType<(typeof POLICIES)[Name]['parse']>;
