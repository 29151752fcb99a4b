/** What `--help` shows first, and each command's examples. */
import type { Command, Help, Option } from 'commander';
import { packageFile } from '../lib/package-files.js';

const COMMAND_GROUPS = {
  'Work on a project, without a cluster:': ['init', 'dev', 'fire'],
  'Inspect a project or a cluster:': ['check', 'explain', 'routes', 'translate'],
  'Watch a running router:': ['status', 'tail', 'records'],
  "Replace Fission's router:": ['swap', 'post-render', 'serve', 'bootstrap'],
};
const COMMAND_ORDER = Object.values(COMMAND_GROUPS).flat();

/** These flags come first, in this order, in every command that has them. */
const MOST_USED = [
  '--env-file',
  '--inspect',
  '--timers',
  '--image',
  '--dry-run',
  '--wait',
  '--undo',
  '--env',
];
const FOR_OWN_ENVOY = /^--(no-envoy|xds-|sidecar-)/;

const EXAMPLES: Record<string, string[]> = {
  init: ['shop', 'shop --language python'],
  dev: ['', '--env-file .env --timers', '-- npm test'],
  fire: ['nightly', `orders --data '{"id":7}'`],
  check: ['--strict', '--kubeconfig ~/.kube/config'],
  explain: ['GET /hello', 'POST https://shop.example/orders --kubeconfig ~/.kube/config'],
  routes: ['', '--json --kubeconfig ~/.kube/config'],
  translate: ['> envoy.yaml'],
  status: ['', '--kubeconfig ~/.kube/config'],
  tail: ['--function cart --status 5xx'],
  records: ['list --from 15m'],
  'records list': ['--function cart --from 15m'],
  'records show': ['REQ0f8fad5b-d9cb-469f-a165-70867728950e'],
  'records replay': ['REQ0f8fad5b-d9cb-469f-a165-70867728950e --router http://127.0.0.1:8888'],
  swap: ['--image registry.example/fission-envoy:0.1.0 --wait', '--undo --wait'],
  'post-render': ['--image registry.example/fission-envoy:0.1.0 < fission.yaml > swapped.yaml'],
  serve: ['--kubeconfig ~/.kube/config --executorUrl http://127.0.0.1:8000'],
  bootstrap: ['--xds-addr 127.0.0.1:18000 --output envoy.json'],
};

/** Sorts the items that `order` names to the front, and keeps the order of the rest. */
function inOrder<Item>(items: Item[], order: string[], nameOf: (item: Item) => string | undefined): Item[] {
  const rank = (item: Item): number => order.indexOf(nameOf(item) ?? '') + 1 || order.length + 1;
  return [...items].sort((a, b) => rank(a) - rank(b));
}

function arrangeCommand(command: Command, name: string): void {
  const plain: Help = command.createHelp();
  command.configureHelp({
    visibleOptions: (shown: Command): Option[] =>
      inOrder(plain.visibleOptions(shown), MOST_USED, ({ long }) => long),
  });
  if (name === 'dev' || name === 'serve')
    for (const option of command.options)
      if (FOR_OWN_ENVOY.test(option.flags)) option.helpGroup('If you run Envoy yourself:');

  const lines = (EXAMPLES[name] ?? []).map((words) => `  fission-envoy ${name} ${words}`.trimEnd());
  if (lines.length > 0) command.addHelpText('after', ['', 'Examples:', ...lines].join('\n'));
  for (const child of command.commands) arrangeCommand(child, `${name} ${child.name()}`);
}

export function arrangeHelp(program: Command): void {
  for (const command of program.commands) {
    arrangeCommand(command, command.name());
    for (const [heading, names] of Object.entries(COMMAND_GROUPS))
      if (names.includes(command.name())) command.helpGroup(heading);
  }
  // Commander lists the groups in the order of their first commands.
  const ordered = inOrder([...program.commands], COMMAND_ORDER, (command) => command.name());
  Object.assign(program.commands, ordered);
  program
    .commandsGroup('Help:')
    .helpCommand(true)
    .configureHelp({ subcommandTerm: (command: Command): string => command.name() })
    .addHelpText(
      'after',
      `\nStart with \`fission-envoy init shop\`. The tutorial is ${packageFile('docs/tutorial.md')}`,
    );
}
