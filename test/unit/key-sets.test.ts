import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { SharedBudget } from '../../src/auth/shared-budget.js';
import { signatureCheck } from '../../src/auth/webhooks.js';
import { apiKeysOf, keySetOf, signingKeysOf } from '../../src/fission/key-sets.js';
import { LimitShares, roomFor } from '../../src/routing/limit-shares.js';
import { KeyFolder } from '../../src/specs/key-folder.js';
import { parseYamlDocument } from '../../src/specs/yaml-document.js';
import { keyFolder } from '../support/keys.js';

function folderOf(t, sets) {
  const keys = keyFolder(sets);
  t.after(() => keys.remove());
  const reader = new KeyFolder(keys.folder);
  const read = async (name) => {
    await reader.refresh();
    const { keys, faults } = reader.sets.get(name);
    return { keys: Object.fromEntries(keys), faults };
  };
  return { ...keys, reader, read };
}

test('a key is the same however its file was saved', async (t) => {
  const files = {
    bare: 'kéy',
    unix: 'kéy\n',
    windows: 'kéy\r\n',
    marked: '\uFEFFkéy\r\n',
    'blank line': 'kéy\n\n',
    powershell: Buffer.from('\uFEFFkéy\r\n', 'utf16le'),
  };
  const litter = Object.fromEntries(
    ['.DS_Store', '.a.swp', 'a~', '#a#', 'a.bak', 'README.md'].map((name) => [name, 'old']),
  );
  assert.deepEqual(await folderOf(t, { set: { ...files, ...litter } }).read('set'), {
    keys: Object.fromEntries(Object.keys(files).map((name) => [name, 'kéy'])),
    faults: [],
  });
});

test('a file that cannot be used is named, never quoted, and spoils no other', async (t) => {
  const { read, write, folder } = folderOf(t, {
    set: {
      good: 'good',
      empty: '',
      spaces: ' \n',
      lines: 'hush\nhush',
      binary: Buffer.from([0x68, 0x75, 0x73, 0x68, 0xff]),
      long: 'hush'.repeat(300),
      huge: 'hush'.repeat(30_000),
      'a\r\nX-Admin: yes': 'hush',
      José: 'hush',
    },
  });
  write('set/folder', {});
  fs.symlinkSync('nowhere', path.join(folder, 'set', 'dangling'));
  const { keys, faults } = await read('set');
  assert.deepEqual([keys, faults.length], [{ good: 'good' }, 10]);
  assert.doesNotMatch(faults.join(), /hush|\n/);
});

test("the kubelet's updates and edits in place are both seen, and nothing else is read again", async (t) => {
  const { mount, write, read, reader, remove } = folderOf(t, { plain: { a: 'one' } });
  mount('mounted', { a: 'one', b: 'two' });
  assert.deepEqual(await read('mounted'), { keys: { a: 'one', b: 'two' }, faults: [] });
  assert.equal(await reader.refresh(), false);
  mount('mounted', { a: 'new', c: 'three' });
  // The kubelet has not made this link yet.
  remove('mounted', 'c');
  write('plain', { a: 'longer' });
  assert.deepEqual(await read('mounted'), { keys: { a: 'new', c: 'three' }, faults: [] });
  assert.deepEqual((await read('plain')).keys, { a: 'longer' });
  remove();
  assert.deepEqual([await reader.refresh(), reader.sets.size], [true, 0]);
  assert.match(reader.fault, /ENOENT/);
});

test('a file that is caught half-written keeps its key', async (t) => {
  const { write, read } = folderOf(t, { set: { a: 'one' } });
  await read('set');
  write('set', { a: '' });
  setTimeout(() => write('set', { a: 'one' }), 20);
  assert.deepEqual((await read('set')).keys, { a: 'one' });
});

test('a key that two files share names no caller, but still signs', () => {
  const set = keySetOf(Object.entries({ a: 'same', b: 'same ', c: ' own' }));
  assert.deepEqual(apiKeysOf(set), {
    keys: new Map([['c', 'own']]),
    faults: ['the files "a" and "b" hold the same key'],
  });
  assert.equal(signingKeysOf(set, 'github').keys.length, 3);
});

test('no text becomes an empty or a public signing key', () => {
  const set = keySetOf(
    ['whsec_', 'whsec_A', '====', '!!!!', 'whpk_AAAA'].map((key, index) => [`k${index}`, key]),
  );
  assert.deepEqual(signingKeysOf(set, 'standard').keys, []);
});

test("Slack's published example is signed, until its time is up", (t) => {
  const body =
    'token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar' +
    '&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com' +
    '%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN' +
    '&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c';
  const headers = new Map([
    ['x-slack-request-timestamp', '1531420618'],
    ['x-slack-signature', 'v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503'],
  ]);
  const checkAfter = (seconds) => {
    t.mock.method(Date, 'now', () => (1531420618 + seconds) * 1000);
    return signatureCheck('slack', [Buffer.from('8f742231b10e8888abcd99yyyzzz85a5')], headers);
  };
  const check = checkAfter(300);
  check.update(Buffer.from(body));
  assert.equal(check.isSigned(), true);
  assert.match(checkAfter(301).reason, /timestamp/);
});

test("one owner's queue delays no other, and a body larger than a share goes alone", () => {
  const [budget, served] = [new SharedBudget(100), []];
  const claim = (owner, bytes) => budget.claim(owner, bytes, () => served.push(`${owner} ${bytes}`));
  const flood = [claim('flood', 30), claim('flood', 30), claim('flood', 30)];
  const other = claim('other', 40);
  const large = claim('large', 500);
  assert.deepEqual(served.splice(0), ['flood 30', 'other 40']);
  other();
  flood[0]();
  assert.deepEqual(served.splice(0), ['large 500']);
  large();
  assert.deepEqual(served, ['flood 30']);
});

test("a Secret's unquoted digits stay as they are written", () => {
  const { value } = parseYamlDocument('stringData: {a: 0123456, b: 12e3}\nport: 80');
  assert.deepEqual(value, { stringData: { a: '0123456', b: '12e3' }, port: 80 });
});

test('large key sets get the spare shares, in large steps and within the budget', () => {
  const divide = (...callers) => [
    ...new LimitShares(800).divide(new Map(callers.map((count, at) => [`t${at}`, roomFor(count)]))).values(),
  ];
  assert.deepEqual(divide(0, 5, 300), [100, 100, 512]);
  assert.deepEqual(divide(0, 60, 500), [100, 100, 512]);
  assert.deepEqual(divide(300, 300, 120), [512, 100, 128]);
});
