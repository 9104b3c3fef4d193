// What a memory rests on, and what has happened to its code.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, prose } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { href } from "../lib/router.js";
import { facts, slot } from "../lib/ui.js";
import { fileChip, hasChanged, memoryLink } from "./parts.js";

const FILES_SHOWN = 8;
const DIFF_STYLES = { "+": "added", "-": "removed", "@": "hunk" };

const diffs = new WeakMap();

// An import can put anything in `details`.
const listOf = (value) => (Array.isArray(value) ? value.filter(Boolean) : []);

/** Null if there is nothing to show. */
export function evidence(memory) {
  const { why, evidence: quotes } = memory.details;
  const parts = [
    why && [h("h3", "Why"), h("p", prose(why))],
    listOf(quotes).map(quotation),
    replaced(memory),
    memory.kind === "handoff" && gitWork(memory),
    hasChanged(memory) && diff(memory),
  ];
  const element = h(".evidence", parts);
  return element.hasChildNodes() ? element : null;
}

function diff(memory) {
  diffs.set(memory, get(`memories/${memory.id}/diff`));
  return slot(async () => (await diffs.get(memory)).changes.map(change));
}

/** The state of the diff that was drawn for a memory, if one was. */
export async function shownDiff(memory) {
  return (await diffs.get(memory)?.catch(() => null))?.state;
}

function quotation({ quote, session, turn, memory }) {
  const inArchive = session && h("a", { href: href("archive", { session, turn }) }, "Read it in the session");
  return h("blockquote", h("p", prose(quote ?? "")), facts(inArchive, memory && memoryLink(String(memory))));
}

function replaced({ replaces, retires, status }) {
  const others = retires.length ? retires : [replaces].filter(Boolean);
  const title = !retires.length
    ? "Replaces"
    : `${status === "pending" ? "Approving" : "Putting it back"} retires`;
  const line = ({ id, content }) => h("p.replaced", memoryLink(id, prose(content)));
  return others.length > 0 && [h("h3", title), others.map(line)];
}

function gitWork({ details, branch }) {
  const files = listOf(details.files).map(String);
  const commits = listOf(details.commits).filter(Array.isArray);
  if (!files.length && !commits.length) return null;
  const left = files.length - FILES_SHOWN;
  return [
    h("h3", "What git saw"),
    facts(
      branch && [[icon("branch"), branch]],
      counted(commits.length, "commit"),
      counted(files.length, "file"),
    ),
    commits.map(([sha, subject]) => h("p.commit", h("span.mono", String(sha)), String(subject))),
    h(".chips", files.slice(0, FILES_SHOWN).map(fileChip), left > 0 && h("span.chip", `${left} more`)),
  ];
}

function change({ path, symbol, reason, diff, commit }) {
  const cause = commit
    ? facts(h("span.mono", commit.sha.slice(0, 7)), commit.subject, ago(commit.time))
    : facts("Not committed yet");
  const place = h("header", icon("file"), symbol ? `${path}::${symbol}` : path);
  return h(".change", h("p", prose(reason)), diff && h(".diff", place, diffLines(diff)), cause);
}

function diffLines(diff) {
  const lines = diff.trimEnd().split("\n");
  const start = Math.max(
    lines.findIndex((line) => line.startsWith("@@")),
    0,
  );
  const body = lines.slice(lines[start].startsWith("@@") ? start + 1 : start);
  return h(
    "pre",
    body.map((line) => h(`.${DIFF_STYLES[line[0]] ?? ""}`, line || " ")),
  );
}
