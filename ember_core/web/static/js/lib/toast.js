import { fill, h } from "./dom.js";
import { prose } from "./format.js";

const SHOWN_MS = 8000;
let timer;

/** One message at a time, with an optional button. */
export function toast(message, { action, tone = "" } = {}) {
  const place = document.getElementById("toasts");
  fill(place, h(`.toast.${tone}`, h("span", prose(message)), action));
  clearTimeout(timer);
  timer = setTimeout(() => fill(place), SHOWN_MS);
}

/** Run an action, and show its failure. */
export async function report(action) {
  try {
    await action();
  } catch (error) {
    toast(error.message, { tone: "bad" });
  }
}
