// The review queue: a cursor over cards, acted on one by one or in bulk.

import { fill, h } from "../../lib/dom.js";
import { bindKeys } from "../../lib/keys.js";
import { pager } from "../../lib/pager.js";
import { go, redraw } from "../../lib/router.js";
import { report } from "../../lib/toast.js";
import { button, empty, slot } from "../../lib/ui.js";
import { perform, steps } from "../../memory/actions.js";
import { openEditor } from "../../memory/editor.js";
import { card } from "./card.js";

const PAGE = 20;
const ALL_CLEAR =
  "Handoffs appear here when a session ends, and memories when their code changes. " +
  "If none ever do, run `ember install-hooks`.";

export class Review {
  #lists = [];
  #bulk = h(".bulk", { hidden: true });
  #clear = h(".all-clear", { hidden: true }, empty("check", "Nothing to review", ALL_CLEAR));
  #cursor;
  #loading;
  #turn = Promise.resolve();

  constructor(queues, { signal, detail }) {
    this.#loading = queues.length;
    this.restored = detail.restored ?? [];
    this.element = h(
      ".inbox",
      queues.map((queue) => slot(() => this.#section(queue, signal))),
      this.#clear,
      this.#bulk,
    );
    bindKeys(
      {
        j: () => this.#inTurn(() => this.#step(1)),
        k: () => this.#inTurn(() => this.#step(-1)),
        a: () => this.decide("accept"),
        r: () => this.decide("decline"),
        e: () => this.#cursor && this.edit(this.#cursor),
        o: () => this.#cursor && go(`memories/${this.#cursor.memory.id}`),
        x: () => this.#inTurn(() => this.#cursor?.box.click()),
        X: () => this.#selectAll(true),
        Escape: () => this.#selectAll(false),
      },
      signal,
    );
  }

  get #cards() {
    return [...this.element.querySelectorAll(".card")];
  }

  get #selected() {
    return this.#cards.filter((each) => each.box.checked);
  }

  async #section(queue, signal) {
    const row = (memory) => card(memory, queue, this);
    const options = { style: "cards", wanted: () => !signal.aborted };
    const list = await pager("memories", { ...queue.filter, limit: PAGE }, row, options);
    const section = h("section.queue", h("h2", queue.title, h("small", queue.meaning)), list);
    this.#lists.push(list);
    this.#loading -= 1;
    setTimeout(() => this.#arrive());
    return section;
  }

  /** Sections load in any order; the cursor starts on what an undo brought back, or else at the top. */
  #arrive() {
    const back = this.#cards.find((each) => this.restored.includes(each.memory.id));
    if (!this.moved) this.point(back ?? this.#cards[0], { scroll: Boolean(back) });
    this.#clear.hidden = this.#loading > 0 || this.#cards.length > 0;
  }

  /** Keys typed faster than the server answers act in order, each on the card that is then current. */
  #inTurn(action) {
    this.moved = true;
    return (this.#turn = this.#turn.then(() => this.element.isConnected && report(action)));
  }

  point(target, { scroll = false } = {}) {
    this.#cursor?.removeAttribute("aria-current");
    this.#cursor = target;
    target?.setAttribute("aria-current", "true");
    if (scroll) target?.focus({ preventScroll: true });
    if (scroll) target?.scrollIntoView({ block: "nearest" });
  }

  #step(by) {
    this.point(this.#cards[this.#cards.indexOf(this.#cursor) + by] ?? this.#cursor, { scroll: true });
  }

  /** Accept or decline one card; without one, the selection, or else the card under the cursor. */
  decide(way, target) {
    return this.#inTurn(async () => {
      const chosen = !target && this.#selected.length ? this.#selected : [target ?? this.#cursor];
      const cards = chosen.filter((each) => each?.isConnected);
      const groups = Map.groupBy(cards, (each) => each.queue[way]);
      if (!cards.length) return;
      const verb = groups.size > 1 ? "Reviewed" : cards[0].queue[way].done;
      const requests = [...groups].flatMap(([{ step }, group]) =>
        steps[step](group.map((each) => each.memory)),
      );
      await perform(verb, requests).catch((error) => {
        redraw({ restored: cards.map((each) => each.memory.id) });
        throw error.status === 409 ? new Error("That changed after it was shown. Read it again.") : error;
      });
      await this.#remove(cards);
    });
  }

  edit(target) {
    openEditor(target.memory, (memory) => {
      if (!target.queue.holds(memory)) return this.#inTurn(() => this.#remove([target]));
      const edited = card({ ...target.memory, ...memory }, target.queue, this);
      target.replaceWith(edited);
      this.point(edited);
      this.selectionChanged();
    });
  }

  async #remove(cards) {
    const place = this.#cards.indexOf(cards[0]);
    for (const each of cards) each.remove();
    this.selectionChanged();
    await Promise.all(this.#lists.filter((list) => list.isEmpty()).map((list) => list.more()));
    this.point(this.#cards[place] ?? this.#cards.at(-1), { scroll: true });
    this.#arrive();
  }

  #selectAll(checked) {
    for (const each of this.#cards) each.box.checked = checked;
    this.selectionChanged();
  }

  selectionChanged() {
    const selected = this.#selected;
    const label = (way) => [...new Set(selected.map((each) => each.queue[way].label))].join(" / ");
    this.#bulk.hidden = !selected.length;
    fill(
      this.#bulk,
      h("strong", `${selected.length} selected`),
      button("All", () => this.#selectAll(true), { style: "quiet" }),
      button("None", () => this.#selectAll(false), { style: "quiet" }),
      button(label("accept"), () => this.decide("accept"), { style: "primary", key: "a" }),
      button(label("decline"), () => this.decide("decline"), { key: "r" }),
    );
  }
}
