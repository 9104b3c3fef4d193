// What can be decided about a memory. A choice has a `key`, a `label`, a past tense (`done`), and either
// `decisions` for the memories of a card, or `edits` to open the editor.

const plain = (key, label, done, action) => ({
  key,
  label,
  done,
  decisions: (memory) => [{ action, memory }],
});

export const approve = (label = "Approve", done = "Approved") => ({
  ...plain("a", label, done, "approve"),
  style: "accept",
});
export const confirm = { ...plain("a", "Confirm", "Confirmed", "confirm"), style: "accept" };
export const reject = (label = "Reject", done = "Rejected") => plain("r", label, done, "reject");
export const forget = (label = "Forget", done = "Forgot") => plain("r", label, done, "forget");
export const edit = (label = "Edit") => ({ key: "e", label, edits: true });

export const pin = ({ pinned }) => ({
  key: "p",
  label: pinned ? "Unpin" : "Pin",
  done: pinned ? "Unpinned" : "Pinned",
  stays: true,
  decisions: (memory) => [{ action: "edit", memory, fields: { pinned: !pinned } }],
});

/** Sharing vouches for a memory, so it approves one that was not reviewed yet. Null where it cannot be shared. */
export function share({ shared, status, reviewed_at: reviewed, kind, scope, source, freshness }) {
  if ((shared && !shared.differs) || source === "team") return null;
  if (kind === "handoff" || scope === "global" || freshness === "stale") return null;
  const actions = status === "active" && reviewed ? ["share"] : ["approve", "share"];
  return {
    key: "s",
    label: "Share",
    done: actions.length > 1 ? "Approved and shared" : "Shared",
    decisions: (memory) => actions.map((action) => ({ action, memory })),
  };
}
