import { Deck } from "../../deck/deck.js";
import { fill, h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { href, redraw } from "../../lib/router.js";
import { onSummary } from "../../lib/summary.js";
import { button, empty, header, notice, slot, tabs } from "../../lib/ui.js";
import { QUEUES } from "./queues.js";

const NO_FOLDER =
  "This workspace has no folder on this machine, so its memories cannot be checked against the code. " +
  "Run `ember serve` in a clone of it before you retire anything.";
const ALL_CLEAR =
  "Unfinished work, proposals and conflicts appear here, and so do memories whose code has changed. " +
  "If none ever do, run `ember doctor`.";

export function inbox(route) {
  const only = QUEUES.find((queue) => queue.name === route.path[0]);
  const counts = Object.fromEntries(QUEUES.map(({ name }) => [name, h("span.count")]));
  const entries = QUEUES.map(({ name, title }) => [name, href(`inbox/${name}`), title, counts[name]]);
  const warning = h(".notes");
  const deck = new Deck(only ? [only] : QUEUES, route);
  const arrived = h(
    ".arrived",
    { hidden: true },
    button("Show what has come in", () => redraw()),
  );
  const clear = only
    ? empty("check", `Nothing under ${only.title}`, "The other tabs show how much waits there.")
    : empty("check", "Nothing to review", ALL_CLEAR);
  const body = slot(async () => {
    await deck.open(route.detail.restored);
    const piles = deck.piles.map((pile) => pile.element);
    return h(".inbox", piles, h(".all-clear", clear), deck.bulk);
  });
  onSummary((summary) => {
    if (!summary) return;
    showCounts(counts, summary.waiting);
    fill(warning, !summary.has_folder && notice(NO_FOLDER, "warn"));
    // Cards never move under someone who is about to press a key, so what is new is only offered.
    arrived.hidden = Boolean(body.ariaBusy) || !deck.piles.some((pile) => lacksSome(pile, summary.waiting));
  }, route.signal);
  return [
    header("Inbox", "What waits for your decision.", arrived),
    warning,
    tabs([["all", href("inbox"), "All"], ...entries], only?.name ?? "all"),
    body,
  ];
}

function lacksSome(pile, waiting) {
  return !pile.hasMore && waiting[pile.section.name] > pile.cards.filter((card) => card.isShown).length;
}

function showCounts(places, waiting) {
  for (const [name, place] of Object.entries(places)) {
    const more = name === "changed" && waiting.more ? "+" : "";
    fill(place, waiting[name] > 0 && number(waiting[name]) + more);
  }
}
