// Changing memories, and taking changes back.

import { post } from "../lib/api.js";
import { current, redraw } from "../lib/router.js";
import { refreshSummary } from "../lib/summary.js";
import { toast } from "../lib/toast.js";
import { dropWaiting, inTurn } from "../lib/turns.js";
import { button } from "../lib/ui.js";
import { shownDiff } from "./evidence.js";

const done = [];

/**
 * Send decisions, each {action, memory, fields}, as one action that can be undone. The server refuses them
 * all if any memory is not as it was shown: the error then has their ids as `changed`.
 * `undone` is given the memories after an undo, and returns false if the view must be drawn again.
 */
export async function decide(message, decisions, { undone, workspace = current().params.w } = {}) {
  const answer = await post("decide", { choices: await Promise.all(decisions.map(choice)) }, workspace);
  const shared = decisions.filter(({ action, memory }) => action === "share" && !memory.shared);
  return changed(message, answer, { undone, workspace, shared: shared.map(({ memory }) => memory.id) });
}

export async function add(fields) {
  return changed("Saved.", await post("memories", { fields }), { workspace: current().params.w, shared: [] });
}

async function choice({ action, memory, fields = {} }) {
  const vouchesForCode = action === "confirm" || ["content", "title", "files"].some((name) => name in fields);
  const diff = vouchesForCode ? await shownDiff(memory) : undefined;
  return { action, id: memory.id, state: memory.state, diff, fields };
}

function changed(message, { memories, changes, remarks }, { undone, workspace, shared }) {
  const undo = async () => {
    const back = await post("undo", { changes, shared }, workspace);
    const restored = back.memories.map((memory) => memory.id);
    return { isShown: await undone?.(back.memories), restored, remarks: back.remarks };
  };
  announce(message, changes.length + shared.length > 0 && undo, remarks);
  return memories;
}

/** Say what was done. `undo` takes it back, and resolves to whether the view shows that already (`isShown`). */
export function announce(message, undo, remarks = []) {
  if (undo) done.push({ message, undo });
  toast([message, ...remarks].join(" "), { action: undo && button("Undo", undoLast, { key: "u" }) });
  refreshSummary();
}

export function undoLast() {
  return inTurn(async () => {
    const action = done.pop();
    if (!action) return toast("Nothing to undo on this page. `ember undo` reaches further back.");
    const outcome = await action.undo().catch((error) => {
      if (error.status === 0 || error.status >= 500) done.push(action);
      dropWaiting();
      throw error;
    });
    announce(`Undone: ${action.message}`, null, outcome.remarks);
    if (outcome.isShown) return;
    dropWaiting();
    redraw({ restored: outcome.restored });
  });
}
