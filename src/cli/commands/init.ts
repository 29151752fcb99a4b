import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { messageOf, UserError } from '../../lib/errors.js';
import { packageFile } from '../../lib/package-files.js';
import { harmless, print, shellWord } from '../../lib/terminal.js';

/** `templates` are folders of templates/, and `image` is the name that Fission's two images for the language share. */
const LANGUAGES = {
  node: { templates: ['node', 'node-test'], image: 'node', handler: 'hello.hello', test: 'node --test' },
  typescript: {
    templates: ['typescript', 'node-test'],
    image: 'node',
    handler: 'hello.hello',
    test: 'node --test',
  },
  python: {
    templates: ['python'],
    image: 'python',
    handler: 'hello.main',
    test: 'python3 -m unittest discover test',
  },
  go: { templates: ['go'], image: 'go', handler: 'Handler', test: 'go -C test test -count=1' },
};

export interface InitFlags {
  language: keyof typeof LANGUAGES;
}

/** The project's files by their paths, with each `%name%` in the templates filled in. */
function render(templates: string[], values: Record<string, string>): Map<string, string> {
  const files = new Map<string, string>();
  for (const folder of templates.map((name) => packageFile(`templates/${name}`))) {
    for (const name of fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
      if (!name.endsWith('.tmpl')) continue;
      const text = fs.readFileSync(path.join(folder, name), 'utf8');
      files.set(
        name.replace(/\.tmpl$/, ''),
        text.replace(/%(\w+)%/g, (_, key: string) => values[key] ?? ''),
      );
    }
  }
  return files;
}

export function init(dir: string, { language }: InitFlags): void {
  const { templates, ...values } = LANGUAGES[language];
  const words = path
    .basename(path.resolve(dir))
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  const files = render(['common', ...templates], {
    ...values,
    name: words?.join('-') ?? 'hello',
    uid: randomUUID(),
  });
  const taken = [...files.keys()].map((name) => path.join(dir, name)).filter((file) => fs.existsSync(file));
  if (taken.length > 0)
    throw new UserError(
      `Nothing was written, since these exist: ${harmless(taken.join(', '))}. Name a new folder.`,
    );
  try {
    // The folders come first, so that a file in the way of one leaves no half of a project.
    for (const name of files.keys()) fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    for (const [name, text] of files) fs.writeFileSync(path.join(dir, name), text, { flag: 'wx' });
  } catch (error) {
    throw new UserError(`Cannot make the project in ${harmless(dir)}: ${messageOf(error)}.`);
  }
  print([
    `Made ${[...files.keys()].join(', ')}.`,
    '',
    ...(dir === '.' ? [] : [`Go there:   cd ${harmless(shellWord(dir))}`]),
    'Run it:     fission-envoy dev',
    'Call it:    curl http://127.0.0.1:8888/hello',
    `Test it:    fission-envoy dev -- ${values.test}`,
    'Deploy it:  fission spec apply --wait',
    '',
    "Fission's own router ignores guards, so run `fission-envoy swap` before you deploy one.",
  ]);
}
