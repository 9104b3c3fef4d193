// The first view: what Ember has learned, what the next session will be told, and whether all of it works.

import { Deck } from "../../deck/deck.js";
import { get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { current, redraw, remember } from "../../lib/router.js";
import { onSummary } from "../../lib/summary.js";
import { button, header, slot } from "../../lib/ui.js";
import { outdated } from "./outdated.js";
import { briefingFacts, homeSections } from "./sections.js";
import { firstSteps, health } from "./state.js";

export function home(route) {
  const arrived = button("Show what has come in", () => redraw());
  arrived.hidden = true;
  const head = header("Home", "What Ember has learned, and what your agents will be told.", arrived);
  return [head, slot(() => overview(route, arrived))];
}

async function overview(route, arrived) {
  let data;
  const briefing = h(".briefing");
  const chooseClient = (client) => {
    remember({ client });
    redraw();
  };
  const refresh = async () => {
    data = await get("home", { client: current().params.client, workspace: route.params.w });
    fill(briefing, briefingFacts(data.rulebook, chooseClient, briefing.querySelector("details")?.open));
  };
  await refresh();
  // Cards never move under someone who is about to press a key, so what is new is only offered.
  onSummary((summary) => {
    arrived.hidden = !summary || summary.active + summary.waiting.pending === data.memories;
  }, route.signal);
  const instructions = outdated(data.outdated, route.params.w, refresh);
  if (!data.memories) return [health(data), instructions, firstSteps(data)];
  const deck = new Deck(
    homeSections(() => data, briefing),
    route,
    { refresh },
  );
  await deck.open(route.detail.restored);
  const [learned, broken, work, rulebook, leftOut] = deck.piles.map((pile) => pile.element);
  return [
    health(data),
    h(".home", h("", learned, broken, work), h("", instructions, rulebook, leftOut)),
    deck.bulk,
  ];
}
