// Pairs of memories that seem to repeat or contradict each other.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { capital } from "../../lib/format.js";
import { badge } from "../../lib/ui.js";
import { badges, memoryText, provenance } from "../../memory/parts.js";

const keepOnly = (key, side) => ({
  key,
  label: "Keep only this",
  message: `Kept the ${side ? "newer" : "older"} memory, and retired the other.`,
  decisions: (...pair) => pair.map((memory, at) => ({ action: at === side ? "leave" : "forget", memory })),
});
const KEEP_BOTH = {
  key: "b",
  label: "Keep both",
  message: "Kept both memories.",
  leaves: true,
  decisions: (...pair) => pair.map((memory) => ({ action: "keep-both", memory })),
};

export const CONFLICTS = {
  name: "conflicts",
  title: "Conflicts",
  meaning: "Both are in use until you choose",
  style: "conflict",
  page: (after) => get("conflicts", { after }),
  holds: (...pair) => pair.every(({ status }) => status === "active"),
  choices: () => [keepOnly("h", 0), keepOnly("l", 1), KEEP_BOTH],
  draw,
};

function draw({ item: { kind, reason }, memories, buttons }) {
  const side = (memory, at) =>
    h(
      ".side",
      h("header", h("strong", at ? "Newer" : "Older"), badges(memory), provenance(memory)),
      memoryText(memory),
      h(".choices", buttons[at]),
    );
  return [
    h("header", badge(kind, "warn"), h("span.muted", capital(reason)), h(".choices", buttons[2])),
    memories.map(side),
  ];
}
