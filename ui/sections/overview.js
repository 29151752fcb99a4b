import { follow } from '../api.js';
import { el, note, number } from '../elements.js';

const tile = (label, value, tone) =>
  el('div', { className: 'card' }, note(label), el('strong', { className: tone || '' }, number(value)));

export function overview() {
  const element = el('section', { id: 'overview' });
  const refresh = follow('overview', ({ served, unserved, pods, waiting, envoys }) =>
    element.replaceChildren(
      tile('Triggers served', served),
      tile('Not served', unserved, unserved > 0 && 'bad'),
      tile('Pods serving', pods),
      tile('Requests waiting', waiting, waiting > 0 && 'warn'),
      tile('Envoys', envoys, envoys === 0 && 'bad'),
    ),
  );
  return { element, refresh };
}
