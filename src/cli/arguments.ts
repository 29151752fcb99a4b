/** Parsers for the values of flags. */
import { InvalidArgumentError, Option } from 'commander';
import { parseHostPort, type HostPort } from '../lib/host-port.js';

export const DEFAULT_PORTS = { routerPort: 8888, routerInternalPort: 8889 };

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('It must be a port from 1 to 65535.');
}

/** Fission reads 0 and below as "the default". */
export function internalPort(text: string): number {
  return /^(0|-\d+)$/.test(text) ? DEFAULT_PORTS.routerInternalPort : port(text);
}

export function hostPort(text: string): HostPort {
  const address = parseHostPort(text);
  if (address) return address;
  throw new InvalidArgumentError('It must be HOST:PORT, such as 127.0.0.1:18000.');
}

export function headerOption(): Option {
  return new Option('-H, --header <line>', 'a header as "Name: value"; may be repeated').argParser(
    (line, earlier?: string[]) => [...(earlier ?? []), line],
  );
}

export function httpUrl(text: string): URL {
  if (/^https?:\/\/[^?#]+$/.test(text) && URL.canParse(text)) return new URL(text);
  throw new InvalidArgumentError('It must be a URL such as http://executor.fission.');
}

/** People type a page's address as they would into a browser, so the scheme may be left out. */
export function statusUrl(text: string): URL {
  const url = text.includes('://') ? text : `http://${text}`;
  if (/^https?:\/\/[^?#]+$/.test(url) && URL.canParse(url)) return new URL(url);
  throw new InvalidArgumentError("It must be a status page's address, such as http://127.0.0.1:8890.");
}
