#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import { UserError } from '../lib/errors.js';
import { packageFile } from '../lib/package-files.js';
import { Environment } from '../settings/environment.js';
import { DEFAULT_PORTS, hostPort, httpUrl, internalPort, port } from './arguments.js';
import { fromBundleArguments } from './bundle-arguments.js';
import type { BootstrapFlags } from './commands/bootstrap.js';
import type { ServeFlags } from './commands/serve.js';
import { addDevCommands } from './dev-commands.js';
import { arrangeHelp } from './help.js';
import { addInspectionCommands } from './inspection-commands.js';
import { addLiveCommands } from './live-commands.js';
import { folderOrCluster, withSpecFolder } from './spec-folder.js';
import { addSwapCommands } from './swap-commands.js';
import { withTlsFlags } from './xds-flags.js';

const { version, description } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as {
  version: string;
  description: string;
};
const env = new Environment(process.env);
// Each command loads its own modules, which keeps the quick ones quick.
const program = new Command('fission-envoy').description(description).version(version);

function routerCommand(name: string): Command {
  const command = program
    .command(name)
    .option('--routerPort <port>', 'the port for triggers', port, DEFAULT_PORTS.routerPort)
    .option(
      '--routerInternalPort <port>',
      'the port for /fission-function/',
      internalPort,
      DEFAULT_PORTS.routerInternalPort,
    )
    .option('--no-envoy', 'leave Envoy for someone else to run; see `bootstrap`')
    .option(
      '--xds-addr <host:port>',
      'where Envoy reaches the control plane (default: a free loopback port)',
      hostPort,
    )
    .option('--xds-insecure', 'allow --xds-addr beyond loopback without TLS')
    .option(
      '--sidecar-admin-addr <host:port>',
      'with --no-envoy: the admin port of an Envoy to drain and stop on exit',
      hostPort,
    );
  return withTlsFlags(command, "the control plane's", "Envoys'");
}

function readinessOption(): Option {
  return new Option('--readiness-port <port>', 'a port for /readyz alone (default: none)').argParser(port);
}

withSpecFolder(routerCommand('serve'))
  .description("route requests to Fission's functions")
  .option('--kubeconfig <file>', "the cluster to read (default: KUBECONFIG, or the pod's own account)")
  .option('--heap-mib <size>', "Envoy's heap, in place of FISSION_ENVOY_HEAP_MIB")
  .addOption(readinessOption())
  .addOption(
    new Option('--executorUrl <url>', "Fission's executor")
      .argParser(httpUrl)
      .default(new URL('http://executor.fission'), 'http://executor.fission'),
  )
  .action(async (dir: string | undefined, flags: ServeFlags) =>
    (await import('./commands/serve.js')).serve(folderOrCluster(dir, flags, env), env),
  );

addDevCommands(program, routerCommand('dev'), env);

withTlsFlags(program.command('bootstrap'), "Envoy's", "the control plane's")
  .description('print the configuration file for an Envoy that someone else runs')
  .requiredOption('--xds-addr <host:port>', 'where Envoy reaches the control plane', hostPort)
  .option('--envoy-admin-addr <host:port>', "Envoy's admin port (default: none)", hostPort)
  .addOption(readinessOption())
  .option('--xds-replicated', '--xds-addr leads to any one of several control planes')
  .addOption(
    new Option('--xds-protocol <name>', 'the kind of ADS').choices(['delta', 'sotw']).default('delta'),
  )
  .option('--output <file>', 'write it to this file instead')
  .action(async (flags: BootstrapFlags) =>
    (await import('./commands/bootstrap.js')).printBootstrap(flags, env),
  );

addInspectionCommands(program, env);
addLiveCommands(program, env);
addSwapCommands(program, env);
arrangeHelp(program);

try {
  const args = process.argv.slice(2);
  await program.parseAsync(args[0] === 'serve' ? fromBundleArguments(args, env.warnings) : args, {
    from: 'user',
  });
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  process.stderr.write(`fission-envoy: ${error.message}\n`);
  process.exitCode = 1;
}
// Once the output is flushed, nothing that a failed start left open may keep the process alive.
process.stdout.write('', () => process.exit());
