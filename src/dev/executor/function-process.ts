import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/errors.js';
import type { Logger } from '../../lib/logger.js';
import { reserveLoopbackPort } from '../../lib/ports.js';
import { TetheredProcess } from '../../lib/tethered-process.js';
import { prepareLaunch, type Launch } from '../launch/launch.js';
import { EditedMeanwhile, PodFolder } from '../launch/pod-folder.js';
import { BuildSession } from '../launch/build-session.js';
import type { Plan } from '../project/plan.js';
import type { PodContext } from './context.js';
import type { LocalFunction } from './local-function.js';
import { specialize } from './specialize.js';

export const LOOPBACK = '127.0.0.1';
const PROBE_PAUSE_MS = 5;
const HINT_AFTER_MS = 5000;
/** The reason for a failure must reach the router before the router gives up on the cold start. */
const REPLY_MARGIN_MS = 250;
const REPORTED_LINES = 30;
const REPORTED_LINE_LENGTH = 1000;
/** The lines of a crash report that say nothing about the function. */
const NOISE = /^\s+at .*(node:internal|\/dist\/runners\/|\/node_modules\/(tsx|esbuild)\/)|^Node\.js v\d/;

/** Formatting a line for the log holds up the calls of every function, for as long as the line is. */
const LONGEST_LINE = 32 * 1024;

function shortened(line: string): string {
  const more = line.length - LONGEST_LINE;
  return more > 0 ? `${line.slice(0, LONGEST_LINE)}… (${more} more characters)` : line;
}

function accepts(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = net.connect(port, LOOPBACK, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', () => resolve(false));
  });
}

/** One process that runs a function. It keeps the plan that it was started with. */
export class FunctionProcess {
  /** Resolves with the port once the code has loaded, or rejects with a message for the function's caller. */
  readonly listening: Promise<number>;
  readonly ended: Promise<void>;
  hasListened = false;
  /** Whether the start failed only because of an edit or a stop, and not for a fault in the code. */
  wasInterrupted = false;
  private readonly session: BuildSession;
  private folder?: PodFolder;
  private child?: TetheredProcess;
  private readonly lastLines: string[] = [];
  private readonly stopping = new AbortController();
  private readonly log: Logger;

  /** The process starts once `predecessor` has resolved. */
  constructor(
    private readonly fn: LocalFunction,
    readonly plan: Plan,
    private readonly context: PodContext,
    predecessor: Promise<unknown> = Promise.resolve(),
  ) {
    this.log = context.log.child({ function: fn.key, version: fn.version });
    this.session = new BuildSession(context.builds, this.log);
    this.listening = predecessor.then(() => this.start());
    this.ended = this.listening
      .then(
        async () => {
          const how = await this.child?.ended;
          if (this.stopping.signal.aborted) return;
          this.log.warn(`The pod ${String(how)}`);
          context.output.add(fn.key, 'stderr', `The pod ${String(how)}.`);
        },
        () => this.child?.stop(),
      )
      .then(() => Promise.all([this.folder?.remove(), this.session.close()]))
      .then(() => undefined)
      .catch((error: unknown) => this.log.warn(`The pod's folder stays: ${messageOf(error)}`));
  }

  get alive(): boolean {
    return !this.stopping.signal.aborted && (this.child?.running ?? true);
  }

  /** Resolves once the process has gone, or is sure never to start. A build that is under way goes on, for the cache. */
  async terminate(): Promise<void> {
    this.stopping.abort();
    await this.child?.stop();
  }

  /** Also waits for that build, and for the removal of the pod's folder. */
  async stop(): Promise<void> {
    await this.terminate();
    await this.ended;
  }

