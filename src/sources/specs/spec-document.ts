/** Finds Fission's objects in one document. Lines count from the document's start, so it can move unparsed. */
import { keyOf, type Identity, type Key, type Problem } from '../../fission/objects.js';
import { KINDS, type Kind } from './kinds.js';
import { isMapping, likelyMeaning, misspeltKeys } from './spelling.js';
import { parseYamlDocument, Unreadable, type Path, type YamlDocument } from './yaml-document.js';

const GROUP = 'fission.io';
const API_VERSION = `${GROUP}/v1`;

export interface SpecObject {
  kind: Kind;
  key: Key;
  /** Such as `HTTPTrigger default/hello`. */
  subject: string;
  /** Absent if the object has errors. */
  value?: Identity;
  line: number;
}

export interface SpecDocument {
  objects: SpecObject[];
  problems: (Omit<Problem, 'origin'> & { line: number })[];
  /** There is an error, and no telling which object it stands in for. */
  incomplete: boolean;
}

function formatPath(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return steps.join('').slice(1);
}

function keyWritten({ metadata }: Record<string, unknown>): Key | undefined {
  const word = (value: unknown): string => (['string', 'number'].includes(typeof value) ? String(value) : '');
  if (!isMapping(metadata) || !word(metadata.name)) return undefined;
  return keyOf(word(metadata.namespace) || 'default', word(metadata.name));
}

class Reader {
  readonly result: SpecDocument = { objects: [], problems: [], incomplete: false };

  constructor(private readonly lineOf: YamlDocument['lineOf']) {}

  /** `implied` is the kind that a list such as `FunctionList` gives to items that name none. */
  read(value: unknown, at: Path, implied?: string): void {
    if (Array.isArray(value)) {
      value.forEach((item, index) => this.read(item, [...at, index], implied));
    } else if (!isMapping(value)) {
      if (value === null || at.length > 0) return;
      this.result.incomplete = true;
      this.report('error', at, 'the document is not an object', 'Write a mapping with a kind, or remove it.');
    } else if (typeof value.kind === 'string' && value.kind.endsWith('List') && Array.isArray(value.items)) {
      if (!isForeign(value) || value.kind === 'List')
        this.read(value.items, [...at, 'items'], value.kind.slice(0, -'List'.length));
    } else if (!isForeign(value)) {
      const kind = this.kindOf(value, at, implied);
      if (kind) this.readObject(value, kind, at);
    }
  }

  private kindOf(object: Record<string, unknown>, at: Path, implied = ''): Kind | undefined {
    const name = typeof object.kind === 'string' ? object.kind : implied;
    const kind = KINDS.find((known) => known.name === name);
    if (kind) return kind;
    const names = KINDS.map((known) => known.name);
    const meant = likelyMeaning(name, names);
    if (meant) {
      this.report('warning', [...at, 'kind'], `the kind "${name}" is unknown`, `Write "${meant}".`);
    } else if (!name && object.apiVersion) {
      this.report('warning', at, 'the object has no kind', `Add one, such as ${names.join(' or ')}.`);
    } else {
      return undefined;
    }
    this.result.incomplete = true;
    return undefined;
  }

  private readObject(object: Record<string, unknown>, kind: Kind, at: Path): void {
    const { value, errors = [] } = kind.parse(object);
    const key = value?.key ?? keyWritten(object);
    const subject = key === undefined ? kind.name : `${kind.name} ${key}`;
    if (key === undefined || errors.some(({ path }) => path[0] === 'metadata')) this.result.incomplete = true;
    if (key !== undefined) this.result.objects.push({ kind, key, subject, value, line: this.lineOf(at) });

    for (const { path, message } of errors) {
      const remedy = `${message === 'is missing' ? 'Add' : 'Correct'} ${formatPath(path)}.`;
      this.report('error', [...at, ...path], `${formatPath(path)} ${message}`, remedy, subject);
    }
    for (const { path, meant } of misspeltKeys(object, kind)) {
      const message = `${formatPath(path)} is unknown and has no effect`;
      this.report('warning', [...at, ...path], message, `Write "${meant}".`, subject);
    }
    if (object.apiVersion !== API_VERSION && !at.includes('items')) {
      const message = `apiVersion is not ${API_VERSION}, but the object is read as if it were`;
      this.report('warning', [...at, 'apiVersion'], message, `Write "apiVersion: ${API_VERSION}".`, subject);
    }
  }

  private report(
    severity: Problem['severity'],
    at: Path,
    message: string,
    remedy: string,
    subject?: string,
  ): void {
    this.result.problems.push({
      severity,
      message,
      remedy,
      line: this.lineOf(at),
      ...(subject && { subject }),
    });
  }
}

/** Other projects have a kind `Function` too. */
function isForeign({ apiVersion }: Record<string, unknown>): boolean {
  if (typeof apiVersion !== 'string' || apiVersion === '') return false;
  const [group = ''] = apiVersion.split('/');
  return group !== GROUP && likelyMeaning(group, [GROUP]) === undefined;
}

export function unreadableDocument({ message, remedy, line }: Unreadable): SpecDocument {
  return { objects: [], problems: [{ severity: 'error', message, remedy, line }], incomplete: true };
}

export function parseSpecDocument(text: string): SpecDocument {
  try {
    const { value, lineOf } = parseYamlDocument(text);
    const reader = new Reader(lineOf);
    reader.read(value, []);
    return reader.result;
  } catch (error) {
    if (error instanceof Unreadable) return unreadableDocument(error);
    throw error;
  }
}
