// Pairs that the dream cycle took for repeats or contradictions.

import { get, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { capital } from "../../lib/format.js";
import { redraw } from "../../lib/router.js";
import { badge, button, empty, facts, slot } from "../../lib/ui.js";
import { performAndRedraw, steps } from "../../memory/actions.js";
import { memoryLink, memoryText } from "../../memory/parts.js";

export const CONFLICTS = { name: "conflicts", title: "Conflicts" };

export function conflicts({ alone }) {
  return slot(async () => {
    const flags = await get("flags");
    const title = h("h2", CONFLICTS.title, h("small", "Both are in use until you choose"));
    if (flags.length) return h("section.queue", title, h(".cards", flags.map(pair)));
    return (
      alone &&
      empty(
        "check",
        "No conflicts",
        "The dream cycle lists memories here that repeat or contradict each other.",
      )
    );
  });
}

function pair({ kind, reason, memories }) {
  const side = (memory, at) => {
    const keep = () => performAndRedraw("Retired", steps.forget([memories[1 - at]]));
    return h(
      ".side",
      facts(at ? "Newer" : "Older", memoryLink(memory.id)),
      memoryText(memory),
      button("Keep only this", keep),
    );
  };
  const keepBoth = async () => {
    await post("flags/dismiss", { ids: memories.map((memory) => memory.id) });
    redraw();
  };
  return h(
    "article.conflict",
    h("header", badge(kind, "warn"), h("span.muted", capital(reason)), button("Keep both", keepBoth)),
    memories.map(side),
  );
}
