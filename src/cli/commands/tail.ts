import { setTimeout as sleep } from 'node:timers/promises';
import type { EndedRequest } from '../../control-plane/request-feed.js';
import { statusTest, type RequestsReply } from '../../dashboard/requests.js';
import { FEED_RATES } from '../../contract/limits.js';
import { messageOf, UserError } from '../../lib/errors.js';
import { counted, harmless, paint } from '../../lib/terminal.js';
import type { Environment } from '../../settings/environment.js';
import { withRouters, type Replica, type ReplicaFlags, type Routers } from '../replicas.js';

export interface TailFlags extends ReplicaFlags {
  function?: string;
  trigger?: string;
  status?: string;
}

const ASK_EVERY_MS = 250;
const RETRY_MS = 1000;
const LIST_EVERY_MS = 3000;
const SAMPLING_NOTICE_MS = 10_000;
/** How much may wait for a reader that has stalled. */
const MOST_UNREAD_BYTES = 16 * 2 ** 20;

/** Standard output has only requests, so that it can go to another program. */
const tell = (text: string): boolean => process.stderr.write(`${harmless(text)}\n`);

function lineOf(request: EndedRequest): string {
  const {
    time,
    status,
    method,
    trigger,
    function: fn,
    version,
    durationMs,
    heldMs,
    client,
    reason,
  } = request;
  const cells = [
    method.padEnd(4),
    trigger ?? `(${request.listener})`,
    fn && `-> ${fn}${version ? `:${version}` : ''}`,
    `${durationMs} ms`,
    heldMs > 0 && `(held ${heldMs} ms)`,
    `from ${client ?? 'unknown'}`,
    reason && `[${reason}]`,
  ];
  const tone = status >= 500 || (status < 400 && reason) ? 'red' : status >= 400 ? 'yellow' : 'green';
  const clock = new Date(time).toLocaleTimeString('en-GB');
  return `${clock} ${paint(tone, String(status))} ${harmless(cells.filter(Boolean).join(' '))}`;
}

/** Never waits for the reader, since the router keeps requests only for a watcher that goes on asking. */
class Output {
  private leftOut = 0;

  write(lines: string[]): void {
    if (process.stdout.writableLength > MOST_UNREAD_BYTES) {
      if (this.leftOut === 0 && lines.length > 0)
        tell('The output is not being read, so lines are being left out.');
      this.leftOut += lines.length;
      return;
    }
    if (this.leftOut > 0) tell(`Left out ${counted(this.leftOut, 'line')} while the output was not read.`);
    this.leftOut = 0;
    if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
  }
}

function samplingNotice(replica: string, { function: fn, trigger, status }: TailFlags): string {
  const says = `Showing a sample: ${replica} tells of about`;
  return [fn, trigger, status].some(Boolean)
    ? `${says} ${FEED_RATES.filtered} requests a second at most, and the filters choose among those.`
    : `${says} ${FEED_RATES.watched} requests a second at most, or of ${FEED_RATES.filtered} if you give a filter.`;
}

/** Prints one replica's requests. It tells of each change in its connection, and tries again after a failure. */
class Follower {
  /** Why the last attempt failed, if it did. */
  trouble: string | undefined;
  isWanted = true;
  private client: ReturnType<Replica['connect']> | undefined;
  private cursor: string | undefined;
  private isWatching = false;
  private toldOfSamplingAt = -Infinity;

  constructor(
    public replica: Replica,
    private readonly flags: TailFlags,
    private readonly output: Output,
  ) {}

  async run(): Promise<void> {
    let told: string | undefined;
    while (this.isWanted) {
      if (this.trouble && this.trouble !== told)
        tell(`Cannot watch ${this.replica.name}: ${this.trouble}. Trying again.`);
      told = this.trouble;
      await sleep(this.trouble ? RETRY_MS : ASK_EVERY_MS);
      await this.ask();
    }
    this.client?.close();
  }

  async ask(): Promise<void> {
    const { function: fn, trigger, status } = this.flags;
    // The first answer only tells where the present is.
    const query = {
      watch: '',
      function: fn,
      trigger,
      status,
      after: this.cursor,
      limit: this.cursor ? undefined : '0',
    };
    try {
      this.client ??= this.replica.connect();
      this.print(await this.client.ask<RequestsReply>('requests', query));
      this.trouble = undefined;
    } catch (error) {
      this.trouble = messageOf(error);
      this.isWatching = false;
    }
  }

  private print({ items, cursor, isSampled, hasGap, isWatching, unknown }: RequestsReply): void {
    const { name } = this.replica;
    if (unknown) tell(`${name}: ${unknown} Its requests will show if it is created.`);
    if (hasGap) tell(`Some requests of ${name} may be missing, since it could not be followed for a while.`);
    if (isWatching && !this.isWatching) tell(`Watching ${name}.`);
    if (isSampled && this.cursor && performance.now() - this.toldOfSamplingAt > SAMPLING_NOTICE_MS) {
      this.toldOfSamplingAt = performance.now();
      tell(samplingNotice(name, this.flags));
    }
    [this.cursor, this.isWatching] = [cursor, isWatching];
    const lines = items.map((item) =>
      this.flags.json ? harmless(JSON.stringify({ ...item, replica: name })) : lineOf(item),
    );
    this.output.write(lines);
  }
}

async function followAll(routers: Routers, flags: TailFlags): Promise<never> {
  const ours = async (): Promise<Replica[]> =>
    (await routers.replicas()).filter(({ pod }) => !pod?.runsFissionsRouter);
  const output = new Output();
  const followers = new Map(
    (await ours()).map((replica) => [replica.name, new Follower(replica, flags, output)]),
  );
  const first = [...followers.values()];
  await Promise.all(first.map((follower) => follower.ask()));
  if (first[0] === undefined)
    throw new UserError('No pod runs fission-envoy. `fission-envoy status` says more.');
  if (first.every(({ trouble }) => trouble))
    throw new UserError(
      `Cannot watch ${first[0].replica.name}: ${first[0].trouble ?? ''}. ${first[0].replica.advice ?? ''}`.trim(),
    );
  for (const follower of first) void follower.run();

  for (;;) {
    await sleep(LIST_EVERY_MS);
    // While the API server is away, the replicas are taken to stay the same.
    const replicas = await ours().catch(() => [...followers.values()].map(({ replica }) => replica));
    for (const [name, follower] of followers) {
      follower.isWanted = replicas.some((replica) => replica.name === name);
      if (!follower.isWanted) followers.delete(name);
    }
    for (const replica of replicas) {
      const follower = followers.get(replica.name) ?? new Follower(replica, flags, output);
      follower.replica = replica;
      if (!followers.has(replica.name)) void follower.run();
      followers.set(replica.name, follower);
    }
  }
}

/** Runs until it is interrupted, or until its reader leaves, as `head` does. */
export async function tail(flags: TailFlags, env: Environment): Promise<void> {
  statusTest(flags.status ?? '');
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit(0);
  });
  await withRouters(flags, env, (routers) => followAll(routers, flags));
}
