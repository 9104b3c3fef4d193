// Reading what site.py wrote. Every address is relative, so the page works under any path.

async function fetched(address, options) {
  const response = await fetch(new URL(address, import.meta.url), options);
  if (!response.ok) throw new Error(`${address} could not be loaded (${response.status}).`);
  return response;
}

export const site = await (await fetched("ember-site.json", { cache: "no-cache" })).json();

const parts = new Map();

/** One data file, loaded once. Its address names the commit, so that no cache mixes two versions. */
export function part(name) {
  if (!parts.has(name)) {
    const loading = fetched(`data/${name}.bin?${site.commit.slice(0, 8)}-${site.tokens}`).then((response) =>
      new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).json(),
    );
    loading.catch(() => parts.delete(name));
    parts.set(name, loading);
  }
  return parts.get(name);
}

function crc32(text) {
  let sum = -1;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

/** What the table `files`, `terms` or `names` has under a key, if anything. */
export async function lookUp(table, key) {
  const rows = await part(`${table}/${crc32(key) % site.parts[table]}`);
  return rows.find(([own]) => own === key)?.[1];
}

export async function chunk(key) {
  const rows = await part(`chunks/${Math.floor(key / site.chunksPerPart)}`);
  const [path, role, start, end, kind, symbol, implementation] = rows[key];
  return { key, path, role, start, end, kind, symbol, implementation };
}
