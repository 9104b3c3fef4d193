import { dialog } from "./lib/dialog.js";
import { fill, h } from "./lib/dom.js";
import { capital, number, short } from "./lib/format.js";
import { icon } from "./lib/icons.js";
import { current, go, href } from "./lib/router.js";
import { onSummary } from "./lib/summary.js";
import { badge, button, definitions, select } from "./lib/ui.js";

const SHORTCUTS = [
  ["j k", "Next and previous card"],
  ["a", "Approve, keep, or confirm that it still holds"],
  ["r", "Reject, retire or drop"],
  ["e", "Edit"],
  ["p", "Pin or unpin"],
  ["s", "Share with your team"],
  ["h l b", "In a conflict, keep the older, the newer, or both"],
  ["↵", "Say that you have read a card that changed"],
  ["o", "Open"],
  ["x X", "Select this card, or all that are shown"],
  ["u", "Undo"],
  ["n", "New memory"],
  ["/", "Search"],
  ["1 2 3 4 5 6", "Home, Inbox, Memories, Activity, Archive, Code"],
];

const workspace = h(".workspace");
const counts = { inbox: h("span.count.waiting"), memories: h("span.count") };
const root = document.documentElement;
let shown = "";

root.dataset.theme = localStorage.theme ?? "";

export function drawSidebar(names, active) {
  const entry = (name) =>
    h(
      "a",
      { href: href(name), "aria-current": name === active && "page" },
      icon(name),
      h("span.name", capital(name)),
      counts[name],
    );
  fill(
    document.getElementById("sidebar"),
    h("a.brand", { href: href("home") }, h("img", { src: "/icon.svg", alt: "" }), "Ember"),
    workspace,
    h("nav", { "aria-label": "Views" }, names.map(entry)),
    h(
      "footer",
      button("Theme", switchTheme, { style: "quiet", icon: "theme" }),
      button("Keys", showShortcuts, { style: "quiet.keys", icon: "keyboard" }),
    ),
  );
}

onSummary((summary) => {
  if (JSON.stringify(summary) === shown) return;
  shown = JSON.stringify(summary);
  if (!summary)
    return fill(workspace, current().params.w && h("a.button", { href: "#/home" }, "Default workspace"));
  const { more, ...queues } = summary.waiting;
  const waiting = Object.values(queues).reduce((sum, count) => sum + count);
  fill(counts.inbox, waiting > 0 && number(waiting) + (more ? "+" : ""));
  fill(counts.memories, summary.active > 0 && number(summary.active));
  const choose = (w) => go(current().path[0] ?? "home", { w });
  fill(
    workspace,
    select("Workspace", summary.workspaces.map(labelled), summary.workspace, choose),
    summary.branch && h(".branch", icon("branch"), h("span", summary.branch)),
    summary.paused && badge("paused", "warn"),
  );
});

function labelled({ id, name, pending, current: isCurrent }, _, all) {
  const namesake = all.some((other) => other.name === name && other.id !== id);
  return [id, name + (namesake ? ` ${short(id)}` : "") + (pending && !isCurrent ? ` (${pending})` : "")];
}

/** Going back to the system's own theme follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = wanted === system ? "" : wanted;
}

export function showShortcuts() {
  const keys = (names) => names.split(" ").map((name) => h("kbd", name));
  dialog("Keys", definitions(SHORTCUTS.map(([names, meaning]) => [keys(names), meaning])));
}
