import { badge } from './elements.js';
import { coldStarts } from './sections/cold-starts.js';
import { envoys } from './sections/envoys.js';
import { explain } from './sections/explain.js';
import { functions } from './sections/functions.js';
import { overview } from './sections/overview.js';
import { problems } from './sections/problems.js';
import { records } from './sections/records.js';
import { triggers } from './sections/triggers.js';

const REFRESH_MS = 1000;

/** Each is `{ element, refresh }`; one that shows nothing live has no `refresh`. */
const sections = [
  overview(),
  problems(),
  explain(),
  functions(),
  coldStarts(),
  records(),
  triggers(),
  envoys(),
];
const connection = document.querySelector('#connection');
document.querySelector('main').append(...sections.map(({ element }) => element));

async function refresh() {
  const results = await Promise.allSettled(sections.map((section) => section.refresh?.()));
  const isLive = results.every(({ status }) => status === 'fulfilled');
  const state = isLive ? badge('good', 'Live') : badge('bad', 'The router does not answer');
  if (connection.textContent !== state.textContent) connection.replaceChildren(state);
  document.body.classList.toggle('stale', !isLive);
  // A hidden tab gets no animation frames, and so asks for nothing.
  setTimeout(() => requestAnimationFrame(refresh), REFRESH_MS);
}

await refresh();
