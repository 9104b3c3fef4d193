import { get } from "./api.js";
import { h } from "./dom.js";
import { button } from "./ui.js";

/**
 * A list that grows by pages; resolves after the first. `element.more()` adds the next.
 * The server ends a page early while it scans for freshness, so this asks on until it has something to show.
 */
export async function pager(path, params, row, { style = "rows", wanted = () => true } = {}) {
  const list = h(`.${style}`);
  const next = button("Show more", () => element.more(), { style: "more", reveals: true });
  const element = h("", list, next);
  let after = "";
  let loading;
  const load = async () => {
    let items = [];
    while (!items.length && after !== null && wanted()) {
      ({ items, next: after } = await get(path, { ...params, after }));
    }
    list.append(...items.map(row));
    next.hidden = after === null;
  };
  element.more = () => (loading ??= load().finally(() => (loading = null)));
  element.isEmpty = () => !list.childElementCount;
  await element.more();
  return element;
}
