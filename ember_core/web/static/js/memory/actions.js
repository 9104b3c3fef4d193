// Changing memories, and taking changes back.

import { post } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { current, redraw } from "../lib/router.js";
import { refreshSummary } from "../lib/summary.js";
import { toast } from "../lib/toast.js";
import { button } from "../lib/ui.js";

const done = [];
const ids = (memories) => memories.map((memory) => memory.id);

// A step is the arguments of one request. Those that vouch for a text carry the revision that was shown.
export const steps = {
  add: (fields) => [["memories", { fields }]],
  edit: ({ id, revision }, fields) => [[`memories/${id}/edit`, { revision, fields }]],
  approve: (memories) => [
    ["approve", { revisions: Object.fromEntries(memories.map((m) => [m.id, m.revision])) }],
  ],
  confirm: (memories) => memories.map(({ id, revision }) => [`memories/${id}/confirm`, { revision }]),
  reject: (memories) => [["reject", { ids: ids(memories) }]],
  forget: (memories) => [["forget", { ids: ids(memories) }]],
};

/** Run steps as one undoable action, such as "Approved". Resolves to the memories as they now are. */
export async function perform(verb, requests) {
  const action = { verb, changes: [], workspace: current().params.w ?? null };
  const memories = [];
  const remarks = [];
  try {
    for (const [path, body] of requests) {
      const answer = await post(path, body, action.workspace);
      action.changes.push(...answer.changes);
      memories.push(...answer.memories);
      remarks.push(...answer.remarks);
    }
  } finally {
    if (action.changes.length) done.push(action);
    refreshSummary();
  }
  const undo = action.changes.length > 0 && button("Undo", undoLast, { key: "u" });
  toast([`${verb} ${counted(memories.length, "memory", "memories")}.`, ...remarks].join(" "), {
    action: undo,
  });
  return memories;
}

/** Like `perform`, and then show what is there now, which after a refusal is the text that has changed. */
export async function performAndRedraw(verb, requests) {
  try {
    await perform(verb, requests);
  } finally {
    redraw();
  }
}

export async function undoLast() {
  const action = done.pop();
  if (!action) return toast("Nothing to undo on this page. `ember undo` reaches further back.");
  const { memories, remarks } = await post("undo", { changes: action.changes }, action.workspace).catch(
    (error) => {
      if (error.status !== 409) done.push(action);
      throw error;
    },
  );
  toast(["Undone.", ...remarks].join(" "));
  redraw({ restored: ids(memories) });
}
