import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import type { Collector, TracingSettings } from '../../envoy/tracing.js';
import { UserError } from '../../errors.js';
import { parseHostPort, type HostPort } from '../../host-port.js';
import type { Environment } from './environment.js';

const SAMPLERS = ['always_on', 'always_off', 'traceidratio'].flatMap((name) => [name, `parentbased_${name}`]);
const PROPAGATORS = ['tracecontext', 'baggage', 'b3', 'b3multi', 'jaeger', 'xray', 'ottrace', 'none'];

function parseEndpoint(text: string): { address: HostPort; scheme?: string } | undefined {
  const [, scheme, authority = ''] = /^(?:(https?):\/\/|dns:\/\/\/)?([^/@]+)\/?$/.exec(text) ?? [];
  const address = parseHostPort(authority) ?? parseHostPort(`${authority}:4317`);
  return address && { address, scheme };
}

function parseHeader(pair: string): Collector['headers'][number] | undefined {
  const [, key, encoded = ''] = /^\s*([\w.-]+)\s*=(.*)$/.exec(pair) ?? [];
  try {
    const value = decodeURIComponent(encoded).trim();
    // Envoy would take a percent sign for the start of a format, and has no escape for it here.
    return key && /^[ -$&-~]*$/.test(value) ? { key: key.toLowerCase(), value } : undefined;
  } catch {
    return undefined;
  }
}

function readHeaders(env: Environment): Collector['headers'] {
  const pairs = (env.text('OTEL_EXPORTER_OTLP_HEADERS') ?? '').split(',').filter((pair) => pair.trim());
  return pairs.map((pair, index) => {
    const header = parseHeader(pair);
    if (header) return header;
    // The text may hold a secret, so it is not quoted.
    throw new UserError(
      `Item ${index + 1} of OTEL_EXPORTER_OTLP_HEADERS must be NAME=VALUE, with a value that decodes to printable ASCII other than %.`,
    );
  });
}

function readAuthorities(env: Environment): string {
  const certificatesIn = (file: string): string | undefined => {
    try {
      const pem = readFileSync(file, 'utf8');
      new X509Certificate(pem);
      return pem;
    } catch {
      return undefined;
    }
  };
  const names = ['OTEL_EXPORTER_OTLP_CERTIFICATE', 'SSL_CERT_FILE'];
  return (
    env.read(names, 'a readable file of PEM certificates', certificatesIn) ?? rootCertificates.join('\n')
  );
}

function readCollector(env: Environment): Collector | undefined {
  const endpoint = env.read(
    'OTEL_EXPORTER_OTLP_ENDPOINT',
    'HOST:PORT, or an http or https URL',
    parseEndpoint,
  );
  if (!endpoint) return undefined;
  const isPlain = endpoint.scheme
    ? endpoint.scheme === 'http'
    : env.flag('OTEL_EXPORTER_OTLP_INSECURE', true);
  return {
    address: endpoint.address,
    trustedAuthorities: isPlain ? undefined : readAuthorities(env),
    headers: readHeaders(env),
  };
}

function readRatio(env: Environment, sampler: string): number {
  if (!sampler.endsWith('traceidratio')) return sampler.endsWith('always_on') ? 1 : 0;
  const parse = (text: string): number | undefined =>
    Number(text) >= 0 && Number(text) <= 1 ? Number(text) : undefined;
  return env.read('OTEL_TRACES_SAMPLER_ARG', 'a number from 0 to 1', parse) ?? 0.1;
}

function readTraceContext(env: Environment): boolean {
  const parse = (text: string): boolean | undefined => {
    const names = text.split(',').map((name) => name.trim());
    if (!names.every((name) => PROPAGATORS.includes(name))) return undefined;
    return names.includes('tracecontext') && !names.includes('none');
  };
  return env.read('OTEL_PROPAGATORS', `a list of ${PROPAGATORS.join(', ')}`, parse) ?? true;
}

export function readTracingSettings(env: Environment): TracingSettings {
  const sampler = env.choice('OTEL_TRACES_SAMPLER', SAMPLERS, 'parentbased_traceidratio');
  const collector = readCollector(env);
  return {
    collector,
    sampleRatio: readRatio(env, sampler),
    // With a collector, Fission lets the caller overrule `always_on` and `always_off` too.
    parentBased: collector ? sampler !== 'traceidratio' : sampler.startsWith('parentbased_'),
    traceContext: readTraceContext(env),
  };
}
