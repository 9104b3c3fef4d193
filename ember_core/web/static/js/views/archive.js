// Past sessions: list them, search them, and read around a hit.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, marked, short } from "../lib/format.js";
import { pager } from "../lib/pager.js";
import { current, href, place, remember } from "../lib/router.js";
import { badge, button, empty, facts, header, searchBox, select, slot } from "../lib/ui.js";
import { sessionPage } from "./session.js";

const ROLES = [["", "Any speaker"], "user", "assistant", "command", "error", "note"];
const PERIODS = [
  ["", "Any time"],
  ["7d", "Last week"],
  ["30d", "Last month"],
  ["1y", "Last year"],
];
const STEP = 40;
const MOST = 200;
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
  if (q) return found({ q, role, since });
  const rows = await pager("archive/sessions", { since }, sessionRow, { nouns: ["session"] });
  return rows.isEmpty ? empty("archive", "No sessions here", NOTHING_YET) : rows;
}

/** A search ranks every turn, so it has no last match: it shows the best, and more on request. */
async function found(search) {
  const lengths = (place().lengths ??= {});
  const name = JSON.stringify(search);
  const limit = lengths[name] ?? STEP;
  const nearest = await get("archive/search", { ...search, limit });
  const hits = nearest.filter((hit) => hit.matches);
  if (!hits.length) return empty("search", "Nothing matches", "Try other words, any speaker or any time.");
  const showMore = async () => {
    lengths[name] = limit + STEP;
    element.replaceWith(await found(search));
  };
  const isCut = hits.length === limit;
  const narrow = limit >= MOST && ". To see others, choose a speaker or a period";
  const element = h(
    "",
    h("p.tally", isCut ? [`The best ${limit} turns`, narrow] : counted(hits.length, "turn")),
    h(
      ".rows",
      hits.map((hit) => hitRow(hit, search)),
    ),
    isCut && limit < MOST && button("Show more", showMore, { style: "more", reveals: true }),
  );
  return element;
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
