// The cards of one section, loaded a page at a time.
//
// A section has a `title` and a `meaning`, perhaps elements `above` and `below` its cards, and four functions:
//   page(after)          resolves to {items, next}
//   holds(...memories)   whether memories that have changed still belong in it
//   choices(...memories) what can be decided
//   draw(card)           a card's content, from its `memories`, `item`, `box` and `buttons`

import { fill, h } from "../lib/dom.js";
import { button } from "../lib/ui.js";
import { Card, idOf, memoriesOf } from "./card.js";

export class Pile {
  /** In their order, with those that were decided since the last reload. */
  cards = [];
  #known = new Map(); // every card so far, so that one which comes back is compared with what was seen
  #next = "";
  #loading = Promise.resolve();
  #list = h(".cards");
  #more = button("Show more", () => this.more(), { style: "more", reveals: true });

  constructor(section, deck) {
    Object.assign(this, { section, deck });
    const title = h("h2", section.title, h("small", section.meaning));
    this.element = h(
      `section.queue.${section.name}`,
      title,
      section.above,
      this.#list,
      this.#more,
      section.below,
    );
  }

  get hasMore() {
    return this.#next !== null;
  }

  get length() {
    return this.#known.size;
  }

  /** The cards, shown or not, that have any of these memories. */
  cardsOf(ids) {
    return [...this.#known.values()].filter((card) => card.memories.some(({ id }) => ids.includes(id)));
  }

  /** Add a page, unless another call has added one meanwhile. */
  more() {
    const from = this.#next;
    return this.#load(async () => {
      if (from === null || from !== this.#next) return;
      const added = (await this.#read(from, 1)).filter((card) => !this.cards.includes(card));
      this.cards.push(...added);
      this.#list.append(...added.map((card) => card.element));
    });
  }

  /** Read the section again from its top, as far as it was read before. */
  reload(length = 0) {
    return this.#load(async () => {
      const cards = await this.#read("", Math.max(length, 1));
      for (const card of this.cards) if (!cards.includes(card)) card.hide();
      for (const card of cards) card.element.hidden = false;
      this.cards = cards;
      fill(
        this.#list,
        cards.map((card) => card.element),
      );
    });
  }

  #load(work) {
    const loading = this.#loading.then(work).then(() => (this.#more.hidden = !this.hasMore));
    this.#loading = loading.catch(() => {});
    return loading;
  }

  /** The server ends a page early while it scans for freshness, so this asks on until it has enough. */
  async #read(after, length) {
    const items = [];
    while (items.length < length && after !== null) {
      const page = await this.section.page(after);
      items.push(...page.items);
      after = page.next;
    }
    this.#next = after;
    return items.map((item) => this.#card(item));
  }

  #card(item) {
    const card = this.#known.get(idOf(item)) ?? new Card(item, this, this.deck);
    this.#known.set(card.id, card);
    if (card.differsFrom(memoriesOf(item))) card.showChanged(memoriesOf(item));
    return card;
  }
}
