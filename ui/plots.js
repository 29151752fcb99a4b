/** Small plots of the last quarter of an hour, each beside its figure. */
import { badge, duration, el, number, time } from './elements.js';

const HEIGHT = 100;
/** A value above zero must be seen, however large the others are. */
const LEAST_HEIGHT = 8;

/** `bar` gives a step's height from 0 to 1, and `say` its tooltip. */
function plot({ steps, from, stepMs }, { tone, label, bar, say }, ...figure) {
  const column = (step, x) => {
    const height = bar(step) > 0 ? Math.max(bar(step) * HEIGHT, LEAST_HEIGHT) : 0;
    const clock = new Date(Date.parse(from) + x * stepMs).toLocaleTimeString();
    return (
      step.calls > 0 && [
        height > 0 && el('rect', { x: x + 0.1, width: 0.8, y: HEIGHT - height, height }),
        el('rect', { class: 'step', x, width: 1, height: HEIGHT }, el('title', {}, `${clock}: ${say(step)}`)),
      ]
    );
  };
  const frame = { viewBox: `0 0 ${steps.length} ${HEIGHT}`, preserveAspectRatio: 'none' };
  const picture = el('svg', { ...frame, class: tone, role: 'img', 'aria-label': label }, steps.map(column));
  return el('div', { class: 'plot' }, picture, el('span', {}, figure));
}

function calls(traffic) {
  const most = Math.max(...traffic.steps.map((step) => step.calls));
  const bar = (step) => step.calls / most;
  const say = (step) => `${number(step.calls)} calls`;
  return plot(traffic, { tone: 'usual', label: 'Calls over time', bar, say }, number(traffic.calls));
}

function errors(traffic) {
  const bar = (step) => Math.min((step.failed + step.unanswered) / step.calls, 1);
  const say = (step) =>
    `Failed: ${number(step.failed)}, unanswered: ${number(step.unanswered)}, 4xx: ${number(step.clientErrors)}, of ${number(step.calls)}`;
  return plot(
    traffic,
    { tone: 'bad', label: 'The share of failed and unanswered calls over time', bar, say },
    el('span', { class: traffic.failed > 0 ? 'bad' : 'plain' }, `${number(traffic.failed)} failed`),
    traffic.unanswered > 0 && el('span', { class: 'bad' }, `, ${number(traffic.unanswered)} unanswered`),
    traffic.clientErrors > 0 && el('span', { class: 'warn' }, `, 4xx: ${number(traffic.clientErrors)}`),
  );
}

function latency(traffic) {
  const slowest = Math.max(...traffic.steps.map(({ p95Ms = 0 }) => p95Ms));
  // The buckets grow by factors, and so does the scale.
  const bar = ({ p95Ms = 1 }) => Math.log(p95Ms) / Math.log(Math.max(slowest, 1000));
  const say = ({ p95Ms, isSlower }) => `${isSlower ? '>' : '≤'}\u00a0${duration(p95Ms)}`;
  const latest = traffic.steps.findLast((step) => step.calls > 0);
  return plot(traffic, { tone: 'usual', label: 'Latency over time', bar, say }, say(latest));
}

const ifCalled = (draw) => (traffic) => (traffic.calls > 0 ? draw(traffic) : '–');

/** Columns for a `table` of things that have traffic. */
export const TRAFFIC = {
  Calls: ifCalled(calls),
  Errors: ifCalled(errors),
  'Latency, p95': ifCalled(latency),
};

export const failingBadge = ({ failingSince }) =>
  failingSince && badge('bad', ['failing since ', time(failingSince)]);
