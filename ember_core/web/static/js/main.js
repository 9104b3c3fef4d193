import { fill } from "./lib/dom.js";
import { capital } from "./lib/format.js";
import { bindKeys } from "./lib/keys.js";
import { current, go } from "./lib/router.js";
import { refreshSummary } from "./lib/summary.js";
import { undoLast } from "./memory/actions.js";
import { openEditor } from "./memory/editor.js";
import { drawSidebar, showShortcuts } from "./sidebar.js";
import { activity } from "./views/activity/index.js";
import { archive } from "./views/archive.js";
import { code } from "./views/code/index.js";
import { inbox } from "./views/inbox/index.js";
import { memories } from "./views/memories.js";

// A view takes the route, {path, params, detail, signal}, and returns its content. `signal` aborts on leaving.
const VIEWS = { inbox, memories, activity, archive, code };
const NAMES = Object.keys(VIEWS);
let leaving;

function draw(detail = {}) {
  const { path, params } = current();
  const name = NAMES.includes(path[0]) ? path[0] : "inbox";
  leaving?.abort();
  leaving = new AbortController();
  document.title = `${capital(name)} · Ember`;
  drawSidebar(NAMES, name);
  fill(
    document.getElementById("view"),
    VIEWS[name]({ path: path.slice(1), params, detail, signal: leaving.signal }),
  );
  refreshSummary();
}

addEventListener("hashchange", () => {
  draw();
  scrollTo(0, 0);
});
addEventListener("redraw", (event) => draw(event.detail));
addEventListener("focus", refreshSummary);
bindKeys({
  ...Object.fromEntries(NAMES.map((name, at) => [at + 1, () => go(name)])),
  "/": () => document.querySelector("input[type=search]")?.select(),
  "?": showShortcuts,
  n: () => openEditor(),
  u: undoLast,
});
draw();
