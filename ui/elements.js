/** Strings among the children become text nodes, never markup. Empty children are dropped. */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const code = (text) => el('code', {}, text);
export const note = (...children) => el('div', { className: 'note' }, children);
export const number = (value) => value.toLocaleString('en');
export const time = (iso) => el('time', { dateTime: iso, title: iso }, new Date(iso).toLocaleTimeString());
export const source = (origin) => origin && `${origin.file}:${origin.line}`;

/** `tone` is good, warn, bad or plain. */
export const badge = (tone, text) => el('span', { className: `badge ${tone}` }, text);

export const methods = (list) => (list === 'any' ? 'any' : list.join(', ') || 'none');
export const targets = (list) =>
  list.map(({ name, weight }) => (list.length > 1 ? `${name} (${weight})` : name)).join(', ');

export function card(id, title, controls, ...body) {
  return el('section', { id, className: 'card' }, el('header', {}, el('h2', {}, title), controls), body);
}

/** `columns` maps each heading to a function from an item to its cell. */
export function table(columns, items) {
  const headings = Object.keys(columns).map((heading) => el('th', { scope: 'col' }, heading));
  const row = (item) =>
    el(
      'tr',
      {},
      Object.values(columns).map((cell) => el('td', {}, cell(item))),
    );
  return el('table', {}, el('thead', {}, el('tr', {}, headings)), el('tbody', {}, items.map(row)));
}
