// One archived session, opened at a turn and grown in both directions.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, marks, short } from "../lib/format.js";
import { markdown } from "../lib/markdown.js";
import { href } from "../lib/router.js";
import { backLink, badge, button, facts, header, slot } from "../lib/ui.js";

const BEFORE = 10;
const STEP = 40;
const MOST_MARKS = 500;
const NEAR_PX = 30;

export function sessionPage({ session, turn, q, role, since }) {
  return [
    backLink("Archive", href("archive", { q, role, since })),
    slot(() => reader(session, Number(turn ?? -1), q)),
  ];
}

async function reader(session, target, query) {
  const read = (first, last) => get("archive/turns", { session, first, last, limit: STEP });
  const draw = (items) => items.map((each) => turnBlock(each, each.turn === target, query));
  let first = Math.max(target - BEFORE, 0);
  const opened = await read(first);
  if (!opened.items.length && first > 0) return reader(session, -1, query);
  let last = opened.items.at(-1)?.turn ?? first;
  const turns = h(".turns", draw(opened.items));
  const showEarlier = async () => {
    const from = Math.max(first - STEP, 0);
    turns.prepend(...draw((await read(from, first - 1)).items));
    first = from;
    earlier.hidden = first === 0 || turns.childElementCount >= opened.turns;
  };
  const showLater = async () => {
    const { items } = await read(last + 1);
    turns.append(...draw(items));
    last = items.at(-1)?.turn ?? last;
    later.hidden = items.length < STEP;
  };
  const earlier = button("Show earlier turns", showEarlier, { style: "more", reveals: true });
  const later = button("Show later turns", showLater, { style: "more", reveals: true });
  earlier.hidden = first === 0 || opened.items.length >= opened.turns;
  later.hidden = opened.items.length < STEP;
  setTimeout(() => showHit(turns.querySelector("[aria-current]")));
  const about = facts(
    opened.agent,
    counted(opened.turns, "turn"),
    ago(opened.started),
    h("span.mono", short(opened.session)),
  );
  return [header(opened.title || "Session", about), earlier, turns, later];
}

/** Scroll to where the most different words of the query stand together. */
function showHit(turn) {
  const found = [...(turn?.querySelectorAll("mark") ?? [])].slice(0, MOST_MARKS).map((mark) => {
    return { mark, word: mark.textContent.slice(0, 4).toLowerCase(), top: mark.getBoundingClientRect().top };
  });
  const variety = ({ top }) =>
    new Set(found.filter((each) => Math.abs(each.top - top) < NEAR_PX).map((each) => each.word)).size;
  const varieties = found.map(variety);
  const best = found[varieties.indexOf(Math.max(...varieties))];
  if (best) best.mark.scrollIntoView({ block: "center" });
  else turn?.scrollIntoView({ block: "start" });
}

function turnBlock({ turn, role, text, markdown: tree, time, exit_code: exitCode }, isTarget, query) {
  const words = isTarget ? query : "";
  return h(
    `article.turn.${role}`,
    { "aria-current": isTarget && "true" },
    h("header", { title: `Turn ${turn}, ${new Date(time).toLocaleString()}` }, h(`span.kind.${role}`, role)),
    tree ? h(".text.markdown", markdown(tree, words)) : h(".text", h("pre", marks(text, words))),
    role === "command" && exitCode > 0 && badge(`exit ${exitCode}`, "stale"),
  );
}
