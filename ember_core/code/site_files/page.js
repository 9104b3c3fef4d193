// The views, at #/, #/tree/PATH, #/file/PATH:LINE and #/search/QUERY. The repository's text is only ever text.
import { colouredLines } from "./colours.js";
import { lookUp, part, site } from "./data.js";
import { bestLine, rank } from "./search.js";

const [HITS_AT_ONCE, HIT_LINES, LINES_BEFORE] = [10, 8, 2];
const [main, input] = [document.querySelector("main"), document.querySelector("input")];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(2)) if (child) made.append(child);
  return made;
}

const escaped = (path) => path.split("/").map(encodeURIComponent).join("/");
const link = (href, ...text) => element("a", { href }, text);
const fileLink = (path, line, text = path) => link(`#/file/${escaped(path)}${line ? `:${line}` : ""}`, text);
const folderLink = (path, text = `${path}/`) => link(`#/tree/${escaped(path)}`, text);
const quiet = (text) => text && element("span", { className: "quiet" }, text);
const paragraph = (text) => text && element("p", {}, text);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const list = (rows) => element("ul", { className: "rows" }, rows.map((row) => element("li", {}, row)));
const section = (title, rows) => rows.length > 0 && element("section", {}, element("h2", {}, title), list(rows));

function heading(path) {
  const steps = path ? path.split("/") : [];
  const above = steps.slice(0, -1).map((name, at) => [folderLink(steps.slice(0, at + 1).join("/"), name), " / "]);
  return element("h1", {}, steps.length ? [folderLink("", site.name), " / "] : site.name, above, steps.at(-1));
}

function source(path, lines, first, last, marked) {
  const rows = lines.slice(first - 1, last).map((pieces, at) => {
    const code = pieces.map(([text, kind]) => (kind ? element("span", { className: kind }, text) : text));
    const number = Object.assign(fileLink(path, first + at, String(first + at)), { tabIndex: -1 });
    return element("div", { className: first + at === marked ? "marked" : "" }, number, element("code", {}, code));
  });
  return element("div", { className: "source" }, rows);
}

async function mapView() {
  const map = await part("map");
  const languages = map.languages.map((each) => each.language).join(", ");
  const keyFile = (file) => [
    fileLink(file.path),
    quiet(file.referenced_by && `used by ${counted(file.referenced_by, "file")}`),
    paragraph(file.summary),
    element("p", { className: "names" }, file.symbols.map((each) => fileLink(file.path, each.line, each.name))),
  ];
  const folder = (each) => [folderLink(each.path), quiet(counted(each.files, "file")), paragraph(each.summary)];
  const within = (outer) => map.directories.filter((each) => `${each.path}/`.startsWith(`${outer.path}/`));
  const folders = [...new Set(map.directories.flatMap(within))]; // each followed by those inside it
  return [
    heading(""),
    paragraph(map.summary ?? map.about),
    paragraph(quiet(`${counted(map.files, "file")}, ${counted(map.lines, "line")}: ${languages}`)),
    section("Entry points", map.entry_points.map((each) => [fileLink(each.path), quiet(each.why)])),
    section("Folders", folders.map(folder)),
    section("Key files", map.key_files.map(keyFile)),
  ];
}

async function treeView(path) {
  const steps = path.split("/").filter(Boolean);
  const folder = steps.reduce((node, name) => node?.children.find((each) => each.name === name), await part("tree"));
  if (!folder) throw new Error(`There is no folder ${path} here.`);
  const row = ({ name, kind, summary, end_line: lines }) => {
    const inside = [...steps, name].join("/");
    const named = kind === "file" ? [fileLink(inside, 0, name), quiet(counted(lines, "line"))] : [folderLink(inside, `${name}/`)];
    return [...named, paragraph(summary)];
  };
  return [heading(steps.join("/")), paragraph(folder.summary), paragraph(folder.description), list(folder.children.map(row))];
}

