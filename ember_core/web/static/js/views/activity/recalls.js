// What each prompt was given, what was withheld, and why one got nothing.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, counted, day, number, prose, short } from "../../lib/format.js";
import { pager } from "../../lib/pager.js";
import { href } from "../../lib/router.js";
import { badge, empty, facts } from "../../lib/ui.js";
import { memoryLink, sentText } from "../../memory/parts.js";

const HOOKS = { start: "briefing", prompt: "prompt", tool: "tool", mcp: "asked" };
const STARTS = {
  startup: "A session started",
  resume: "A session resumed",
  compact: "After a compaction",
  clear: "After /clear",
};
const WHY = {
  start: " in the briefing",
  prompt: " that matched the prompt",
  tool: " about what the agent touched",
  mcp: " that the agent asked for",
};
const LINES_SHOWN = 5;
const NOTHING_YET =
  "Each prompt is listed here, with what it was given and why. `ember setup` connects your agents.";

export async function recalls() {
  const [days, log] = await Promise.all([
    get("served/days", { utc_offset: new Date().getTimezoneOffset() / -60 }),
    pager("served", {}, entry),
  ]);
  return log.isEmpty
    ? empty("activity", "Nothing has been recalled yet", NOTHING_YET)
    : h(".stack", chart(days), log);
}

function chart(days) {
  const total = (name) => days.reduce((sum, each) => sum + each[name], 0);
  const figure = (name, label) => h(`.figure.${name}`, h("strong", number(total(name))), h("span", label));
  const highest = Math.max(1, ...days.map((each) => each.injected + each.withheld));
  const bar = ({ day: date, prompts, injected, withheld }) =>
    h(
      ".bar",
      { title: `${day(date)}: ${counted(prompts, "prompt")}, ${injected} injected, ${withheld} withheld` },
      withheld > 0 && h(".withheld", { "--share": withheld / highest }),
      injected > 0 && h(".injected", { "--share": injected / highest }),
    );
  return h(
    "section.panel.chart",
    h(
      ".figures",
      figure("prompts", `prompts in ${days.length} days`),
      figure("injected", "injected"),
      figure("withheld", "withheld as stale"),
    ),
    h(
      ".bars",
      { role: "img", "aria-label": "Memories injected and withheld, by day" },
      h("small", highest),
      days.map(bar),
    ),
    h(".axis", h("span", day(days[0].day)), h("span", day(days[days.length >> 1].day)), h("span", "Today")),
  );
}

function entry(served) {
  const { hook, trigger, memories, withheld, miss, text, agent, session, time, bytes } = served;
  const title = hook === "start" ? (STARTS[trigger] ?? STARTS.startup) : trigger;
  const inArchive = h("a.mono", { href: href("archive", { session }) }, short(session));
  const held = ({ id, content }) =>
    h("li.withheld", badge("withheld", "stale"), memoryLink(id, prose(content)));
  const lines = [...memories.map((memory) => injected(memory, text)), ...withheld.map(held)];
  const isNear = miss?.nearest && !withheld.some(({ id }) => id === miss.nearest.id);
  const hidden = lines.length - LINES_SHOWN;
  return h(
    ".row.memory",
    h("span.kind", HOOKS[hook] ?? hook),
    h(
      "",
      h("p.trigger", title),
      h("p.reason", miss ? ["No memory was given. ", prose(miss.reason)] : outcome(served)),
      h("ul.served", lines.slice(0, LINES_SHOWN), isNear && nearest(miss)),
      hidden > 0 &&
        h("details", h("summary.tally", `${hidden} more`), h("ul.served", lines.slice(LINES_SHOWN))),
      text && h("details", h("summary.tally", "Exactly as it was injected"), h("pre.sent", text)),
      facts(agent, ago(time), inArchive, bytes > 0 && counted(bytes, "byte")),
    ),
  );
}

function outcome({ hook, memories, withheld }) {
  const given =
    memories.length > 0 && `Gave ${counted(memories.length, "memory", "memories")}${WHY[hook] ?? ""}.`;
  return [given, withheld.length > 0 && `Withheld ${withheld.length} as outdated.`].filter(Boolean).join(" ");
}

/** The memory's own line of the injected text. Where that was not kept, its present text stands in, and says so. */
function injected({ id, content }, text) {
  const sent = sentText(text, id);
  return h(
    "li.injected",
    memoryLink(id, prose(sent ?? content)),
    !sent && h("span.place", "as it reads now"),
  );
}

function nearest({ nearest: { id, content }, match }) {
  const share = h("span.place", `${Math.round(match * 100)}% match`);
  return h("li.nearest", badge("nearest", ""), memoryLink(id, prose(content)), share);
}
