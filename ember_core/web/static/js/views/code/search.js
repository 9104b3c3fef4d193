// Search and Ask: both answer with numbered pieces of source.

import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { prose } from "../../lib/format.js";
import { place, remember } from "../../lib/router.js";
import { badge, empty, notice, searchBox, slot } from "../../lib/ui.js";
import { codeHref, getCode, repo } from "./repository.js";
import { sourceBlock } from "./source.js";

const OTHER_WORDS = "Try the words that the code would use.";

export function search({ q }) {
  const invitation = () =>
    empty(
      "search",
      "Search the code",
      "Describe what it does, as in “where are retries handled”, or give a name.",
    );
  const find = (query) => async () => {
    if (!query) return invitation();
    const { result, matches, notes } = await getCode("search", { q: query });
    const hits = result.map((hit, at) => hitBlock(hit, at + 1));
    const nearest =
      hits.length > 0 && h("details.nearest", h("summary", "Show the nearest anyway"), h(".stack", hits));
    return h(
      ".stack",
      notes.map((note) => notice(note)),
      matches && hits.length ? hits : [empty("search", "Nothing matches", OTHER_WORDS), nearest],
    );
  };
  return searching("Search by meaning or by name", q, find, find(q));
}

// An answer may cost a model call, so a link only fills in the question.
export function ask({ q }) {
  const advice =
    "Press Enter to get the sources that answer it. With a model switched on, Ember also writes the answer.";
  const invitation = () => empty("code", "Ask about the code", advice);
  const here = place();
  const answer = (question) => async () => {
    if (!question) return invitation();
    const asked = { q: question, repo: repo() };
    here.answer = { ...asked, ...(await post("code/ask", asked)) };
    return answered(here.answer);
  };
  const opening = () => (q && here.answer?.q === q ? answered(here.answer) : invitation());
  return searching("Ask a question about this code", q, answer, opening, { live: false });
}

function answered({ result, notes }) {
  if (result.mode === "abstained") return empty("search", "Nothing matches", result.notice);
  const sources = result.sources.map((source) => hitBlock(source, source.number));
  return h(
    ".stack",
    result.answer && h("section.panel.text", h("p", cited(result.answer, sources))),
    [result.notice, ...notes].map((note) => notice(note)),
    sources,
  );
}

function searching(placeholder, query, loader, opening, options) {
  const results = slot(opening);
  const run = (q) => {
    remember({ q });
    results.show(loader(q));
  };
  return [h(".toolbar", searchBox(placeholder, query, run, options)), results];
}

/** The answer, with each [n] as a button that scrolls to its source. */
function cited(answer, sources) {
  return answer.split(/(?<![\w`])\[(\d+)\]/).map((part, at) => {
    if (at % 2 === 0) return prose(part);
    const onclick = () => sources[part - 1]?.querySelector(".marked")?.scrollIntoView({ block: "center" });
    return h("button.number", { type: "button", onclick, "aria-label": `Source ${part}` }, part);
  });
}

function hitBlock(hit, number) {
  const { path, symbol, summary } = hit;
  const marked = hit.cited_lines?.length ? hit.cited_lines : [hit.line];
  const [line] = marked;
  return h(
    "article.hit",
    h(
      "header",
      h("span.number", number),
      h("a.mono", { href: codeHref("files", { path, line }) }, `${path}:${line}`),
      symbol && h("span.mono.muted", symbol),
      hit.cited && badge("cited", "fresh"),
    ),
    summary && h("p.summary", prose(summary)),
    sourceBlock(hit, { isMarked: (number) => marked.includes(number) }),
  );
}
