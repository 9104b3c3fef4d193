// The sections of the inbox, and the card that shows one memory with its evidence.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { approve, confirm, edit, forget, reject, share } from "../../memory/choices.js";
import { evidence } from "../../memory/evidence.js";
import { badges, fileChip, hasChanged, kindLabel, memoryText, provenance } from "../../memory/parts.js";
import { CONFLICTS } from "./conflicts.js";

const PAGE = 20;
const listed = (filter) => (after) => get("memories", { ...filter, limit: PAGE, after });
const proposal = (memory) => [approve(), edit(), reject(), share(memory)];

export const QUEUES = [
  {
    name: "overruled",
    title: "Retired by agents",
    meaning: "You saved or approved these, and an agent took them out of use",
    page: () => get("overruled"),
    holds: ({ overruled }) => overruled,
    choices: () => [approve("Put back", "Put back"), reject("Let it go", "Let go of")],
    draw,
  },
  {
    name: "pending",
    title: "Proposals",
    meaning: "Waiting for your approval",
    page: listed({ status: "pending" }),
    holds: ({ status }) => status === "pending",
    choices: proposal,
    draw,
  },
  {
    name: "changed",
    title: "Code changed",
    meaning: "Stale memories are withheld; drifted ones are served with a warning",
    page: listed({ freshness: "stale,drifted", handoffs: false }),
    holds: (memory) => memory.status === "active" && hasChanged(memory),
    choices: () => [confirm, edit("Rewrite"), forget("Retire", "Retired")],
    draw,
  },
  {
    name: "unreviewed",
    title: "Saved by agents",
    meaning: "Already in use, and labelled unreviewed",
    page: listed({ unreviewed: true, freshness: "fresh,unanchored", handoffs: false }),
    holds: (memory) => memory.status === "active" && !memory.reviewed_at,
    choices: proposal,
    draw,
  },
  CONFLICTS,
];

function draw({ memories: [memory], box, buttons }) {
  const files = memory.kind === "handoff" || hasChanged(memory) ? [] : memory.anchors;
  const usual = memory.status === "pending" ? "pending" : "active";
  return [
    h(
      ".claim",
      h("header", box, kindLabel(memory.kind), badges(memory, usual), provenance(memory)),
      memoryText(memory),
      files.length > 0 && h(".chips", files.map(fileChip)),
      h("footer.actions.choices", buttons),
    ),
    evidence(memory),
  ];
}
