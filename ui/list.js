import { follow } from './api.js';
import { card, el, number, table } from './elements.js';

/**
 * A section that shows the items of `api/NAME` as a table. With `paged`, the server searches and pages them.
 * With no `empty` text, the section is hidden while it has nothing to show, and the server reports no `trouble`.
 */
export function listSection({ name, title, columns, empty, paged = false }) {
  let page = 1;
  const turnTo = (wanted) => {
    page = wanted;
    // The next refresh shows a failure, and tries again.
    refresh().catch(() => {});
  };
  const search = el('input', {
    type: 'search',
    placeholder: 'Search',
    ariaLabel: `Search ${name}`,
    oninput: () => turnTo(1),
  });
  const previous = el('button', { onclick: () => turnTo(Math.max(1, page - 1)) }, 'Previous');
  const next = el('button', { onclick: () => turnTo(page + 1) }, 'Next');
  const position = el('span');
  const footer = el('footer', { hidden: true }, position, previous, next);
  const body = el('div', { className: 'rows' });
  const element = card(name, title, paged && search, body, footer);
  element.hidden = !empty;

  const load = follow(name, ({ items, trouble, total = items.length, page: shown = 1, pages = 1 }) => {
    page = shown;
    const nothing = el(
      'p',
      { className: 'note' },
      trouble ?? (search.value ? 'Nothing matches the search.' : empty),
    );
    body.replaceChildren(total > 0 ? table(columns, items) : nothing);
    position.textContent = `Page ${number(page)} of ${number(pages)}, ${number(total)} in all`;
    previous.disabled = page === 1;
    next.disabled = page === pages;
    footer.hidden = pages === 1;
    element.hidden = !empty && !trouble && total === 0 && !search.value;
  });
  const refresh = () => load(paged ? { q: search.value, page } : {});
  return { element, refresh };
}
