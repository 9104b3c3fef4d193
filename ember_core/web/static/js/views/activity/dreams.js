// What each dream cycle did, in every workspace.

import { get, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, counted, number, prose, short } from "../../lib/format.js";
import { place, redraw } from "../../lib/router.js";
import { toast } from "../../lib/toast.js";
import { badge, button, definitions, empty, facts } from "../../lib/ui.js";
import { memoryLink } from "../../memory/parts.js";

const STEP = 20;
const MOST = 200;
const TONES = { failed: "stale", unfinished: "warn" };
const NOTHING_YET =
  "After a session ends, Ember archives it, tidies up and proposes memories. `ember dream` does so now.";

export async function dreams() {
  const here = place();
  const limit = here.cycles ?? STEP;
  const cycles = await get("dreams", { limit });
  if (!cycles.length) return empty("moon", "No dream cycle has run", NOTHING_YET);
  const showMore = () => {
    here.cycles = limit + STEP;
    redraw();
  };
  const cut = cycles.length === limit && [
    h("p.tally", `These are the newest ${limit} cycles.`),
    limit < MOST && button("Show more", showMore, { style: "more" }),
  ];
  return h(".stack", cycles.map(cycle), cut);
}

function cycle({ id, time, seconds, phases, changes, changed, linked, undone }) {
  const undo = async () => {
    const result = await post(`dreams/${id}/undo`);
    const kept = result.kept ? ` Kept ${result.kept} that changed again since.` : "";
    toast(`Took back ${counted(result.undone, "change")}.${kept}`);
    redraw();
  };
  const told = phases.map((phase) => [phase.name, outcome(phase)]).filter(([, text]) => text);
  const unlisted = changed - changes.length;
  return h(
    "section.panel.cycle",
    h(
      "header",
      h("h2", ago(time)),
      facts(
        h("span.mono", short(id)),
        `${seconds.toFixed(1)} s`,
        linked > 0 && `${counted(linked, "link")} made`,
      ),
      undone ? badge("undone") : changed + linked > 0 && button("Undo this cycle", undo),
    ),
    told.length ? definitions(told) : h("p.muted", "The phases that ran found nothing to do."),
    changes.length > 0 && h("ul.served", changes.map(action)),
    unlisted > 0 && h("p.tally", `${counted(unlisted, "more change is", "more changes are")} not listed.`),
    skipped(phases),
  );
}

function action({ id, change, action: name, content, workspace, undone }) {
  const undo = async () => {
    await post("dreams/undo-action", { change, memory: id });
    toast("Took back 1 change.");
    redraw();
  };
  return h(
    "li",
    badge(name, ""),
    memoryLink(id, prose(content)),
    h("span.place", workspace),
    undone ? badge("undone") : button("Undo", undo, { style: "quiet.small" }),
  );
}

function outcome({ state, counts, note }) {
  const done = Object.entries(counts).filter(([, amount]) => amount);
  if (!done.length && !TONES[state]) return null;
  const parts = done.map(([label, amount]) => `${label.replaceAll("_", " ")}: ${number(amount)}`);
  return facts(TONES[state] && badge(state, TONES[state]), parts, note && [prose(note)]);
}

/** One line for each reason. */
function skipped(phases) {
  const byReason = Map.groupBy(
    phases.filter(({ state }) => state === "skipped"),
    ({ note }) => note,
  );
  return [...byReason].map(([reason, group]) =>
    h("p.tally", `Skipped ${group.map(({ name }) => name).join(", ")}. `, prose(reason)),
  );
}