  private async start(): Promise<number> {
    const { port, release } = await reserveLoopbackPort();
    const address = `${LOOPBACK}:${port}`;
    try {
      const { child, specialization } = await this.spawn(port);
      const seconds = Math.min(this.fn.coldStartSeconds, this.fn.specializationSeconds);
      const deadline = AbortSignal.timeout(seconds * 1000 - REPLY_MARGIN_MS);
      await this.awaitListening(child, port, deadline, seconds);
      if (specialization) await specialize(address, specialization, this.fn, deadline);
      this.log.info({ address, pid: child.pid }, 'Started a pod');
      this.hasListened = true;
      return port;
    } catch (error) {
      this.wasInterrupted = this.stopping.signal.aborted || (error as Error).cause instanceof EditedMeanwhile;
      this.stopping.abort();
      throw this.wasInterrupted
        ? new Error(`Function ${this.fn.key} was edited or stopped while it started.`)
        : this.failure(error);
    } finally {
      release();
    }
  }

  private async spawn(port: number): Promise<Launch & { child: TetheredProcess }> {
    const { fn, plan, log, session } = this;
    const { output, project, variables } = this.context;
    for (const missing of plan.missing)
      log.warn(`The function runs without ${missing}, which is not in the spec folder`);
    const folder = (this.folder = await PodFolder.create(plan.mounts));
    const debugPort = project.debugPortFor(fn);
    const launch = await prepareLaunch(plan.program, { fn, folder, session, debugPort }).catch(
      (error: unknown) => {
        throw new Error(`cannot start: ${messageOf(error)}`, { cause: error });
      },
    );
    this.stopping.signal.throwIfAborted();
    this.child = new TetheredProcess(launch.command, {
      cwd: launch.cwd ?? project.commandFolder,
      env: {
        ...process.env,
        ...plan.variables,
        ...variables,
        ...launch.variables,
        ...(debugPort && { FISSION_ENVOY_INSPECT_PORT: String(debugPort) }),
        FISSION_ENVOY_ROOT: folder.root,
        HOST: LOOPBACK,
        PORT: String(port),
      },
      stdout: 'pipe',
      onLine: (whole, stream) => {
        const printed = shortened(whole);
        if (!this.hasListened && NOISE.test(printed)) return;
        const line = folder.withOriginalPaths(printed);
        if (this.lastLines.push(line.slice(0, REPORTED_LINE_LENGTH)) > REPORTED_LINES) this.lastLines.shift();
        log.info(line);
        output.add(fn.key, stream, line);
      },
    });
    return { ...launch, child: this.child };
  }

  private async awaitListening(
    child: TetheredProcess,
    port: number,
    deadline: AbortSignal,
    seconds: number,
  ): Promise<void> {
    const isRunner = this.plan.program.kind === 'runner';
    const [listen, listened] = isRunner
      ? ['load', 'loaded']
      : [`listen on $PORT (${LOOPBACK}:${port})`, `listened on $PORT (${LOOPBACK}:${port})`];
    const hint = setTimeout(
      () => this.log.warn(`Still waiting for the function to ${listen}`),
      HINT_AFTER_MS,
    );
    try {
      while (!(await accepts(port))) {
        this.stopping.signal.throwIfAborted();
        if (!child.running) throw new Error(`${await child.ended} before it ${listened}`);
        if (deadline.aborted) throw new Error(`did not ${listen} within ${seconds} s`);
        await sleep(PROBE_PAUSE_MS);
      }
    } finally {
      clearTimeout(hint);
    }
  }

  /** Logs why the start failed, and returns that with the last lines of output, for the function's caller. */
  private failure(error: unknown): Error {
    const what = this.folder?.withOriginalPaths(messageOf(error)) ?? messageOf(error);
    const subject = this.plan.program.kind.endsWith('command') ? 'The command of Function' : 'Function';
    const message = `${subject} ${this.fn.key} ${what.replace(/\.$/, '')}.`;
    this.log.error(message);
    this.context.output.addLoadFailure(this.fn.key, message);
    if (!this.child) return new Error(message);
    const printed = this.lastLines.join('\n').trim();
    return new Error(`${message} ${printed ? `Its last output:\n${printed}` : 'It printed nothing.'}`);
  }
}
