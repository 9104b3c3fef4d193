// One line of waiting work. Keys and clicks that come faster than the server answers act in their order.

import { report } from "./toast.js";

let last = Promise.resolve();
let waiting = [];

/** Run `action` after all that was asked for before it, and show its failure. */
export function inTurn(action) {
  const turn = { action };
  waiting.push(turn);
  return (last = last.then(() => waiting[0] === turn && report(waiting.shift().action)));
}

/** Forget what was typed ahead, when it no longer has the meaning that it had. Returns how much that was. */
export function dropWaiting() {
  return waiting.splice(0).length;
}

export const whenDone = () => last;

addEventListener("beforeunload", (event) => waiting.length > 0 && event.preventDefault());
