/** The commands that ask running routers what is happening. */
import { Option, type Command } from 'commander';
import type { Environment } from '../settings/environment.js';
import { statusUrl } from './arguments.js';
import type { TailFlags } from './commands/tail.js';
import type { ReplicaFlags } from './replicas.js';

export function addLiveCommands(program: Command, env: Environment): void {
  const command = (name: string, description: string, json: string): Command =>
    program
      .command(name)
      .description(description)
      .addOption(
        new Option('--status-url <url>', 'ask the router with this status page, and no cluster')
          .argParser(statusUrl)
          .conflicts(['kubeconfig', 'namespace']),
      )
      .option('--kubeconfig <file>', 'the cluster whose replicas to ask (default: KUBECONFIG)')
      .option('-n, --namespace <name>', "the routers' namespace, if it cannot be found")
      .option('--json', json);

  command(
    'status',
    'say whether each replica is ready, and what is wrong; exit with 1 if anything is',
    'print JSON',
  ).action(async (flags: ReplicaFlags) => (await import('./commands/status.js')).status(flags, env));

  command('tail', 'print requests as they end', 'print a line of JSON for each')
    .option('--function <name>', 'only calls of this function, as NAME or NAMESPACE/NAME')
    .option('--trigger <name>', 'only calls through this trigger, as NAME or NAMESPACE/NAME')
    .option('--status <list>', 'only those with one of these statuses, such as 404,5xx')
    .action(async (flags: TailFlags) => (await import('./commands/tail.js')).tail(flags, env));
}
