// Saying how a memory differs from what was on the screen.

import { h } from "../lib/dom.js";
import { prose } from "../lib/format.js";
import { memoryText } from "./parts.js";

const SETTINGS = {
  kind: "kind",
  scope: "scope",
  tags: "tags",
  anchors: "files",
  importance: "importance",
  expires_at: "expiry",
  pinned: "pin",
  retires: "other versions",
};
const LIST = new Intl.ListFormat("en");

/** Such as "It was reworded, and its tags changed." `now` is null for a memory that was purged. */
export function whatChanged(was, now) {
  if (!now) return "It was purged.";
  const differs = (name) => JSON.stringify(was[name]) !== JSON.stringify(now[name]);
  const settings = Object.keys(SETTINGS).filter(differs);
  const changes = [
    differs("status") && `it is ${now.status} now`,
    differs("revision") && "it was reworded",
    !differs("status") && !was.reviewed_at && now.reviewed_at && "it was approved elsewhere",
    settings.length > 0 && `its ${LIST.format(settings.map((name) => SETTINGS[name]))} changed`,
  ].filter(Boolean);
  return `Since it was shown, ${changes.length ? LIST.format(changes) : "its code changed"}.`;
}

export function news(was, now) {
  const earlier = now && was.revision !== now.revision;
  return [
    h("p", prose(whatChanged(was, now))),
    earlier && h("details", h("summary", "What it said before"), memoryText(was)),
  ];
}
