/**
 * Follows the tutorial and each guide as a reader would, in an empty folder.
 *
 * - A block that follows a sentence ending in "`FILE`:" is saved as that file.
 * - In a `console` block, each `$ ` line is run and must print the lines below it, where `…` stands for any text.
 *   It must succeed, unless the next command is `echo $?`.
 * - The command of a `console running` block stays running, and must come to print each line that is shown.
 * - An `sh` block needs a cluster or an account, and is not run.
 */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { repositoryFile } from '../support/helm.js';
import { CLI, freePort, Program } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const NEEDS_CLUSTER = ['guides/upgrade-fission.md'];
const BLOCK = /(?:`([\w./-]+\.\w+)`:\n\n)?^```(.*)\n([^]*?)^```$/gm;

function stepsOf(page) {
  return [...page.matchAll(BLOCK)].flatMap(([, file, kind, text]) => {
    if (!kind.startsWith('console')) return file ? [{ file, text }] : [];
    return [...text.matchAll(/^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, shown]) => ({
      command,
      shown,
      staysRunning: kind === 'console running',
    }));
  });
}

const patternOf = (shown) =>
  shown
    .trim()
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replaceAll('…', '[^]*');

/** A reader's terminals. They share a folder and variables, and use free ports in place of 8888 and 8890. */
class Terminals {
  #running;
  #exitCode = 0;

  static async open(t) {
    const terminals = new Terminals();
    t.after(() => terminals.#running?.stop());
    const [home, port, internalPort, statusPort] = [
      scratchFolder(t),
      ...(await Promise.all([freePort(), freePort(), freePort()])),
    ];
    const status = `FISSION_ENVOY_STATUS_ADDR=127.0.0.1:${statusPort}`;
    const shim = `#!/bin/sh
      case "$*" in
        dev) ${status} exec '${CLI}' dev --routerPort ${port} --routerInternalPort ${internalPort} ;;
        status*) ${status} exec '${CLI}' "$@" ;;
        *) exec '${CLI}' "$@" ;;
      esac`;
    fs.writeFileSync(path.join(home, 'fission-envoy'), shim, { mode: 0o755 });
    fs.writeFileSync(path.join(home, 'state'), `cd '${home}'`);
    return Object.assign(terminals, { home, ports: { 8888: port, 8890: statusPort } });
  }

  #withPorts = (text) => text.replace(/(?<=:)(8888|8890)\b/g, (usual) => this.ports[usual]);

  #start(script) {
    const env = { PATH: `${this.home}:${process.env.PATH}` };
    return new Program('bash', ['-c', `exec 2>&1; . ./state; set -a\n${script}`], env, { cwd: this.home });
  }

  async save({ file, text }) {
    const shell = this.#start('pwd');
    await shell.exited;
    const target = path.join(shell.stdout.trim(), file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, text);
  }

  async run({ command, shown }, mayFail) {
    const keepState = `{ export -p; printf 'cd %q' "$PWD"; } > '${this.home}/state'`;
    const shell = this.#start(
      `(exit ${this.#exitCode}); ${this.#withPorts(command)}\ncode=$?; ${keepState}; exit $code`,
    );
    this.#exitCode = await shell.exited;
    const printed = shell.stdout.replaceAll('\r', '').trim();
    const report = `$ ${command}\n${printed}\n--- The page shows:\n${shown}`;
    assert.match(printed, new RegExp(`^${patternOf(this.#withPorts(shown))}$`), report);
    if (!mayFail) assert.equal(this.#exitCode, 0, report);
  }

  async keepRunning({ command, shown }) {
    await this.#running?.stop();
    const program = (this.#running = this.#start(`exec env ${command}`));
    const lines = this.#withPorts(shown).split('\n').filter(Boolean);
    await until(() => lines.every((line) => new RegExp(patternOf(line)).test(program.stdout))).catch(() =>
      assert.fail(`$ ${command}\n${program.stdout}\n--- The page shows:\n${shown}`),
    );
  }
}

describe('the commands of the manual print what it shows', { concurrency: 2 }, () => {
  const guides = fs.readdirSync(repositoryFile('docs/guides')).map((name) => `guides/${name}`);
  for (const page of ['tutorial.md', ...guides].filter((name) => !NEEDS_CLUSTER.includes(name)))
    test(page, async (t) => {
      const steps = stepsOf(fs.readFileSync(repositoryFile(`docs/${page}`), 'utf8'));
      assert.ok(steps.some(({ shown }) => shown));
      const terminals = await Terminals.open(t);
      for (const [index, step] of steps.entries()) {
        const run = () => terminals.run(step, steps[index + 1]?.command === 'echo $?');
        if (step.file) await terminals.save(step);
        else if (step.staysRunning) await terminals.keepRunning(step);
        // The router needs a moment to notice a new spec file or a failure, and a reader is never quicker than that.
        else if (steps[index - 1]?.file || step.command === 'fission-envoy status')
          await until(() => run().then(() => true)).catch(({ cause }) => Promise.reject(cause));
        else await run();
      }
    });
});
