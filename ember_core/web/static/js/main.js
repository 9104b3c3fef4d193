import { get } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { capital } from "./lib/format.js";
import { bindKeys } from "./lib/keys.js";
import { current, go, place, remember } from "./lib/router.js";
import { refreshSummary } from "./lib/summary.js";
import { whenDone } from "./lib/turns.js";
import { whenLoaded } from "./lib/ui.js";
import { undoLast } from "./memory/actions.js";
import { openEditor } from "./memory/editor.js";
import { drawSidebar, showShortcuts } from "./sidebar.js";
import { activity } from "./views/activity/index.js";
import { archive } from "./views/archive.js";
import { code } from "./views/code/index.js";
import { home } from "./views/home/index.js";
import { inbox } from "./views/inbox/index.js";
import { memories } from "./views/memories.js";

// A view takes the route, {path, params, detail, signal}, and returns its content. `signal` aborts on leaving.
const VIEWS = { home, inbox, memories, activity, archive, code };
const NAMES = Object.keys(VIEWS);
const SUMMARY_EVERY_MS = 15000;
let leaving;
let shown;

async function draw(detail = {}) {
  if (shown) shown.scroll = scrollY;
  shown = null;
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const here = place();
  await Promise.all([whenDone(), nameWorkspace(signal)]);
  if (signal.aborted) return;
  const { path, params } = current();
  const name = NAMES.includes(path[0]) ? path[0] : NAMES[0];
  document.title = `${capital(name)} · Ember`;
  drawSidebar(NAMES, name);
  fill(document.getElementById("view"), VIEWS[name]({ path: path.slice(1), params, detail, signal }));
  scrollTo(0, 0);
  refreshSummary();
  await whenLoaded();
  if (signal.aborted) return;
  if (here.scroll) scrollTo(0, here.scroll);
  shown = here;
}

/** An address without its workspace would show another one once the server is started elsewhere. */
async function nameWorkspace(signal) {
  if (current().params.w) return;
  const found = await get("workspace").catch(() => null); // the view says what is wrong
  if (found && !signal.aborted) remember({ w: found.workspace });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => draw());
addEventListener("redraw", (event) => draw(event.detail));
addEventListener("focus", refreshSummary);
setInterval(() => document.hidden || refreshSummary(), SUMMARY_EVERY_MS);
bindKeys({
  ...Object.fromEntries(NAMES.map((name, at) => [at + 1, () => go(name)])),
  "/": () => document.querySelector("input[type=search]")?.select(),
  "?": showShortcuts,
  n: () => openEditor(),
  u: undoLast,
});
draw();
