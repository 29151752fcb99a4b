import { code } from '../elements.js';
import { listSection } from '../list.js';

export const envoys = () =>
  listSection({
    name: 'envoys',
    title: 'Connected Envoys',
    empty: 'No Envoy is connected.',
    columns: {
      Node: ({ id }) => id,
      Version: ({ version }) => version,
      Address: ({ address }) => code(address),
      xDS: ({ protocol }) => (protocol === 'delta' ? 'delta' : 'state of the world'),
      Since: ({ connectedAt }) => new Date(connectedAt).toLocaleString(),
    },
  });
