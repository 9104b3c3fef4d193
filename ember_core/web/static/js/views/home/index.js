// The first view: what Ember has learned, what the next session will be told, and whether all of it works.

import { Deck } from "../../deck/deck.js";
import { get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { current, redraw, remember } from "../../lib/router.js";
import { header, slot } from "../../lib/ui.js";
import { outdated } from "./outdated.js";
import { briefingFacts, homeSections } from "./sections.js";
import { firstSteps, health } from "./state.js";

export function home(route) {
  const head = header("Home", "What Ember has learned, and what your agents will be told.");
  return [head, slot(() => overview(route))];
}

async function overview(route) {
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
  const instructions = outdated(data.outdated, route.params.w, refresh);
  if (data.is_empty) return [health(data), instructions, firstSteps(data)];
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
