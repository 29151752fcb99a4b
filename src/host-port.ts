import { isIPv6 } from 'node:net';

export interface HostPort {
  /** A name or an IP address; IPv6 has no brackets. */
  host: string;
  port: number;
}

export function formatHostPort({ host, port }: HostPort): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Reads `HOST:PORT` or `[IPV6]:PORT`. */
export function parseHostPort(text: string): HostPort | undefined {
  const [, ipv6, name, port] = /^(?:\[([^\]]+)\]|([\w.-]+)):(\d{1,5})$/.exec(text) ?? [];
  const host = ipv6 !== undefined && isIPv6(ipv6) ? ipv6 : name;
  return host !== undefined && Number(port) <= 65535 ? { host, port: Number(port) } : undefined;
}
