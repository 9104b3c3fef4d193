// A cursor over piles of cards, which are decided one by one or in bulk, by key or by click.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { bindKeys } from "../lib/keys.js";
import { current, go, place } from "../lib/router.js";
import { report, toast } from "../lib/toast.js";
import { dropWaiting, inTurn } from "../lib/turns.js";
import { button } from "../lib/ui.js";
import { decide } from "../memory/actions.js";
import { openEditor } from "../memory/editor.js";
import { Pile } from "./pile.js";

const CHOICE_KEYS = [..."arepshlb"];
const LOOK_AHEAD = 8; // cards below the cursor, so that a fast typist sees each one before deciding on it

export class Deck {
  /** The bar for what is selected. */
  bulk = h(".bulk", { hidden: true });
  #cursor;
  #place = place();
  #workspace = current().params.w;
  #signal;
  #refresh;

  /** With `refresh`, a decision can reorder any section: it is awaited after each, and all are read again. */
  constructor(sections, { signal }, { refresh } = {}) {
    this.piles = sections.map((section) => new Pile(section, this));
    this.#signal = signal;
    this.#refresh = refresh;
  }

  /** Load the cards. The cursor starts on what an undo `restored`, or where it was before Back, or at the top. */
  async open(restored = []) {
    const { lengths = [], cursor } = this.#place.deck ?? {};
    await Promise.all(this.piles.map((pile, at) => pile.reload(lengths[at])));
    const back = this.#cards.find((card) => card.memories.some(({ id }) => restored.includes(id)));
    this.point(back ?? this.#cards.find((card) => nameOf(card) === cursor) ?? this.#cards[0]);
    if (back) setTimeout(() => this.#moveTo(back));
    const inOrder = (action) => () => inTurn(action);
    const keys = {
      ...Object.fromEntries(CHOICE_KEYS.map((key) => [key, () => this.choose(key)])),
      j: inOrder(async () => this.#moveTo((await this.#after(this.#cursor)) ?? this.#cursor)),
      k: inOrder(() => this.#moveTo(this.#before(this.#cursor) ?? this.#cursor)),
      o: inOrder(() => this.#openMemory()),
      x: inOrder(() => this.#cursor?.box.isConnected && this.#cursor.box.click()),
      X: inOrder(() => this.#selectAll(true)),
      Escape: inOrder(() => this.#selectAll(false)),
      // It is not typed ahead: it answers a warning that is on the screen.
      Enter: () => this.#cursor?.unread && this.acknowledge(this.#cursor),
    };
    bindKeys(keys, this.#signal);
  }

  get #cards() {
    return this.piles.flatMap((pile) => pile.cards).filter((card) => card.isShown);
  }

  get #selected() {
    return this.#cards.filter((card) => card.box.checked);
  }

  point(card) {
    this.#cursor?.element.removeAttribute("aria-current");
    this.#cursor = card;
    card?.element.setAttribute("aria-current", "true");
    this.#place.deck = { lengths: this.piles.map((pile) => pile.length), cursor: card && nameOf(card) };
  }

  #moveTo(card) {
    this.point(card);
    if (!card) return;
    if (!document.querySelector("dialog[open]")) card.element.focus({ preventScroll: true });
    card.element.scrollIntoView({ block: "nearest" });
    if (!this.#refresh && below(card).length < LOOK_AHEAD) report(() => card.pile.more());
  }

  /** The card that follows, which may be on a page that is not loaded yet. */
  async #after(card) {
    for (const pile of card ? this.piles.slice(this.piles.indexOf(card.pile)) : []) {
      const first = () => (pile === card.pile ? below(card)[0] : pile.cards.find((each) => each.isShown));
      while (!first() && pile.hasMore && !this.#refresh) await pile.more();
      if (first()) return first();
    }
  }

  #before(card) {
    const all = this.piles.flatMap((pile) => pile.cards);
    return all.slice(0, Math.max(all.indexOf(card), 0)).findLast((each) => each.isShown);
  }

  #openMemory() {
    if (!this.#cursor) return;
    dropWaiting();
    go(`memories/${this.#cursor.memories.at(-1).id}`);
  }

  /** Act on a clicked card; for a key, on the selection, or else on the card that is current by then. */
  choose(key, clicked) {
    const asClicked = clicked?.memories;
    return inTurn(async () => {
      if (clicked && clicked.memories !== asClicked) return;
      const inBulk = !clicked && key !== "e" && this.#selected.length > 0;
      const cards = (inBulk ? this.#selected : [clicked ?? this.#cursor]).filter((card) => card?.isShown);
      if (cards.some((card) => card.unread))
        return this.#stop("This has changed. Read it, then press Enter.");
      const choices = cards.map((card) => card.choices.find((choice) => choice.key === key));
      if (!cards.length) return;
      if (!choices.every(Boolean))
        return this.#stop(`The key ${key} does not apply to ${inBulk ? "all of these" : "this card"}.`);
      if (choices[0].edits) return this.#edit(cards[0]);
      await this.#decide(cards, choices);
    });
  }

  async #decide(cards, choices) {
    const decisions = cards.flatMap((card, at) => choices[at].decisions(...card.memories));
    const verbs = new Set(choices.map((choice) => choice.done));
    const what = counted(cards.length, "memory", "memories");
    const message = choices[0].message ?? `${verbs.size > 1 ? "Reviewed" : choices[0].done} ${what}.`;
    for (const { element } of cards) element.ariaBusy = "true";
    try {
      const memories = await decide(message, decisions, this.#undoing(cards[0]));
      for (const [at, card] of cards.entries()) if (choices[at].leaves) card.hide();
      this.#selectAll(false, cards);
      await this.#changed(memories, cards[0], { stay: choices[0].stays });
    } catch (error) {
      if (!error.changed) return this.#stop(error.message);
      this.#stop("That changed after it was shown, so nothing was done.");
      await this.#showChanged(error.changed);
    } finally {
      for (const { element } of cards) element.ariaBusy = null;
    }
  }

  #edit(card) {
    dropWaiting();
    const saved = (memories) => inTurn(() => this.#changed(memories, card, { stay: true }));
    openEditor(card.memories[0], saved, this.#undoing(card));
  }

  /** What was typed after a key that failed was meant for other cards. */
  #stop(message) {
    const dropped = dropWaiting();
    const ignored = dropped ? ` Ignored the ${counted(dropped, "key")} typed after it.` : "";
    toast(message + ignored, { tone: "bad" });
  }

  /** Bring the cards in line with what this person did, and go on from the card that it was done to. */
  async #changed(memories, card, { stay }) {
    this.#update(memories);
    const next = stay && card.isShown ? card : await this.#after(card);
    const fallbacks = [next, card, this.#before(card)];
    if (this.#refresh) await this.#reload(this.piles);
    else if (!this.#cards.length) await this.#lookForMore();
    this.showSelection();
    this.#moveTo(fallbacks.find((each) => each?.isShown) ?? this.#cards[0]);
  }

  /** Before saying that nothing is left. Whatever has come in meanwhile has not been seen. */
  async #lookForMore() {
    await this.#reload(this.piles);
    if (this.#cards.length) dropWaiting();
  }

  async #reload(piles) {
    await this.#refresh?.();
    await Promise.all(piles.map((pile) => pile.reload(this.#refresh ? pile.cards.length : pile.length)));
  }

  #update(memories) {
    const changed = new Map(memories.map((memory) => [memory.id, memory]));
    for (const card of this.piles.flatMap((pile) => pile.cardsOf([...changed.keys()]))) {
      const now = card.memories.map((memory) => changed.get(memory.id) ?? memory);
      if (!card.holds(now)) card.hide();
      else if (!card.unread && card.differsFrom(now)) card.show(now);
    }
  }

  #undoing(card) {
    const undone = async (memories) => {
      if (this.#signal.aborted) return false;
      const ids = [...memories, ...card.memories].map((memory) => memory.id);
      this.#update(memories);
      await this.#reload(this.piles.filter((pile) => this.#refresh || pile.cardsOf(ids).length > 0));
      this.showSelection();
      this.#moveTo([card, this.#cursor].find((each) => each?.isShown) ?? this.#cards[0]);
      return true;
    };
    return { undone, workspace: this.#workspace };
  }

  async #showChanged(ids) {
    const cards = this.#cards.filter((card) => card.memories.some(({ id }) => ids.includes(id)));
    const read = ({ id }) =>
      get(`memories/${id}`, { workspace: this.#workspace }).catch((error) => {
        if (error.status !== 404) throw error;
        return null;
      });
    for (const card of cards) card.showChanged(await Promise.all(card.memories.map(read)));
    dropWaiting();
    this.showSelection();
    this.#moveTo(cards[0] ?? this.#cursor);
  }

  acknowledge(card) {
    return inTurn(() => {
      card.acknowledge();
      return this.#changed([], card, { stay: true });
    });
  }

  #selectAll(checked, cards = this.#cards) {
    for (const { box } of cards) box.checked = checked && box.isConnected && !box.disabled;
    this.showSelection();
  }

  showSelection() {
    const selected = this.#selected;
    const offer = (key, style) => {
      const labels = selected.map((card) => card.choices.find((choice) => choice.key === key)?.label);
      const label = [...new Set(labels)].join(" / ");
      return labels.every(Boolean) && button(label, () => this.choose(key), { style, key });
    };
    this.bulk.hidden = !selected.length;
    fill(
      this.bulk,
      h("strong", `${selected.length} selected`),
      button("All", () => this.#selectAll(true), { style: "quiet" }),
      button("None", () => this.#selectAll(false), { style: "quiet" }),
      [offer("a", "primary"), offer("r"), offer("s")],
    );
  }
}

const nameOf = (card) => `${card.pile.section.name} ${card.id}`;

function below(card) {
  const { cards } = card.pile;
  return cards.slice(cards.indexOf(card) + 1).filter((each) => each.isShown);
}
