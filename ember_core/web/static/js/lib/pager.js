import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { counted, number } from "./format.js";
import { place } from "./router.js";
import { button, notice } from "./ui.js";

/**
 * A list that grows by pages. It resolves after the first, or after Back with as many rows as it had.
 * The server ends a page early while it scans for freshness, so this asks on until it has something to show.
 * With `nouns`, a line above it counts the rows.
 */
export async function pager(path, params, row, { nouns, wanted = () => true } = {}) {
  const lengths = (place().lengths ??= {});
  const name = JSON.stringify([path, params]);
  const [notes, count, list] = [h(".notes"), h("p.tally"), h(".rows")];
  const seen = new Set(); // what arrives between two pages pushes old rows onto the next
  let [after, total] = ["", null];
  const grow = async (length) => {
    while (list.childElementCount < length && after !== null && wanted()) {
      const page = await get(path, { ...params, after });
      if (!after) fill(notes, page.notes?.map((note) => notice(note, "warn")) ?? []);
      const unseen = page.items.filter((item) => !seen.has(identity(item)));
      unseen.forEach((item) => seen.add(identity(item)));
      list.append(...unseen.map(row));
      [after, total] = [page.next, page.total ?? total];
    }
    const shown = (lengths[name] = list.childElementCount);
    next.hidden = after === null;
    list.hidden = !shown;
    fill(count, nouns && shown > 0 && tally(shown, after === null ? shown : total, nouns));
  };
  const next = button("Show more", () => grow(list.childElementCount + 1), { style: "more", reveals: true });
  await grow(lengths[name] || 1);
  return Object.assign(h("", notes, count, list, next), { isEmpty: list.hidden });
}

const identity = (item) => JSON.stringify(item);

function tally(shown, total, nouns) {
  if (total === null) return `${counted(shown, ...nouns)} so far; there may be more`;
  return shown < total ? `${number(shown)} of ${counted(total, ...nouns)}` : counted(shown, ...nouns);
}
