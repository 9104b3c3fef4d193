// What the sidebar and the inbox both show: the workspace, and how much waits in it.

import { get } from "./api.js";
import { whenDone } from "./turns.js";

let latest;

/** It waits for the decisions that are under way, so that its counts agree with the cards. */
export async function refreshSummary() {
  const request = (latest = {});
  await whenDone();
  if (request !== latest) return;
  const detail = await get("summary").catch(() => null);
  if (request === latest) dispatchEvent(new CustomEvent("summary", { detail }));
}

/** Calls `listener` with each new summary, or with null if there is none to be had. */
export function onSummary(listener, signal) {
  addEventListener("summary", (event) => listener(event.detail), { signal });
}
