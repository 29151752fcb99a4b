import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runCli } from '../support/program.js';

const help = async (words) => (await runCli([...words, '--help'])).stdout;
const commandsIn = (text) =>
  [...text.matchAll(/^ {2}([a-z][a-z-]+) /gm)]
    .map(([, name]) => name)
    .filter((name) => !['help', 'fission-envoy'].includes(name));

async function assertHasExamples(words) {
  const text = await help(words);
  const [usage, examples] = text.split('\nExamples:\n');
  assert.ok(examples?.startsWith(`  fission-envoy ${words.join(' ')}`), text);
  const children = commandsIn(usage.split('\nCommands:\n')[1] ?? '');
  for (const child of children) await assertHasExamples([...words, child]);
  if (children.length === 0)
    for (const [flag] of examples.matchAll(/--\w[\w-]*/g)) assert.ok(usage.includes(`${flag} `), flag);
}

test('every command has an example, with flags that it takes', async () => {
  const commands = commandsIn(await help([]));
  assert.deepEqual(commands.slice(0, 2), ['init', 'dev']);
  for (const command of commands) await assertHasExamples([command]);
});

test('the flags that most people use come before those for an Envoy of your own', async () => {
  assert.match(await help(['dev']), /Options:\n +--env-file[^]*--routerPort[^]*yourself:\n +--no-envoy/);
  assert.match(await help(['swap']), /Options:\n +--image .*\n +--dry-run/);
});
