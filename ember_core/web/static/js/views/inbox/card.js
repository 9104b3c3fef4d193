// The three queues of the inbox, and the card that shows one memory with its evidence.

import { h } from "../../lib/dom.js";
import { button } from "../../lib/ui.js";
import { evidence } from "../../memory/evidence.js";
import { badges, fileChip, hasChanged, kindLabel, memoryText, provenance } from "../../memory/parts.js";

const APPROVE = { label: "Approve", done: "Approved", step: "approve" };
const REJECT = { label: "Reject", done: "Rejected", step: "reject" };

export const QUEUES = [
  {
    name: "pending",
    title: "Proposals",
    meaning: "Waiting for your approval",
    filter: { status: "pending" },
    holds: () => true,
    accept: APPROVE,
    decline: REJECT,
    edit: "Edit",
  },
  {
    name: "changed",
    title: "Code changed",
    meaning: "Stale memories are withheld; drifted ones are served with a warning",
    filter: { freshness: "stale,drifted", handoffs: false },
    holds: hasChanged,
    accept: { label: "Confirm", done: "Confirmed", step: "confirm" },
    decline: { label: "Retire", done: "Retired", step: "forget" },
    edit: "Rewrite",
  },
  {
    name: "unreviewed",
    title: "Saved by agents",
    meaning: "Already in use, and labelled unreviewed",
    filter: { unreviewed: true, freshness: "fresh,unanchored", handoffs: false },
    holds: () => true,
    accept: APPROVE,
    decline: REJECT,
    edit: "Edit",
  },
];

export function card(memory, queue, review) {
  const box = h("input", {
    type: "checkbox",
    "aria-label": "Select",
    onchange: () => review.selectionChanged(),
  });
  const files = memory.kind === "handoff" || hasChanged(memory) ? [] : memory.anchors;
  const buttons = [
    button(queue.accept.label, () => review.decide("accept", element), { style: "accept", key: "a" }),
    button(queue.edit, () => review.edit(element), { key: "e" }),
    button(queue.decline.label, () => review.decide("decline", element), { key: "r" }),
  ];
  const onpointerdown = () => {
    review.moved = true;
    review.point(element);
  };
  const element = h(
    "article.card",
    { tabindex: -1, onpointerdown, onfocusin: () => review.point(element) },
    h(
      ".claim",
      h("header", box, kindLabel(memory.kind), badges(memory, memory.status), provenance(memory)),
      memoryText(memory),
      files.length > 0 && h(".chips", files.map(fileChip)),
      h("footer.actions", buttons),
    ),
    evidence(memory),
  );
  return Object.assign(element, { memory, queue, box });
}
