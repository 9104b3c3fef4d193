import { get } from "../lib/api.js";
import { dialog, field } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { go } from "../lib/router.js";
import { select } from "../lib/ui.js";
import { add, decide } from "./actions.js";
import { evidence } from "./evidence.js";
import { whatChanged } from "./news.js";
import { hasChanged, KINDS, memoryText } from "./parts.js";

const SCOPES = [
  ["workspace", "This workspace"],
  ["branch", "One branch"],
  ["global", "Every workspace"],
];
const BLANK = { content: "", kind: "fact", scope: "workspace", tags: [], anchors: [], importance: 0.5 };

/** Edit a memory, or write a new one. `saved` is given the memories that changed; `options` go to `decide`. */
export function openEditor(memory, saved = showNew, options = {}) {
  const place = h(".stack");
  const meanwhile = h("");
  let { body, read } = form(valuesOf(memory ?? BLANK));
  let before = read();
  const edited = () => Object.fromEntries(Object.entries(read()).filter(differsFrom(before)));

  // The fields that this person has not touched take the other side's values, and lists are merged.
  const rebase = async () => {
    const [was, mine] = [memory, edited()];
    memory = await get(`memories/${memory.id}`);
    const theirs = form(valuesOf(memory)).read();
    for (const name of ["tags", "files"].filter((each) => each in mine)) {
      mine[name] = merged(before[name], mine[name], theirs[name]);
    }
    ({ body, read } = form({ ...theirs, ...mine }));
    before = theirs;
    fill(place, body);
    const reworded = was.revision !== memory.revision;
    const text = reworded && h(".evidence", h("h3", "It now reads"), memoryText(memory));
    fill(meanwhile, text, hasChanged(memory) && evidence(memory));
    place.querySelector("textarea").focus();
    return `Nothing was saved. ${whatChanged(was, memory)} Your edits are kept above: check them, and save again.`;
  };
  const submit = async () => {
    if (!memory) return saved(await add(edited()));
    try {
      saved(await decide("Saved.", [{ action: "edit", memory, fields: edited() }], options));
    } catch (error) {
      throw error.changed ? new Error(await rebase()) : error;
    }
  };
  dialog(memory ? "Edit memory" : "New memory", [fill(place, body), meanwhile], { label: "Save", submit });
}

const differsFrom =
  (other) =>
  ([name, value]) =>
    JSON.stringify(value) !== JSON.stringify(other[name]);

function merged(base, mine, theirs) {
  const removed = base.filter((each) => !mine.includes(each));
  const added = mine.filter((each) => !base.includes(each));
  return [...new Set([...theirs.filter((each) => !removed.includes(each)), ...added])];
}

function valuesOf(memory) {
  return { ...memory, files: memory.anchors, expires_at: memory.expires_at?.slice(0, 10) };
}

function showNew([memory]) {
  go(`memories/${memory.id}`, { conflicts: memory.similar.map((other) => other.id).join(",") });
}

function form(memory) {
  const text = (value, placeholder) => h("input", { type: "text", value, placeholder });
  const advice = "What should an agent know, and why? Name the files and functions involved.";
  const content = h("textarea", { rows: 7, required: true, autofocus: true, placeholder: advice });
  content.value = memory.content;
  const title = text(memory.title);
  const kind = select("Kind", KINDS, memory.kind);
  const scope = select("Scope", SCOPES, memory.scope);
  const files = text(memory.files.join(", "), "src/cart.py, src/tax.py::rate_for");
  const tags = text(memory.tags.join(", "));
  const expires = text(memory.expires_at, "never, 30d or a date");
  const importance = h("input", { type: "range", min: 0, max: 1, step: 0.05, value: memory.importance });
  const pinned = h("input", { type: "checkbox", checked: memory.pinned });
  const list = (input) =>
    input.value
      .split(",")
      .map((part) => part.trim())
      .filter(Boolean);
  const body = [
    field("Text", content),
    field("Files", files, "Ember withholds the memory when their code stops matching it"),
    h(
      ".fields",
      [field("Kind", kind), field("Scope", scope), field("Expires", expires)],
      [field("Title", title), field("Tags", tags), field("Importance", importance)],
    ),
    h("label.tick", pinned, "Pin it, so that every session starts with it"),
  ];
  const read = () => ({
    content: content.value,
    title: title.value,
    kind: kind.value,
    scope: scope.value,
    files: list(files),
    tags: list(tags),
    expires_at: expires.value.trim(),
    importance: Number(importance.value),
    pinned: pinned.checked,
  });
  return { body, read };
}
