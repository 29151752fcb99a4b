const TIMEOUT_MS = 15_000;

export async function get(name, query) {
  const response = await fetch(`api/${name}?${new URLSearchParams(query)}`, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const data = await response.json();
  if (!response.ok) throw new Error(data.error);
  return data;
}

/** Returns a function that fetches, and calls `draw` if the data has changed, so that selected text stays selected. */
export function follow(name, draw) {
  let latest = 0;
  let drawn;
  return async (query) => {
    const turn = ++latest;
    const data = await get(name, query);
    const text = JSON.stringify([query, data]);
    if (turn !== latest || text === drawn) return;
    drawn = text;
    draw(data);
  };
}
