// What the sidebar and the inbox both show: the workspace, and how much waits in it.

import { get } from "./api.js";

let latest;

export async function refreshSummary() {
  const request = (latest = get("summary"));
  const detail = await request.catch(() => null);
  if (request === latest) dispatchEvent(new CustomEvent("summary", { detail }));
}

/** Calls `listener` with each new summary, or with null if there is none to be had. */
export function onSummary(listener, signal) {
  addEventListener("summary", (event) => listener(event.detail), { signal });
}
