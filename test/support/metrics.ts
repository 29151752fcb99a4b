import { send } from './client.js';
import { until } from './until.js';

/** The samples that a router serves, as `{ name, labels, value }`. */
export async function scrape(router) {
  const { status, text } = await send(router.metricsPort, '/metrics');
  if (status !== 200) throw new Error(`the scrape gave ${status}`);
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = '', value]) => ({
    name,
    labels: Object.fromEntries(
      [...labels.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g)].map(([, key, quoted]) => [key, JSON.parse(quoted)]),
    ),
    value: Number(value),
  }));
}

export function select(samples, name, labels = {}) {
  const wanted = Object.entries(labels);
  return samples.filter(
    (sample) => sample.name === name && wanted.every(([key, value]) => sample.labels[key] === value),
  );
}

/** Undefined when there is no such series. */
export function sum(samples, name, labels = {}) {
  const found = select(samples, name, labels);
  return found.length > 0 ? found.reduce((total, { value }) => total + value, 0) : undefined;
}

/** Scrapes until the matching series add up to `expected`, and returns that scrape. */
export function scrapeUntil(router, name, labels, expected) {
  const check = async () => {
    const samples = await scrape(router);
    if (sum(samples, name, labels) === expected) return samples;
    throw new Error(`${name} is not ${expected}: ${JSON.stringify(select(samples, name))}`);
  };
  return until(check, { pauseMs: 200 });
}
