/** Folders of key sets. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** `sets` is `{ set: { caller: content } }`. */
export function keyFolder(sets = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'keys-'));
  const write = (set, files) => {
    fs.mkdirSync(path.join(folder, set), { recursive: true });
    for (const [name, content] of Object.entries(files))
      fs.writeFileSync(path.join(folder, set, name), content);
  };
  for (const [set, files] of Object.entries(sets)) write(set, files);
  let versions = 0;
  return {
    folder,
    write,
    remove: (...names) => fs.rmSync(path.join(folder, ...names), { recursive: true, force: true }),
    /** Replaces a set in the steps that the kubelet takes. */
    mount(set, files) {
      const inSet = (name) => path.join(folder, set, name);
      const version = `..version-${++versions}`;
      write(path.join(set, version), files);
      fs.symlinkSync(version, inSet('..data_tmp'));
      fs.renameSync(inSet('..data_tmp'), inSet('..data'));
      const there = fs.readdirSync(inSet('.'));
      for (const name of Object.keys(files))
        if (!there.includes(name)) fs.symlinkSync(`..data/${name}`, inSet(name));
      for (const name of there)
        if (!['..data', version].includes(name) && !(name in files))
          fs.rmSync(inSet(name), { recursive: true });
    },
  };
}

export const withKey = (key, headers = {}) => ({ headers: { 'x-api-key': key, ...headers } });
