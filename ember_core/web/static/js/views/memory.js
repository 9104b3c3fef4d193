// One memory: its text, where it came from, what happened to it, and its links.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, capital, short } from "../lib/format.js";
import { bindKeys } from "../lib/keys.js";
import { href, redraw } from "../lib/router.js";
import { backLink, button, definitions, facts, notice, panel, slot } from "../lib/ui.js";
import { performAndRedraw, steps } from "../memory/actions.js";
import { openEditor } from "../memory/editor.js";
import { evidence } from "../memory/evidence.js";
import { graph } from "../memory/graph.js";
import { badges, fileChip, hasChanged, kindLabel, memoryLink, memoryText, origin } from "../memory/parts.js";

const HISTORY_SHOWN = 30;
const ACTORS = { user: "you", agent: "an agent", hook: "a hook", dream: "dream cycle" };
const PAST = {
  remember: "saved",
  handoff: "drafted",
  approve: "approved",
  reject: "rejected",
  edit: "edited",
  confirm: "confirmed",
  forget: "forgotten",
  supersede: "superseded",
  expire: "expired",
  import: "imported",
};
const BOOKKEEPING = ["updated_at", "reviewed_at", "created_at", "commit_sha", "details", "status"];

export function memoryPage({ path, params, signal }, back) {
  return [
    backLink("Memories", back),
    slot(async () => {
      const memory = await get(`memories/${encodeURIComponent(path[0])}`);
      const edit = () => openEditor(memory, () => redraw());
      bindKeys({ e: edit }, signal);
      return page(memory, edit, params.conflicts);
    }),
  ];
}

function page(memory, edit, conflicts) {
  const claim = h(
    ".claim",
    h("header", kindLabel(memory.kind), badges(memory)),
    memoryText(memory),
    memory.anchors.length > 0 && h(".chips", memory.anchors.map(fileChip)),
    h("footer.actions", actions(memory, edit)),
  );
  const unlinked = h(
    "p.muted",
    "None. Similar memories are linked when saved, and ",
    h("code", "ember link"),
    " adds others.",
  );
  return h(
    ".columns",
    h(
      ".stack",
      conflicts && similar(conflicts.split(",")),
      h("article.card.single", claim, evidence(memory)),
      panel("Links", memory.links.length ? graph(memory) : unlinked),
    ),
    h(".stack", panel("Provenance", record(memory)), panel("History", timeline(memory.history))),
  );
}

function similar(ids) {
  const warning = notice("Check that it does not contradict these similar memories: ", "warn");
  warning.append(...ids.flatMap((id) => [memoryLink(id), " "]));
  return warning;
}

function actions(memory, edit) {
  const act = (label, done, step, style) =>
    button(label, () => performAndRedraw(done, steps[step]([memory])), { style });
  if (memory.status === "pending") {
    return [
      act("Approve", "Approved", "approve", "primary"),
      button("Edit", edit),
      act("Reject", "Rejected", "reject"),
    ];
  }
  if (memory.status !== "active") return act("Restore", "Restored", "approve", "primary");
  const pin = () =>
    performAndRedraw(memory.pinned ? "Unpinned" : "Pinned", steps.edit(memory, { pinned: !memory.pinned }));
  return [
    hasChanged(memory) && act("Confirm", "Confirmed", "confirm", "primary"),
    !hasChanged(memory) && !memory.reviewed_at && act("Approve", "Approved", "approve", "primary"),
    button("Edit", edit, { icon: "pencil" }),
    button(memory.pinned ? "Unpin" : "Pin", pin, { icon: "pin" }),
    act("Forget", "Forgot", "forget", "danger"),
  ];
}

function record(memory) {
  const { session, commit, tags } = memory;
  const share = (value) => `${Math.round(value * 100)}%`;
  return definitions([
    ["From", origin(memory)],
    ["Saved", ago(memory.created_at)],
    ["Reviewed", memory.reviewed_at ? ago(memory.reviewed_at) : "not yet"],
    [
      "Session",
      session &&
        memory.source !== "dream" &&
        h("a.mono", { href: href("archive", { session }) }, short(session)),
    ],
    ["Branch", memory.branch],
    ["Commit", commit && h("span.mono", commit.slice(0, 7))],
    ["Importance", share(memory.importance)],
    ["Confidence", share(memory.confidence)],
    ["Tags", tags.length && tags.map((tag) => [h("a", { href: href("memories", { tag }) }, `#${tag}`), " "])],
    ["Id", h("span.mono", { title: memory.id }, short(memory.id))],
  ]);
}

function timeline(history) {
  const entry = ({ action, actor, time, fields, status, undone }) => {
    const what =
      fields.length && status && action !== "undo" && status !== "active" ? status : (PAST[action] ?? action);
    const changed = action === "edit" && fields.filter((name) => !BOOKKEEPING.includes(name)).join(", ");
    const title = capital(action === "supersede" && !fields.length ? "saved" : what);
    return h(
      `li.${undone ? "undone" : ""}`,
      h("span", title, changed && ` ${changed}`),
      facts(ACTORS[actor] ?? actor, ago(time)),
    );
  };
  return h("ol.timeline", history.slice(-HISTORY_SHOWN).reverse().map(entry));
}
