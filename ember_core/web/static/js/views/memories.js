// The ledger: every memory, searched and filtered.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, marked } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { pager } from "../lib/pager.js";
import { current, href, remember } from "../lib/router.js";
import { button, empty, facts, header, searchBox, select, slot } from "../lib/ui.js";
import { openEditor } from "../memory/editor.js";
import { badges, kindLabel, KINDS, origin } from "../memory/parts.js";
import { memoryPage } from "./memory.js";

const PREVIEW = 600;
const FILTERS = {
  kind: [["", "Any kind"], ...KINDS],
  status: [
    ["", "Active"],
    "pending",
    "superseded",
    "archived",
    "rejected",
    "forgotten",
    ["any", "Any status"],
  ],
  freshness: [["", "Any freshness"], "fresh", "drifted", "stale", "unanchored"],
};
const newMemory = () => button("New memory", () => openEditor(), { style: "primary", icon: "plus" });
const NOTHING_YET =
  "Write one here, ask an agent to remember something, or bring your notes in with `ember import`.";

export function memories(route) {
  if (route.path.length) return memoryPage(route);
  const { params } = route;
  const results = slot(() => list(route.signal));
  const filterBy = (name) => (value) => {
    remember({ [name]: value });
    results.show(() => list(route.signal));
  };
  const onchange = (event) => filterBy("pinned")(event.target.checked ? "true" : "");
  const allFiles = href("memories", { ...params, file: "" });
  return [
    header("Memories", "What your agents know about this workspace.", newMemory()),
    h(
      ".toolbar",
      searchBox("Search by words, meaning, file or id", params.q, filterBy("q")),
      Object.entries(FILTERS).map(([name, options]) =>
        select(name, options, params[name] ?? "", filterBy(name)),
      ),
      slot(() => tagChooser(params.tag, filterBy("tag"))),
      h("label.tick", h("input", { type: "checkbox", checked: Boolean(params.pinned), onchange }), "Pinned"),
      params.file && h("a.button", { href: allFiles, title: "Any file" }, params.file, icon("cross")),
    ),
    results,
  ];
}

async function tagChooser(chosen, choose) {
  const options = (await get("tags").catch(() => [])).map(({ tag, count }) => [tag, `#${tag} (${count})`]);
  if (chosen && !options.some(([tag]) => tag === chosen)) options.unshift([chosen, `#${chosen}`]);
  return options.length > 0 && select("tag", [["", "Any tag"], ...options], chosen ?? "", choose);
}

async function list(signal) {
  const address = location.hash;
  const { q, kind, status, freshness, pinned, tag, file } = current().params;
  const filters = { q, kind, status, freshness, pinned, tag, file };
  const wanted = () => !signal.aborted && location.hash === address;
  const nouns = ["memory", "memories"];
  const rows = await pager("memories", filters, (memory) => row(memory, q), { nouns, wanted });
  if (!rows.isEmpty) return rows;
  if (!Object.values(filters).some(Boolean))
    return empty("memories", "No memories yet", NOTHING_YET, newMemory());
  return [rows, empty("search", "No memory matches", "Try other words, or choose “Any status”.")];
}

function row(memory, query) {
  const [file, ...others] = memory.files;
  const place = file && h("span.mono", others.length ? `${file} +${others.length}` : file);
  return h(
    "a.row.memory",
    { href: href(`memories/${memory.id}`) },
    kindLabel(memory.kind),
    h(
      "",
      h(
        "p.clamp",
        memory.title && [h("strong", memory.title), " "],
        marked(memory.content.slice(0, PREVIEW), query),
      ),
      facts(origin(memory), ago(memory.created_at), place, memory.tags.map((tag) => `#${tag}`).join(" ")),
    ),
    h(".badges", badges(memory)),
  );
}
