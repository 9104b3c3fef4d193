import { h } from "./dom.js";

const UNITS = [
  ["year", 31536000],
  ["month", 2592000],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];
const COMMON = /^(the|and|for|are|was|how|why|what|does|with|that|this)$/i;
const RELATIVE = new Intl.RelativeTimeFormat("en");

export const number = (value) => value.toLocaleString("en");
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);
export const short = (id) => id.slice(0, 8);

export function counted(amount, singular, plural = `${singular}s`) {
  return `${number(amount)} ${amount === 1 ? singular : plural}`;
}

/** "3 days ago", with the exact time on hover. Takes ISO 8601, or seconds since the epoch. */
export function ago(time) {
  const moment = new Date(typeof time === "number" ? time * 1000 : time);
  const seconds = (moment - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, each]) => Math.abs(seconds) >= each) ?? [];
  const text = unit ? RELATIVE.format(Math.trunc(seconds / length), unit) : "just now";
  return h("time", { title: moment.toLocaleString() }, text);
}

export function day(date) {
  return new Date(`${date}T12:00`).toLocaleDateString("en", { month: "short", day: "numeric" });
}

/** Text with its `backticked` runs set as code. */
export function prose(text) {
  const parts = String(text).split(/(?<!`)`([^`\n]+)`(?!`)/);
  return parts.map((part, at) => (at % 2 ? h("code", part) : part));
}

/** Text with the words of a query marked. Search finds other forms of a word, so its ending is left open. */
export function marks(text, query = "") {
  const words = query.match(/[\p{L}\p{N}_]{3,}|\p{Script=Han}+/gu)?.filter((word) => !COMMON.test(word));
  if (!words?.length) return text;
  const starts = words
    .slice(0, 20)
    .map((word) => word.replace(/(?<=[a-z]{4})(ies|ied|ing|ed|es|[sye])$/i, ""));
  const pattern = new RegExp(`(?<![a-z])((?:${starts.join("|")})[a-z]*)`, "iu");
  return text.split(pattern).map((part, at) => (at % 2 ? h("mark", part) : part));
}

/** Like `prose`, with the words of a query marked. */
export function marked(text, query) {
  const mark = (part) =>
    part instanceof Node ? h("code", marks(part.textContent, query)) : marks(part, query);
  return prose(text).map(mark);
}
