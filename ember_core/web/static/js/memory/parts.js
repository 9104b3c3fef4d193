// How a memory is shown, in every view.

import { h } from "../lib/dom.js";
import { ago, prose, short } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { href } from "../lib/router.js";
import { badge, definitions, facts } from "../lib/ui.js";

export const KINDS = ["fact", "decision", "preference", "learning", "context", "question", "handoff"];
const ORIGINS = { user: "you", dream: "dream cycle", import: "an import", team: "a teammate" };
const MEANINGS = {
  fresh: "What it names is as it was",
  drifted: "Its code has changed, and nothing disproves it",
  stale: "The code disproves it, so agents are not given it",
};
const LABELLED_LINE = /^([A-Z][a-z ]{2,14}): (.+)$/;

export const hasChanged = (memory) => ["stale", "drifted"].includes(memory.freshness);
export const origin = ({ source, agent, shared }) =>
  (source === "team" && shared?.author) || (ORIGINS[source] ?? agent ?? source);
export const kindLabel = (kind) => h(`span.kind.${kind}`, kind);

/** It leads to the memories about that file. */
export function fileChip(anchor) {
  const [file] = anchor.split("::");
  return h("a.chip", { href: href("memories", { file }) }, icon("file"), h("span", anchor));
}

export function memoryLink(id, ...content) {
  return h("a", { href: href(`memories/${id}`) }, content.length ? content : h("span.mono", short(id)));
}

/** Whatever sets this memory apart from a plain one with the `usual` status. */
export function badges(memory, usual = "active") {
  const { freshness, status, scope, expires_at: expires } = memory;
  return [
    memory.pinned && h("span.badge.pinned", icon("pin"), "pinned"),
    memory.shared && sharedBadge(memory.shared),
    status !== usual && badge(status),
    status === "active" && !memory.reviewed_at && badge("unreviewed"),
    freshness in MEANINGS && h(`span.badge.${freshness}`, { title: MEANINGS[freshness] }, freshness),
    scope !== "workspace" && badge(scope === "global" ? "every workspace" : `only on ${memory.branch}`, ""),
    expires && h("span.badge", new Date(expires) > Date.now() ? "expires " : "expired ", ago(expires)),
  ];
}

/** Its author and commit, as far as they are known. */
export const sharedBy = ({ author, commit }) => [author, commit?.slice(0, 7)].filter(Boolean);

function sharedBadge(shared) {
  const text = ["shared", ...sharedBy(shared), shared.differs && "the file differs"]
    .filter(Boolean)
    .join(" · ");
  return h(`span.badge.${shared.differs ? "warn" : "shared"}`, { title: shared.path }, icon("team"), text);
}

export function provenance(memory) {
  return facts(origin(memory), ago(memory.created_at), memoryLink(memory.id));
}

/** A memory's own list item in a text that an agent was given, if it has one. */
export function sentText(text, id) {
  const lines = text.split("\n");
  const at = lines.findIndex((line) => line.startsWith(`- [${short(id)}`));
  const end = lines.findIndex((line, number) => number > at && !line.startsWith(" "));
  const item = lines.slice(at, end < 0 ? undefined : end).join("\n");
  return at < 0 ? null : item.replace(/^- \[[^\]]*\] */, "");
}

/** The whole text. A handoff's "Goal: …" lines are set as a list. */
export function memoryText({ title, content, kind }) {
  const lines = kind === "handoff" ? content.split("\n").map((line) => line.match(LABELLED_LINE)) : [null];
  const body = lines.every(Boolean)
    ? definitions(lines.map(([, label, text]) => [label, prose(text)]))
    : h("p", prose(content));
  return h(".text", title && h("strong", title), body);
}
