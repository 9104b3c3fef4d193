// The ledger: every memory, searched and filtered.

import { h } from "../lib/dom.js";
import { ago, marked } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { pager } from "../lib/pager.js";
import { current, href, remember } from "../lib/router.js";
import { badge, button, empty, facts, header, searchBox, select, slot } from "../lib/ui.js";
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
let lastFilters = {};

export function memories(route) {
  if (route.path.length) return memoryPage(route, href("memories", lastFilters));
  const { params } = route;
  const results = slot(() => list(route.signal));
  const filterBy = (name) => (value) => {
    remember({ [name]: value });
    results.show(() => list(route.signal));
  };
  const onchange = (event) => filterBy("pinned")(event.target.checked ? "true" : "");
  return [
    header("Memories", "What your agents know about this workspace.", newMemory()),
    h(
      ".toolbar",
      searchBox("Search by words, meaning or id", params.q, filterBy("q")),
      Object.entries(FILTERS).map(([name, options]) =>
        select(name, options, params[name] ?? "", filterBy(name)),
      ),
      h("label.tick", h("input", { type: "checkbox", checked: Boolean(params.pinned), onchange }), "Pinned"),
      params.tag && h("a.button", { href: href("memories") }, `#${params.tag}`, icon("cross")),
    ),
    results,
  ];
}

async function list(signal) {
  const { q, kind, status, freshness, pinned, tag } = current().params;
  const filters = (lastFilters = { q, kind, status, freshness, pinned, tag });
  const wanted = () => !signal.aborted && filters === lastFilters;
  const rows = await pager("memories", filters, (memory) => row(memory, q), { wanted });
  if (!rows.isEmpty()) return rows;
  if (Object.values(filters).some(Boolean)) {
    return empty("search", "No memory matches", "Try other words, or choose “Any status”.");
  }
  const advice =
    "Write one here, ask an agent to remember something, or bring your notes in with `ember import`.";
  return empty("memories", "No memories yet", advice, newMemory());
}

function row(memory, query) {
  const [file, ...others] = memory.files;
  const place = file && h("span.mono", others.length ? `${file} +${others.length}` : file);
  const unreviewed = memory.status === "active" && !memory.reviewed_at;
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
    h(".badges", unreviewed && badge("unreviewed"), badges(memory)),
  );
}
