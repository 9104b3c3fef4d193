// Whether hooks and sync work, and what a new user does next.

import { h } from "../../lib/dom.js";
import { ago, prose } from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { href } from "../../lib/router.js";
import { button, empty } from "../../lib/ui.js";
import { openEditor } from "../../memory/editor.js";

const ICONS = { ok: "check", warn: "alert", off: "moon" };
const light = (tone, ...text) => h(`span.light.${tone}`, icon(ICONS[tone]), h("span", text));

export function health({ hooks, sync, paused }) {
  const isWell = sync && !sync.error && !sync.refused.length && !sync.purges.length;
  return h(
    ".health",
    paused && light("warn", prose("Paused. `ember resume` switches the hooks on")),
    hooks.length ? hooks.map(hookLight) : light("warn", prose("No agent is connected. Run `ember setup`")),
    !sync && light("off", "Sync is off"),
    isWell && light("ok", "Synced ", sync.synced_at ? ago(sync.synced_at) : "never yet"),
    sync && !isWell && light("warn", "Sync: ", prose(sync.summary)),
    h("a", { href: href("activity/doctor") }, "Doctor"),
  );
}

function hookLight({ title, problem, fired }) {
  if (problem) return light("warn", `${title}: `, prose(problem));
  return fired ? light("ok", `${title}, `, ago(fired)) : light("off", `${title} has not run here yet`);
}

export function firstSteps({ hooks }) {
  const step = (title, text) => h("li", h("strong", title), h("p", prose(text)));
  const steps = h(
    "ol.steps",
    !hooks.length && step("Connect your agents", "Run `ember setup` in a terminal."),
    step(
      "Work as usual",
      "When you correct an agent, or a command fails before another works, the lesson appears here.",
    ),
    step(
      "Bring in what you have",
      "`ember import-history` learns from past sessions, and `ember import FILE` reads notes.",
    ),
  );
  const write = button("Write a memory now", () => openEditor(), { icon: "plus" });
  return empty(
    "memories",
    "Nothing has been learned yet",
    "The next session gets whatever is learned.",
    steps,
    write,
  );
}
