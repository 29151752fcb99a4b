import { UserError } from '../../errors.js';
import { parseDuration } from '../../fission/duration.js';
import { parseHostPort, type HostPort } from '../../host-port.js';

/** One name, or the current spelling followed by older ones. */
type Names = string | string[];

const TRUE = ['1', 't', 'T', 'true', 'TRUE', 'True'];
const FALSE = ['0', 'f', 'F', 'false', 'FALSE', 'False'];
/** Node's timers overflow past this. */
const LONGEST_MS = 2 ** 31 - 1;

/** Reads settings in Go's syntax. An empty variable counts as missing; a bad one stops the start. */
export class Environment {
  constructor(private readonly variables: NodeJS.ProcessEnv) {}

  /** Reads with `parse`, which returns undefined for text that is not of the `expected` form. */
  read<T>(names: Names, expected: string, parse: (text: string) => T | undefined): T | undefined {
    for (const name of [names].flat()) {
      const text = this.variables[name];
      if (!text) continue;
      const value = parse(text);
      if (value === undefined)
        throw new UserError(`${name} is ${JSON.stringify(text)}, but must be ${expected}.`);
      return value;
    }
    return undefined;
  }

  text(names: Names): string | undefined {
    return this.read(names, 'text', (text) => text);
  }

  flag(names: Names, fallback: boolean): boolean {
    const parse = (text: string): boolean | undefined =>
      TRUE.includes(text) ? true : FALSE.includes(text) ? false : undefined;
    return this.read(names, 'true or false', parse) ?? fallback;
  }

  integer(names: Names, fallback: number, least = 0, most = 2 ** 31 - 1): number {
    const parse = (text: string): number | undefined =>
      /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined;
    return this.read(names, `a whole number from ${least} to ${most}`, parse) ?? fallback;
  }

  milliseconds(names: Names, fallback: number, least = 1): number {
    const parse = (text: string): number | undefined => {
      const duration = parseDuration(text);
      return duration !== undefined && duration >= least ? Math.min(duration, LONGEST_MS) : undefined;
    };
    return (
      this.read(names, `a duration of ${least}ms or more, such as 50ms, 30s or 1m30s`, parse) ?? fallback
    );
  }

  choice<const T extends string>(names: Names, choices: readonly T[], fallback: T): T {
    const parse = (text: string): T | undefined => choices.find((choice) => choice === text.toLowerCase());
    return this.read(names, `one of ${choices.join(', ')}`, parse) ?? fallback;
  }

  /** Takes `PORT` and `:PORT` too, which stand for `host`. */
  address(names: Names, host: string): HostPort | undefined {
    const parse = (text: string): HostPort | undefined => {
      const port = /^:?(\d+)$/.exec(text)?.[1];
      const address = parseHostPort(port ? `localhost:${port}` : text);
      return address && port ? { host, port: address.port } : address;
    };
    return this.read(names, 'PORT or HOST:PORT', parse);
  }
}
