// The tree with its summaries, beside the file that is open.

import { fill, h } from "../../lib/dom.js";
import { counted, prose } from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { remember } from "../../lib/router.js";
import { empty, slot } from "../../lib/ui.js";
import { getCode } from "./repository.js";
import { sourceBlock } from "./source.js";

const LINES = 400;
const LINES_BEFORE = 8;
const ICONS = { directory: "folder", file: "file" };
const CHOOSE = "Your agent can add a summary to each part: `ember code bootstrap` shows how.";

export function files({ path, line, end }) {
  const viewer = slot(() =>
    path ? file(path, Number(line) || 0, Number(end) || 0) : empty("file", "Choose a file", CHOOSE),
  );
  const choose = (node, label) => {
    const [first, last] = node.kind === "file" ? [] : [node.start_line, node.end_line];
    remember({ path: node.path, line: first, end: last });
    viewer.show(() => file(node.path, first ?? 0, last ?? 0, node));
    tree.querySelector("[aria-current]")?.removeAttribute("aria-current");
    label.setAttribute("aria-current", "true");
  };
  const tree = h("nav.tree", { "aria-label": "Files" }, branches("", path ?? "", choose));
  return h(".explorer", tree, viewer);
}

function branches(address, opened, choose) {
  return slot(async () =>
    (await getCode("tree", { address })).result.children.map((node) => branch(node, opened, choose)),
  );
}

function branch(node, opened, choose) {
  const { kind, name, summary, address } = node;
  const onclick = () => kind !== "directory" && choose(node, label);
  const label = h(
    node.child_count ? "summary.node" : "button.node",
    { onclick, title: summary, "aria-current": address === opened && "true" },
    h("span.twisty", node.child_count > 0 && icon("next")),
    ICONS[kind] && icon(ICONS[kind]),
    h("span", h(`span.${ICONS[kind] ? "" : "mono"}`, name), summary && h("small", summary)),
  );
  if (!node.child_count) return label;
  const inside = h(".inside");
  const ontoggle = () => inside.hasChildNodes() || fill(inside, branches(address, opened, choose));
  return h(
    "details",
    { open: `${opened}/`.startsWith(`${address.replace(/\/$/, "")}/`), ontoggle },
    label,
    inside,
  );
}

async function file(path, line, end, node = {}) {
  const first = line > 2 * LINES_BEFORE ? line - LINES_BEFORE : 1;
  const { result } = await getCode("source", { path, first, last: first + LINES - 1 });
  if (!result.lines.length && first > 1) return file(path, 0, 0, node); // it has shrunk since the link was made
  const about = [node.summary, node.description].filter(Boolean).join(" ");
  return h(
    "article.hit",
    h("header", h("strong.mono", path), h("span.muted", counted(result.total_lines, "line"))),
    about && h("p.summary", prose(about)),
    sourceBlock(result, { isMarked: (number) => number >= line && number <= (end || line), step: LINES }),
  );
}
