/** Route tables of any size: a function for each trigger, and thirds of literal, prefix and template paths. */
import { times } from '../test/support/client.js';
import { fn, ROOMY, trigger, type Manifest, type Route } from './objects.js';

const SAMPLED_ROUTES = 40;
const LONG_PREFIX = '/api/v1/organisations/example/projects/storefront/services';

export interface Table {
  /** What every path begins with. */
  root: string;
  objects: Manifest[];
  routes: Route[];
  /** Spread evenly over the table. When these answer, it counts as fully served. */
  sample: Route[];
  /** By kind, the routes that precedence puts last. They lead to the function `last`. */
  worst: Record<string, Route>;
}

function numbered(root: string, index: number) {
  const name = `fn-${index}`;
  const [match, path] = (
    [
      [{ relativeurl: `${root}/lit/${index}` }, `${root}/lit/${index}`],
      [{ prefix: `${root}/pre/${index}` }, `${root}/pre/${index}/x`],
      [{ relativeurl: `${root}/tpl/${index}/{id}` }, `${root}/tpl/${index}/7`],
    ] as const
  )[index % 3];
  return { objects: [fn(name), trigger(name, name, match)], route: { path, fn: name } };
}

/** With `crowded`, nearly all paths share one long prefix, and there are catch-all templates. */
export function makeTable(count: number, crowded = false): Table {
  const root = crowded ? LONG_PREFIX : '';
  // The newest template loses every tie, and the shortest prefix comes after all others.
  const last = [
    { kind: 'template', match: { relativeurl: `${root}/tpl/z/{id}` }, path: `${root}/tpl/z/7` },
    { kind: 'prefix', match: { prefix: `${root}/z` }, path: `${root}/z/x` },
  ];
  if (crowded) {
    last.push(
      { kind: 'open template', match: { relativeurl: '/{tenant}/{id}' }, path: '/a/7' },
      {
        kind: 'catch-all',
        match: { relativeurl: `${root}/{a}/{b}/{c}/{rest:.*}` },
        path: `${root}/tpl/2/x/y`,
      },
    );
  }
  const bulk = times(count - last.length, (index) => numbered(root, index));
  const routes = bulk.map(({ route }) => route);
  const step = Math.ceil(routes.length / SAMPLED_ROUTES);
  const worst = Object.fromEntries(last.map(({ kind, path }) => [kind, { path, fn: 'last' }]));
  return {
    root,
    objects: [
      ...bulk.flatMap(({ objects }) => objects),
      fn('last', ROOMY),
      ...last.map(({ match }, index) => trigger(`last-${index}`, 'last', match)),
    ],
    routes,
    sample: [...routes.filter((_, index) => index % step === 0), ...Object.values(worst)],
    worst,
  };
}
