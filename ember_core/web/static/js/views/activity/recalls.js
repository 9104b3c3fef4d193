// What was injected for which prompt, and what was withheld.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, counted, day, number, prose, short } from "../../lib/format.js";
import { pager } from "../../lib/pager.js";
import { href } from "../../lib/router.js";
import { badge, empty, facts } from "../../lib/ui.js";
import { memoryLink } from "../../memory/parts.js";

const HOOKS = { start: "briefing", prompt: "prompt", tool: "tool", mcp: "asked" };
const STARTS = {
  startup: "A session started",
  resume: "A session resumed",
  compact: "After a compaction",
  clear: "After /clear",
};
const NOTHING_YET = "Each injection is listed here, with its prompt. `ember install-hooks` switches them on.";

export async function recalls() {
  const [days, log] = await Promise.all([
    get("served/days", { utc_offset: new Date().getTimezoneOffset() / -60 }),
    pager("served", {}, entry),
  ]);
  return log.isEmpty()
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

function entry({ hook, trigger, memories, withheld, agent, session, time, bytes }) {
  const line =
    (style) =>
    ({ id, content }) =>
      h(`li.${style}`, style === "withheld" && badge("withheld", "stale"), memoryLink(id, prose(content)));
  const title = hook === "start" ? (STARTS[trigger] ?? STARTS.startup) : trigger;
  const inArchive = h("a.mono", { href: href("archive", { session }) }, short(session));
  return h(
    ".row.memory",
    h("span.kind", HOOKS[hook] ?? hook),
    h(
      "",
      h("p.trigger", title),
      h("ul.served", memories.map(line("injected")), withheld.map(line("withheld"))),
      facts(agent, ago(time), inArchive, counted(bytes, "byte")),
    ),
  );
}
