// The map of a repository, and the decisions recorded in it.

import { h } from "../../lib/dom.js";
import { ago, counted, marked, prose } from "../../lib/format.js";
import { remember } from "../../lib/router.js";
import { empty, facts, panel, searchBox, slot } from "../../lib/ui.js";
import { codeHref, getCode } from "./repository.js";

const NO_DECISIONS = "Ember looks in decision records, design notes, and commit messages that give a reason.";

const fileLink = (path, line, label = path) =>
  h("a.mono", { href: codeHref("files", { path, line }) }, label);
const item = (title, aside, ...below) => h("li", h(".spread", title, h("span.muted", aside)), below);
const about = (summary) => summary && h("p.muted", prose(summary));
const list = (title, items) => items.length > 0 && panel(title, h("ul.items", items));

export async function map() {
  const { result } = await getCode("map");
  const language = ({ language: name, lines }) =>
    item(h("span", name), counted(lines, "line"), h(".share", { "--share": lines / result.lines }));
  const keyFile = ({ path, referenced_by: users, summary, symbols }) =>
    item(
      fileLink(path),
      users > 0 && `used by ${counted(users, "file")}`,
      about(summary),
      h(".chips", symbols.map(symbol(path))),
    );
  const symbol =
    (path) =>
    ({ name, line }) =>
      h("span.chip", fileLink(path, line, name));
  const folder = ({ path, files, summary }) =>
    item(h("span.mono", path), counted(files, "file"), about(summary));
  return h(
    ".columns",
    h(
      ".stack",
      result.summary && panel("Summary", h("p", prose(result.summary))),
      list("Key files", result.key_files.map(keyFile)),
    ),
    h(
      ".stack",
      list("Languages", result.languages.map(language)),
      list(
        "Entry points",
        result.entry_points.map(({ path, why }) => h("li", fileLink(path), about(why))),
      ),
      list("Folders", result.directories.map(folder)),
    ),
  );
}

export function decisions({ q }) {
  const find = (query) => async () => {
    const { result } = await getCode("decisions", { q: query });
    return result.length
      ? h(
          ".rows",
          result.map((each) => decision(each, query)),
        )
      : empty("branch", "No decisions found", NO_DECISIONS);
  };
  const results = slot(find(q));
  const run = (query) => {
    remember({ q: query });
    results.show(find(query));
  };
  return [h(".toolbar", searchBox("Search decisions", q, run)), results];
}

function decision({ source, title, text, date, path, commit, author }, query) {
  return h(
    ".row.memory",
    h(`span.kind.${path ? "decision" : ""}`, source),
    h(
      "",
      h("p", h("strong", marked(title, query))),
      text && h(".text", h("p", marked(text, query))),
      facts(path ? fileLink(path) : h("span.mono", commit.slice(0, 7)), author, date && ago(date)),
    ),
  );
}