function outline(path, nodes) {
  const row = (node) => [
    fileLink(path, node.start_line, node.name),
    paragraph(node.summary),
    paragraph(quiet(node.description)),
    node.kind !== "function" && node.kind !== "method" && outline(path, node.children),
  ];
  const shown = nodes.filter((node) => node.kind !== "variable");
  return shown.length > 0 && element("ul", {}, shown.map((node) => element("li", {}, row(node))));
}

async function fileView(path, line) {
  const file = await lookUp("files", path);
  if (!file) throw new Error(`There is no file ${path} here.`);
  const lines = colouredLines(file.text, file.language);
  const definitions = outline(path, file.children);
  const aside = definitions && element("aside", { ariaLabel: "Definitions" }, definitions);
  const body = element("div", { className: "file" }, aside, source(path, lines, 1, lines.length, line));
  return [heading(path), paragraph(file.summary), paragraph(file.description), body];
}

function summaryOf(node, hit) {
  const inner = node.children.find((each) => each.start_line <= hit.end && hit.start <= each.end_line);
  const isIt = hit.kind === "file" ? node.kind === "file" : node.name === hit.symbol.split(".").at(-1);
  return isIt ? node.summary : inner && summaryOf(inner, hit);
}

async function hitView(hit, query) {
  const file = await lookUp("files", hit.path);
  const line = bestLine(hit, file.text.split("\n"), query);
  const first = Math.max(Math.min(line - LINES_BEFORE, hit.end - HIT_LINES + 1), hit.start);
  const named = hit.symbol && (hit.kind === "text" ? hit.symbol : `${hit.kind} ${hit.symbol}`);
  const lines = colouredLines(file.text, file.language);
  return element(
    "article",
    {},
    element("h2", {}, fileLink(hit.path, line, `${hit.path}:${line}`), quiet(named)),
    paragraph(summaryOf(file, hit)),
    source(hit.path, lines, first, Math.min(first + HIT_LINES - 1, hit.end), line),
  );
}

async function searchView(query) {
  input.value = query;
  const waiting = await rank(query);
  if (!waiting.length) return [paragraph("Nothing matches. This page searches by keyword, so try the code's own words.")];
  const [shown, more] = [element("div", {}), element("button", { onclick: showMore }, "More")];
  async function showMore() {
    shown.append(...(await Promise.all(waiting.splice(0, HITS_AT_ONCE).map((hit) => hitView(hit, query)))));
    more.hidden = !waiting.length;
  }
  await showMore();
  return [shown, more];
}

let drawn = "";

async function draw() {
  const address = location.hash;
  const [, name = "", rest = "", line] = address.match(/^#\/(tree|file|search)\/(.*?)(?::(\d+))?$/) ?? [];
  if (name === "file" && drawn === `file/${rest}`) return mark(Number(line)); // keeps the outline where it is
  main.ariaBusy = "true";
  let view;
  try {
    const views = { "": mapView, tree: treeView, file: fileView, search: searchView };
    const argument = decodeURIComponent(rest);
    document.title = argument ? `${argument} · ${site.name}` : site.name;
    view = await views[name](argument, Number(line));
  } catch (error) {
    view = [element("p", { role: "alert" }, error.message)];
  }
  if (address !== location.hash) return;
  drawn = `${name}/${rest}`;
  main.replaceChildren(...view.filter(Boolean));
  main.ariaBusy = "false";
  scrollTo(0, 0);
  if (name === "file") mark(Number(line));
}

function mark(line) {
  main.querySelector(".marked")?.classList.remove("marked");
  const row = main.querySelector(".source")?.children[line - 1];
  row?.classList.add("marked");
  row?.scrollIntoView({ block: "center" });
}

document.querySelector("#name").textContent = site.name;
document.querySelector("footer").textContent = `Commit ${site.commit.slice(0, 8)}. Made by Ember.`;
document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (input.value.trim()) location.hash = `#/search/${encodeURIComponent(input.value.trim())}`;
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === input) return;
  event.preventDefault();
  input.focus();
  input.select();
});
addEventListener("hashchange", draw);
draw();
