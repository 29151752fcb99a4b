/** A radix trie over paths. It branches by code point, so no prefix ends inside a surrogate pair. */

export interface TrieNode<Value> {
  readonly prefix: string;
  readonly value: Value;
  /** By the code point that follows `prefix`. */
  children?: Map<number, TrieNode<Value>>;
}

function branchOf(parent: TrieNode<unknown>, text: string): number {
  return text.codePointAt(parent.prefix.length) ?? -1;
}

function attach<Value>(parent: TrieNode<Value>, child: TrieNode<Value>): TrieNode<Value> {
  (parent.children ??= new Map<number, TrieNode<Value>>()).set(branchOf(parent, child.prefix), child);
  return child;
}

function sharedLength(a: string, b: string, from: number): number {
  let length = from;
  for (;;) {
    const code = a.codePointAt(length);
    if (code === undefined || code !== b.codePointAt(length)) return length;
    length += code > 0xffff ? 2 : 1;
  }
}

/** The nodes whose prefix begins `text`, from the root down. */
export function* nodesAlong<Value>(root: TrieNode<Value>, text: string): Generator<TrieNode<Value>> {
  let node: TrieNode<Value> | undefined = root;
  while (node && text.startsWith(node.prefix)) {
    yield node;
    node = node.children?.get(branchOf(node, text));
  }
}

/** The node for exactly `prefix`, made if need be. `visit` sees each node on the way, that one included. */
export function nodeAt<Value>(
  root: TrieNode<Value>,
  prefix: string,
  newValue: () => Value,
  visit?: (value: Value) => void,
): TrieNode<Value> {
  let node = root;
  for (;;) {
    visit?.(node.value);
    if (node.prefix.length === prefix.length) return node;
    const child = node.children?.get(branchOf(node, prefix));
    const length = child ? sharedLength(child.prefix, prefix, node.prefix.length) : prefix.length;
    if (child?.prefix.length === length) {
      node = child;
    } else {
      node = attach(node, { prefix: prefix.slice(0, length), value: newValue(), children: undefined });
      if (child) attach(node, child);
    }
  }
}

/** Takes out a child that holds nothing, unless the trie branches there. */
export function prune<Value>(parent: TrieNode<Value>, child: TrieNode<Value>): void {
  if (child.children && child.children.size > 1) return;
  const [heir] = child.children?.values() ?? [];
  if (heir) attach(parent, heir);
  else parent.children?.delete(branchOf(parent, child.prefix));
}
