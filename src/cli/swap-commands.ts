/** The commands that put this router in the place of Fission's, and keep it running there. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseDuration } from '../lib/duration.js';
import type { Environment } from '../settings/environment.js';
import type { PatchFlags, SwapFlags } from './commands/swap.js';

const ENVOY_IMAGE = 'envoyproxy/envoy:v1.40.0';

/** The API server takes any text for an image, and leaves the kubelet to fail on it. */
function imageName(text: string): string {
  if (/^[a-z\d][\w./:@-]*(?<![./:@])$/i.test(text)) return text;
  throw new InvalidArgumentError('It must be an image, such as registry.example/fission-envoy:0.1.0.');
}

type Variables = Record<string, string | undefined>;

function variable(text: string, others: Variables = {}): Variables {
  const [, name, value] = /^([A-Za-z_]\w*)(?:=(.*)|-)$/s.exec(text) ?? [];
  if (name) return { ...others, [name]: value };
  throw new InvalidArgumentError('It must be NAME=VALUE, or NAME- to take back an earlier one.');
}

function objectName(text: string): string {
  if (/^([a-z\d]([a-z\d.-]{0,251}[a-z\d])?)?$/.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of an object, or empty for none.');
}

function namespaceName(text: string): string {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of a namespace.');
}

function duration(text: string): number {
  const milliseconds = parseDuration(text) ?? 0;
  if (milliseconds > 0) return milliseconds;
  throw new InvalidArgumentError('It must be a duration, such as 90s or 5m.');
}

function withPatchFlags(command: Command, isImageRequired: boolean): Command {
  return command
    .addOption(
      new Option('--image <image>', "the control plane's image")
        .argParser(imageName)
        .makeOptionMandatory(isImageRequired),
    )
    .option('--envoy-image <image>', "Envoy's image", imageName, ENVOY_IMAGE)
    .option(
      '--env <NAME=VALUE>',
      'a setting of the router, or NAME- to take one back; may be repeated',
      variable,
    )
    .option(
      '--tls-secret <name>',
      'a Secret with a certificate for the TLS port; may be repeated',
      (name, others: string[] | undefined) => [...(others ?? []), objectName(name)],
    )
    .addOption(
      new Option('--tls-service-type <type>', 'of the Service router-tls (default: ClusterIP)').choices([
        'ClusterIP',
        'NodePort',
        'LoadBalancer',
      ]),
    )
    .option(
      '--key-secret <name>',
      'a Secret to serve as the key set of that name; may be repeated',
      (name, others: string[] | undefined) => [...(others ?? []), objectName(name)],
    )
    .option('--files-config-map <name>', 'a ConfigMap to mount at /etc/fission-envoy/files', objectName)
    .option('--no-admission-policy', 'go on without the policies that keep the swap and the guards in place');
}

export function addSwapCommands(program: Command, env: Environment): void {
  withPatchFlags(program.command('swap'), false)
    .description("replace Fission's router in a running cluster, or upgrade the replacement")
    .option('-n, --namespace <name>', "the namespace of Fission's release", namespaceName, 'fission')
    .option('--kubeconfig <file>', 'the cluster to change (default: KUBECONFIG)')
    .option('--dry-run', 'have the API server check the change, and print the result without storing it')
    .addOption(
      new Option('--wait', 'follow the rollout, and undo one that is not ready in time').conflicts('dryRun'),
    )
    .addOption(
      new Option('--timeout <duration>', 'how long --wait waits').argParser(duration).default(300_000, '5m'),
    )
    .addOption(
      new Option('--undo', "bring back Fission's router").conflicts([
        'image',
        'envoyImage',
        'env',
        'tlsSecret',
        'tlsServiceType',
        'keySecret',
        'filesConfigMap',
        'admissionPolicy',
        'ignoreBrokenTriggers',
      ]),
    )
    .option('--ignore-broken-triggers', 'go on though some triggers would no longer be served')
    .option(
      '--drop-policies',
      "with --undo: go on though triggers have guards, which Fission's router ignores",
    )
    .action(async (flags: SwapFlags) => (await import('./commands/swap.js')).swapLive(flags, env));

  withPatchFlags(program.command('post-render'), true)
    .description("make the same swap in Helm's manifests, from standard input to standard output")
    .option(
      '-n, --namespace <name>',
      "the namespace of Fission's release (default: as the manifests show)",
      namespaceName,
    )
    .action(async (flags: PatchFlags) => (await import('./commands/swap.js')).postRender(flags));

  program
    .command('supervise', { hidden: true })
    .description('run a command, given after --, and restart it if it crashes')
    .argument('<command...>')
    .action(async (args: string[]) => (await import('./commands/supervise.js')).supervise(args, env));
}
