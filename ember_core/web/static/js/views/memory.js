// One memory: its text, where it came from, what happened to it, and its links.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, short } from "../lib/format.js";
import { bindKeys } from "../lib/keys.js";
import { href, redraw } from "../lib/router.js";
import { inTurn } from "../lib/turns.js";
import { backLink, button, definitions, facts, notice, panel, slot } from "../lib/ui.js";
import { decide } from "../memory/actions.js";
import { approve, confirm, edit, forget, pin, reject, share } from "../memory/choices.js";
import { openEditor } from "../memory/editor.js";
import { evidence } from "../memory/evidence.js";
import { graph } from "../memory/graph.js";
import { whatChanged } from "../memory/news.js";
import {
  badges,
  fileChip,
  hasChanged,
  kindLabel,
  memoryLink,
  memoryText,
  origin,
  sharedBy,
} from "../memory/parts.js";

const HISTORY_SHOWN = 30;
const ACTORS = { user: "you", agent: "an agent", hook: "a hook", dream: "dream cycle" };

export function memoryPage({ path, params, detail, signal }) {
  return [
    backLink("Memories", href("memories")),
    slot(async () => {
      const memory = await get(`memories/${encodeURIComponent(path[0])}`);
      bindKeys({ e: () => openEditor(memory, () => redraw()) }, signal);
      const refused =
        detail.refused && notice(`Nothing was done. ${whatChanged(detail.refused, memory)}`, "warn");
      return page(memory, [refused, params.conflicts && similar(params.conflicts.split(","))]);
    }),
  ];
}

function page(memory, warnings) {
  const claim = h(
    ".claim",
    h("header", kindLabel(memory.kind), badges(memory)),
    memoryText(memory),
    memory.anchors.length > 0 && h(".chips", memory.anchors.map(fileChip)),
    h("footer.actions", actions(memory)),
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
      warnings,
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

function choices(memory) {
  if (memory.status === "pending") return [approve(), edit(), share(memory), reject()];
  if (memory.status !== "active") return [approve("Restore", "Restored")];
  const vouch = hasChanged(memory) ? confirm : !memory.reviewed_at && approve();
  return [vouch, edit(), pin(memory), share(memory), { ...forget(), style: "danger" }];
}

function actions(memory) {
  const act = async ({ edits, done, decisions }) => {
    if (edits) return openEditor(memory, () => redraw());
    try {
      await decide(`${done} 1 memory.`, decisions(memory));
      redraw();
    } catch (error) {
      if (!error.changed) throw error;
      redraw({ refused: memory });
    }
  };
  const offer = (choice) => button(choice.label, () => inTurn(() => act(choice)), { style: choice.style });
  return choices(memory).filter(Boolean).map(offer);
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
    ["Shared", memory.shared && [facts(sharedBy(memory.shared)), h("p.mono", memory.shared.path)]],
    ["Branch", memory.branch],
    ["Commit", commit && h("span.mono", commit.slice(0, 7))],
    ["Importance", share(memory.importance)],
    ["Confidence", share(memory.confidence)],
    ["Tags", tags.length && tags.map((tag) => [h("a", { href: href("memories", { tag }) }, `#${tag}`), " "])],
    ["Id", h("span.mono", { title: memory.id }, short(memory.id))],
  ]);
}

function timeline(history) {
  const entry = ({ name, actor, time, undone }) =>
    h(`li.${undone ? "undone" : ""}`, h("span", name), facts(ACTORS[actor] ?? actor, ago(time)));
  const [newest, earlier] = [history.slice(-HISTORY_SHOWN), history.slice(0, -HISTORY_SHOWN)];
  const list = (steps) => h("ol.timeline", steps.toReversed().map(entry));
  const summary = h("summary", counted(earlier.length, "earlier step"));
  return [list(newest), earlier.length > 0 && h("details", summary, list(earlier))];
}
