import { get } from '../api.js';
import { card, code, el, methods, note, number, source, table, targets } from '../elements.js';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'CONNECT', 'OPTIONS', 'TRACE'];

const pattern = ({ host, path, match }) => code(`${host}${path}${match === 'subtree' ? '*' : ''}`);
const summary = (tone, text) => el('p', { className: `summary ${tone}` }, text);

const NEAR_MISSES = {
  'Near miss': ({ route }) => (route.kind === 'router' ? `(router: ${route.name})` : route.name),
  Route: ({ route }) => pattern(route),
  'Why it lost': ({ message }) => message,
};

const UNSERVED = {
  'Would match, but not served': ({ name, origin }) => [name, note(source(origin))],
  Why: ({ reason, message, remedy }) => [`${reason}: ${message}`, note(remedy)],
};

function facts({ route, upstreamPath, parameters = {} }) {
  const rows = [
    ['Route', [`${methods(route.methods)} `, pattern(route)]],
    ['Source', source(route.origin)],
    ['Function', upstreamPath && targets(route.functions)],
    ['Path sent', upstreamPath && code(upstreamPath)],
    ...Object.entries(parameters).map(([name, value]) => ['Parameter', code(`${name}: ${value}`)]),
  ];
  const fact = ([term, value]) => value && el('div', {}, el('dt', {}, term), el('dd', {}, value));
  return el('dl', {}, rows.map(fact));
}

function answer(view) {
  return [
    summary(view.outcome === 'refused' ? 'bad' : 'good', view.summary),
    view.route && facts(view),
    view.unserved.length > 0 && table(UNSERVED, view.unserved),
    view.nearMisses.length > 0 && table(NEAR_MISSES, view.nearMisses),
    view.omitted > 0 && el('p', { className: 'note' }, `and ${number(view.omitted)} more`),
  ];
}

export function explain() {
  const method = el(
    'select',
    { ariaLabel: 'Method' },
    METHODS.map((name) => el('option', {}, name)),
  );
  const url = el('input', {
    ariaLabel: 'URL or path',
    placeholder: '/path or http://host/path',
    required: true,
    spellcheck: false,
  });
  const headers = el('textarea', {
    ariaLabel: 'Headers',
    placeholder: 'Headers, one a line',
    rows: 1,
    spellcheck: false,
  });
  const internal = el('input', { type: 'checkbox' });
  const result = el('div', { className: 'rows', ariaLive: 'polite' });
  let latest = 0;

  async function onsubmit(event) {
    event.preventDefault();
    const turn = ++latest;
    const query = new URLSearchParams({ method: method.value, url: url.value.trim() });
    for (const line of headers.value.split('\n')) if (line.trim()) query.append('header', line.trim());
    if (internal.checked) query.set('internal', '');
    const content = await get('explain', query).then(answer, (error) => summary('bad', error.message));
    if (turn === latest) result.replaceChildren(el('div', {}, content));
  }

  const controls = [
    method,
    url,
    headers,
    el('label', {}, internal, 'Internal listener'),
    el('button', {}, 'Explain'),
  ];
  return {
    element: card(
      'explain',
      'Explain a request',
      note('Nothing is sent'),
      el('form', { onsubmit }, controls),
      result,
    ),
  };
}
