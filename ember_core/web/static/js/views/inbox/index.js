import { fill, h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { href, redraw } from "../../lib/router.js";
import { onSummary } from "../../lib/summary.js";
import { toast } from "../../lib/toast.js";
import { button, header, notice, tabs } from "../../lib/ui.js";
import { QUEUES } from "./card.js";
import { conflicts, CONFLICTS } from "./conflicts.js";
import { Review } from "./review.js";

const TABS = [...QUEUES, CONFLICTS];
const NO_FOLDER =
  "This workspace has no folder on this machine, so all of its code looks deleted. " +
  "Run `ember serve` in a clone of it before you retire anything.";

export function inbox(route) {
  const only = TABS.find((tab) => tab.name === route.path[0]);
  const counts = Object.fromEntries(TABS.map((tab) => [tab.name, h("span.count")]));
  onSummary((summary) => summary && showCounts(counts, summary.waiting), route.signal);
  const warning = h("");
  onSummary(
    (summary) => fill(warning, summary?.has_folder === false && notice(NO_FOLDER, "warn")),
    route.signal,
  );
  watchForNews(route.signal);
  const entries = TABS.map(({ name, title }) => [name, href(`inbox/${name}`), title, counts[name]]);
  return [
    header("Inbox", "Decide what your agents remember. Drafts and proposals wait here until you do."),
    warning,
    tabs([["all", href("inbox"), "All"], ...entries], only?.name ?? "all"),
    only !== CONFLICTS && new Review(only ? [only] : QUEUES, route).element,
    (!only || only === CONFLICTS) && conflicts({ alone: Boolean(only) }),
  ];
}

/** On coming back to the window, offer what has arrived. Cards never move under someone about to press a key. */
function watchForNews(signal) {
  let known;
  let returned = false;
  addEventListener("focus", () => (returned = true), { signal });
  onSummary((summary) => {
    const waiting = summary && JSON.stringify(summary.waiting);
    const isNews = returned && known && waiting && waiting !== known;
    [known, returned] = [waiting, false];
    if (!isNews) return;
    if (document.querySelector(".card"))
      toast("The inbox has changed.", { action: button("Refresh", () => redraw()) });
    else redraw();
  }, signal);
}

function showCounts(places, waiting) {
  for (const [name, place] of Object.entries(places)) {
    const more = name === "changed" && waiting.more ? "+" : "";
    fill(place, waiting[name] > 0 && number(waiting[name]) + more);
  }
}
