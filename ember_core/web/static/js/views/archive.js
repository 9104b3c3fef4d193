// Past sessions: list them, search them, and read around a hit.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, marked, short } from "../lib/format.js";
import { pager } from "../lib/pager.js";
import { current, href, remember } from "../lib/router.js";
import { badge, empty, facts, header, searchBox, select, slot } from "../lib/ui.js";
import { sessionPage } from "./session.js";

const ROLES = [["", "Any speaker"], "user", "assistant", "command", "error", "note"];
const PERIODS = [
  ["", "Any time"],
  ["7d", "Last week"],
  ["30d", "Last month"],
  ["1y", "Last year"],
];
const NOTHING_YET =
  "Sessions are archived as they end. `ember import-history` brings in those you have had already.";

export function archive({ params }) {
  if (params.session) return sessionPage(params);
  const results = slot(() => list());
  const filterBy = (name) => (value) => {
    remember({ [name]: value });
    speaker.hidden = !current().params.q;
    results.show(() => list());
  };
  const speaker = select("Speaker", ROLES, params.role ?? "", filterBy("role"));
  speaker.hidden = !params.q;
  return [
    header("Archive", "Past sessions, as they were said. Agents see them only when they search."),
    h(
      ".toolbar",
      searchBox("Search past sessions", params.q, filterBy("q")),
      speaker,
      select("Period", PERIODS, params.since ?? "", filterBy("since")),
    ),
    results,
  ];
}

async function list() {
  const { q, role, since } = current().params;
  if (q) {
    const hits = await get("archive/search", { q, role, since });
    const rows = h(
      ".rows",
      hits.map((hit) => hitRow(hit, { q, role, since })),
    );
    return hits.length
      ? rows
      : empty("search", "Nothing matches", "Try other words, any speaker or any time.");
  }
  const rows = await pager("archive/sessions", { since }, sessionRow);
  return rows.isEmpty() ? empty("archive", "No sessions here", NOTHING_YET) : rows;
}

function sessionRow({ session, title, type, agent, turns, ended }) {
  return h(
    "a.row",
    { href: href("archive", { session }) },
    h("", h("p.clamp", title || short(session)), facts(agent, counted(turns, "turn"), ago(ended))),
    type !== "conversation" && badge(type, ""),
  );
}

function hitRow({ session, turn, role, text, agent, time }, search) {
  return h(
    "a.row.memory",
    { href: href("archive", { ...search, session, turn }) },
    h(`span.kind.${role}`, role),
    h(
      "",
      h("p", marked(text, search.q)),
      facts(agent, ago(time), h("span.mono", short(session)), `turn ${turn}`),
    ),
  );
}
