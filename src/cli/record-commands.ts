import { InvalidArgumentError, Option, type Command } from 'commander';
import { isRecordId } from '../fission/record-keys.js';
import { parseDuration } from '../lib/duration.js';
import type { Environment } from '../settings/environment.js';
import { DEFAULT_PORTS, headerOption, httpUrl, statusUrl } from './arguments.js';
import type { ListFlags, RecordFlags, ReplayFlags } from './commands/records.js';

const ROUTER = `http://127.0.0.1:${DEFAULT_PORTS.routerPort}`;

function moment(text: string): number {
  const ago = parseDuration(text.replace(/^(\d+)d$/, (_, days) => `${Number(days) * 24}h`));
  const time =
    ago === undefined ? (/^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : NaN) : Date.now() - ago;
  if (!Number.isNaN(time)) return Math.round(time);
  throw new InvalidArgumentError('It must be a time such as 2026-01-31T12:00:00Z, or how long ago: 15m, 2d.');
}

function limit(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 1 to 999999.');
}

function recordId(text: string): string {
  if (isRecordId(text)) return text;
  throw new InvalidArgumentError('It must be REQ and a UUID, as `records list` prints it.');
}

export function addRecordCommands(program: Command, env: Environment): void {
  const records = program.command('records').description('read and replay the requests that Recorders kept');
  const load = (): Promise<typeof import('./commands/records.js')> => import('./commands/records.js');
  const command = (name: string, description: string): Command =>
    records
      .command(name)
      .description(description)
      .option('--status-url <url>', "read `dev`'s memory through this status page, not Redis", statusUrl)
      .option('--json', 'print JSON');

  command('list', 'list records, newest first')
    .option('-n, --namespace <name>', 'only those of this namespace')
    .option('--recorder <name>', 'only those that this Recorder kept')
    .option('--function <name>', 'only calls of this function')
    .option('--trigger <name>', 'only calls through this trigger')
    .option('--from <time>', 'none before this time, or this long ago', moment)
    .option('--to <time>', 'none after this time, or this long ago', moment)
    .option('--limit <count>', 'at most this many', limit, 50)
    .action(async (flags: ListFlags) => (await load()).listRecords(flags, env));

  command('show', 'print a record with its headers and body')
    .argument('<id>', 'its X-Fission-ReqUID', recordId)
    .action(async (id: string, flags: RecordFlags) => (await load()).showRecord(id, flags, env));

  command('replay', 'send a recorded request through the router again')
    .argument('<id>', 'its X-Fission-ReqUID', recordId)
    .addOption(
      new Option('--router <url>', 'the router to send it to')
        .argParser(httpUrl)
        .default(new URL(ROUTER), ROUTER),
    )
    .addOption(headerOption())
    .option('--all-headers', 'send all recorded headers but the redacted ones')
    .action(async (id: string, flags: ReplayFlags) => (await load()).replayRecord(id, flags, env));
}
