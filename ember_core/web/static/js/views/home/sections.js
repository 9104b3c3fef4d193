// The first view's lists. Each memory in them can be kept, reworded, pinned or dropped.

import { h } from "../../lib/dom.js";
import { ago, counted, number, prose } from "../../lib/format.js";
import { href } from "../../lib/router.js";
import { facts, select } from "../../lib/ui.js";
import { approve, edit, forget, pin, reject, share } from "../../memory/choices.js";
import { badges, memoryLink, memoryText, sentText } from "../../memory/parts.js";

const ALL_LESSONS = "Only the newest are here. `ember learned` lists them all.";
const WHOSE = {
  typed: () => "From your words",
  command: () => "From a command that failed",
  agent: ({ agent, lesson }) =>
    `${agent ?? "An agent"} saved it${lesson.answers_user ? " from your words" : ""}`,
  model: ({ lesson }) => `A model wrote it${lesson.answers_user ? " from your words" : ""}`,
};

/** `data()` is the server's latest answer; `briefing` stands above the rulebook. */
export function homeSections(data, briefing) {
  const section = (name, title, meaning, items, draw, { step = 4, ...rest } = {}) => ({
    name,
    title,
    meaning,
    style: "brief",
    page: (after) => slice(items(data()), Number(after), step),
    holds: ({ status }) => status === "active" || status === "pending",
    choices,
    draw,
    ...rest,
  });
  const allMemories = h("a", { href: href("memories") }, "Search the rest");
  const rule = (card) => ruleCard(card, data().rulebook.text);
  return [
    section(
      "learned",
      "Learned lately",
      "",
      (all) => all.learned.filter(({ lesson }) => !lesson.needed),
      lessonCard,
      { step: 5, below: data().has_more_lessons && h("p.tally", prose(ALL_LESSONS)) },
    ),
    section(
      "broken",
      "Broken anyway",
      "The agent had these. Plainer words may help",
      (all) => all.broken,
      lessonCard,
    ),
    section("work", "Unfinished work", "", (all) => all.work, workCard),
    section("rulebook", "The rulebook", "", (all) => all.rulebook.given, rule, {
      step: Infinity,
      above: briefing,
    }),
    section(
      "left-out",
      "Did not fit",
      "Given only when a prompt matches",
      (all) => all.rulebook.left_out,
      rule,
      { below: isCut(data().rulebook) && h("p.tally", "Only the first are here. ", allMemories) },
    ),
  ];
}

const times = (count) => ["once", "twice"][count - 1] ?? `${number(count)} times`;

/** Here a fresh memory is the usual case, and needs no badge. */
const marks = (memory) =>
  badges({ ...memory, freshness: memory.freshness === "fresh" ? "" : memory.freshness });

const isCut = (rulebook) => rulebook.left_out_count > rulebook.left_out.length;

function slice(items, start, step) {
  return { items: items.slice(start, start + step), next: start + step < items.length ? start + step : null };
}

function choices(memory) {
  const { status, kind, reviewed_at: reviewed } = memory;
  return [
    (status === "pending" || !reviewed) && approve("Keep", "Kept"),
    edit("Reword"),
    kind !== "handoff" && pin(memory),
    share(memory),
    (status === "pending" ? reject : forget)("Drop", "Dropped"),
  ];
}

export function briefingFacts({ client, clients, text, bytes, limit, left_out_count: left }, choose, open) {
  const options = Object.entries(clients);
  const told = text
    ? `${number(bytes)} of ${counted(limit, "byte")}${left ? `; ${counted(left, "rule does", "rules do")} not fit` : ""}`
    : "Nothing yet";
  return [
    h("label.muted", "For the next session of ", select("Agent", options, client, choose)),
    text
      ? h("details", { open }, h("summary.tally", `The exact text: ${told}`), h("pre.sent", text))
      : h("p.tally", "The briefing is empty so far."),
  ];
}

function lessonCard({ memories: [memory], item, buttons }) {
  const { origin, quote, doubt, said, needed, at } = memory.lesson;
  const whose = WHOSE[origin](memory);
  const source = memory.session
    ? h("a", { href: href("archive", { session: memory.session, q: quote }) }, whose)
    : whose;
  return [
    h(".text", memoryLink(memory.id, prose(memory.content))),
    quote && !memory.content.includes(quote) && h("blockquote", prose(quote)),
    memory.status === "pending" && doubt && h("p.muted", `It waits for you. ${doubt}`),
    retiring(memory),
    h(
      ".about",
      facts(
        source,
        ago(at),
        said > needed + 1 && `came up ${times(said)}`,
        item.given > 0 && `given ${times(item.given)}`,
        needed > 0 && h("strong.broken", `broken ${times(needed)}`),
      ),
      marks(memory),
    ),
    h(".actions.choices", buttons),
  ];
}

function retiring({ retires }) {
  return retires.map(({ id, content }) =>
    h("p.replaced", "Keeping it retires: ", memoryLink(id, prose(content))),
  );
}

function workCard({ memories: [memory], buttons }) {
  const about = facts(memory.agent, memory.branch, ago(memory.updated_at), memoryLink(memory.id));
  return [
    memoryText(memory),
    retiring(memory),
    h(".about", about, marks(memory)),
    h(".actions.choices", buttons),
  ];
}

function ruleCard({ memories: [memory], buttons }, briefing) {
  const text = sentText(briefing, memory.id) ?? memory.content;
  return [
    h("p.text", memoryLink(memory.id, prose(text)), " ", marks(memory)),
    h(".actions.choices", buttons),
  ];
}
