// The small parts that every view is made of.

import { fill, h } from "./dom.js";
import { capital, prose } from "./format.js";
import { icon } from "./icons.js";
import { canGoBack, href } from "./router.js";
import { report } from "./toast.js";

const TYPING_PAUSE_MS = 200;
const loads = new Set();

/**
 * A button that is off while its action runs, and reports the action's failure.
 * It ignores the second half of a double click, which may have been aimed at what stood here before,
 * unless it only `reveals` more.
 */
export function button(label, action, { style = "", icon: name, key, reveals = false } = {}) {
  const onclick = async (event) => {
    if (element.ariaBusy || (event.detail > 1 && !reveals)) return;
    element.ariaBusy = "true";
    await report(action);
    element.ariaBusy = null;
  };
  const hint = key && h("kbd", { "aria-hidden": "true" }, key);
  const element = h(`button.button.${style}`, { type: "button", onclick }, name && icon(name), label, hint);
  return element;
}

export const badge = (word, tone = word) => h(`span.badge.${tone}`, word);
export const facts = (...items) =>
  h(
    ".facts",
    items
      .flat()
      .filter(Boolean)
      .map((item) => h("span", item)),
  );
export const notice = (text, tone = "") => h(`p.notice.${tone}`, prose(text));

export function header(title, lead, ...actions) {
  return h("header.page-head", h("", h("h1", title), lead && h(".lead", lead)), h(".actions", actions));
}

/** Back to where the reader came from; or, if they came from outside the page, to `address`. */
export function backLink(label, address) {
  const onclick = (event) => {
    event.preventDefault();
    history.back();
  };
  if (canGoBack()) return h("a.back", { href: address, onclick }, icon("back"), "Back");
  return h("a.back", { href: address }, icon("back"), label);
}

export function panel(title, ...children) {
  return h("section.panel", h("h2", title), children);
}

export function empty(name, title, advice, ...actions) {
  return h(".empty", icon(name), h("h2", title), h("p", prose(advice)), actions);
}

/** `entries` are [name, address, ...label]. */
export function tabs(entries, active) {
  const tab = ([name, href, ...label]) => h("a", { href, "aria-current": name === active && "page" }, label);
  return h("nav.tabs", entries.map(tab));
}

/** `options` are values, or [value, label] pairs. */
export function select(label, options, value, onchange) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, capital(option)]));
  return h(
    "select",
    { "aria-label": label, onchange: (event) => onchange?.(event.target.value) },
    pairs.map(([each, text]) => h("option", { value: each, selected: each === value }, text)),
  );
}

/** Calls `search` on Enter and, if `live`, at each pause in typing. */
export function searchBox(placeholder, value, search, { live = true } = {}) {
  let timer;
  const run = () => input.isConnected && search(input.value.trim());
  const oninput = () => {
    clearTimeout(timer);
    if (live) timer = setTimeout(run, TYPING_PAUSE_MS);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    clearTimeout(timer);
    run();
  };
  const input = h("input", { type: "search", placeholder, "aria-label": placeholder, value, oninput });
  return h("form.search", { role: "search", onsubmit }, icon("search"), input);
}

/** A place whose `show(load)` fills it with what `load` resolves to. Only the latest call counts. */
export function slot(load) {
  const element = h(".slot");
  let latest;
  element.show = async (next) => {
    latest = next;
    element.ariaBusy = "true";
    const load = Promise.resolve().then(next).catch(failure);
    loads.add(load);
    const content = await load;
    loads.delete(load);
    if (latest !== next) return;
    element.ariaBusy = null;
    fill(element, content);
  };
  if (load) element.show(load);
  return element;
}

/** Resolves once every slot is filled, those inside others too. */
export async function whenLoaded() {
  while (loads.size) await Promise.all(loads);
}

function failure({ message, status }) {
  const element = notice(message, "bad");
  const isBroken = status >= 500 || /config\.toml/.test(message);
  if (isBroken) element.append(" ", h("a", { href: href("activity/doctor") }, "Open the doctor"));
  return element;
}

export function table(headers, rows) {
  const row = (tag) => (cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, cell)),
    );
  return h(".scroll", h("table", h("thead", row("th")(headers)), h("tbody", rows.map(row("td")))));
}

/** A list of names and values. Empty values are left out. */
export function definitions(pairs) {
  return h(
    "dl",
    pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}
