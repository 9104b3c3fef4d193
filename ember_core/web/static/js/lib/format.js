import { h } from "./dom.js";

const UNITS = [
  ["year", 31536000],
  ["month", 2592000],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];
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

/** Like `prose`, with the words of a query marked. */
export function marked(text, query = "") {
  const words = query.match(/[\p{L}\p{N}_]{3,}|\p{Script=Han}+/gu)?.slice(0, 20);
  if (!words) return prose(text);
  const pattern = new RegExp(`(?<![a-z])(${words.join("|")})`, "iu");
  const mark = (run) => run.split(pattern).map((part, at) => (at % 2 ? h("mark", part) : part));
  return prose(text).map((part) => (part instanceof Node ? h("code", mark(part.textContent)) : mark(part)));
}
