// One thing to decide about: a memory, or the two of a conflict.

import { fill, h } from "../lib/dom.js";
import { button } from "../lib/ui.js";
import { news } from "../memory/news.js";

export const memoriesOf = (item) => item.memories ?? [item];
export const idOf = (item) => String(memoriesOf(item).map((memory) => memory.id));

export class Card {
  /** It changed unseen, and takes no decision until it has been read. */
  unread = false;

  constructor(item, pile, deck) {
    Object.assign(this, { item, pile, deck, id: idOf(item) });
    const point = () => deck.point(this);
    this.element = h(`article.card.${pile.section.style ?? ""}`, {
      tabindex: -1,
      onpointerdown: point,
      onfocusin: point,
    });
    this.box = h("input", { type: "checkbox", "aria-label": "Select", onchange: () => deck.showSelection() });
    this.show(memoriesOf(item));
  }

  get isShown() {
    return !this.element.hidden;
  }

  /** Whether its section still is the place for these memories. */
  holds(memories) {
    return memories.every(Boolean) && this.pile.section.holds(...memories);
  }

  differsFrom(memories) {
    return memories.some((memory, at) => memory?.state !== this.memories[at].state);
  }

  show(memories, { decidable = true } = {}) {
    const { section } = this.pile;
    this.memories = memories;
    this.choices = decidable ? section.choices(...memories).filter(Boolean) : [];
    const buttons = this.choices.map((choice) =>
      button(choice.label, () => this.deck.choose(choice.key, this), {
        style: choice.style,
        key: choice.key,
      }),
    );
    fill(this.element, section.draw({ ...this, buttons }));
    this.#markUnread(false);
  }

  /** Show the memories as they now are, under a warning. One that was purged is null. */
  showChanged(memories) {
    const was = this.memories;
    const changed = was.filter((memory, at) => was.length === 1 || memory.state !== memories[at]?.state);
    const belongs = this.holds(memories) && (was.length === 1 || this.#sameTexts(memories));
    this.show(
      memories.map((memory, at) => memory ?? was[at]),
      { decidable: belongs },
    );
    const read = button(belongs ? "I have read it" : "Dismiss", () => this.deck.acknowledge(this), {
      key: "↵",
    });
    const told = changed.map((memory) => news(memory, memories[was.indexOf(memory)]));
    this.element.prepend(h(".news", { role: "alert" }, h("", told), read));
    this.box.checked = false;
    this.#markUnread(true);
  }

  acknowledge() {
    this.element.querySelector(".news")?.remove();
    this.#markUnread(false);
    if (!this.choices.length) this.hide();
  }

  hide() {
    this.element.hidden = true;
    this.box.checked = false;
  }

  #sameTexts(memories) {
    return memories.every((memory, at) => memory.revision === this.memories[at].revision);
  }

  #markUnread(unread) {
    this.unread = this.box.disabled = unread;
    this.element.classList.toggle("unread", unread);
    for (const each of this.element.querySelectorAll(".choices .button")) each.disabled = unread;
  }
}
