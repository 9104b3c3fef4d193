import { get, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, counted, number, prose, short } from "../../lib/format.js";
import { redraw } from "../../lib/router.js";
import { toast } from "../../lib/toast.js";
import { badge, button, definitions, empty, facts } from "../../lib/ui.js";
import { memoryLink } from "../../memory/parts.js";

const TONES = { failed: "stale", unfinished: "warn" };
const NOTHING_YET =
  "After a session ends, Ember archives it, tidies up and proposes memories. `ember dream` does so now.";

export async function dreams() {
  const cycles = await get("dreams");
  return cycles.length
    ? h(".stack", cycles.map(cycle))
    : empty("moon", "No dream cycle has run", NOTHING_YET);
}

function cycle({ id, time, seconds, phases, changes, changed, linked, undone }) {
  const undo = async () => {
    const result = await post(`dreams/${id}/undo`);
    toast(
      `Took back ${counted(result.undone, "change")}.${result.kept ? ` Kept ${result.kept} changed again since.` : ""}`,
    );
    redraw();
  };
  const told = phases.map((phase) => [phase.name, outcome(phase)]).filter(([, text]) => text);
  const change = ({ id: memory, action, content }) =>
    h("li", badge(action, ""), memoryLink(memory, prose(content)));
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
    told.length ? definitions(told) : h("p.muted", "There was nothing to do."),
    changes.length > 0 && h("ul.served", changes.map(change)),
  );
}

function outcome({ state, counts, note }) {
  const done = Object.entries(counts).filter(([, amount]) => amount);
  if (!done.length && !TONES[state]) return null;
  const parts = done.map(([label, amount]) => `${label.replaceAll("_", " ")}: ${number(amount)}`);
  return facts(TONES[state] && badge(state, TONES[state]), parts, note && [prose(note)]);
}
