import { get } from "../lib/api.js";
import { dialog, field } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { go } from "../lib/router.js";
import { select } from "../lib/ui.js";
import { perform, steps } from "./actions.js";
import { KINDS, memoryText } from "./parts.js";

const SCOPES = [
  ["workspace", "This workspace"],
  ["branch", "One branch"],
  ["global", "Every workspace"],
];
const BLANK = { content: "", kind: "fact", scope: "workspace", tags: [], anchors: [], importance: 0.5 };

/** Edit a memory, or write a new one. `saved` is given the result. */
export function openEditor(memory, saved = showNew) {
  const { body, read } = form(memory ?? BLANK);
  const before = read();
  const meanwhile = h("");
  const submit = async () => {
    const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]);
    const fields = Object.fromEntries(Object.entries(read()).filter(differs));
    try {
      saved((await perform("Saved", memory ? steps.edit(memory, fields) : steps.add(fields)))[0]);
    } catch (error) {
      if (error.status !== 409) throw error;
      memory = await get(`memories/${memory.id}`);
      fill(meanwhile, h(".evidence", h("h3", "It now reads"), memoryText(memory)));
      throw new Error("This memory changed while you were editing. Save again to keep your version.");
    }
  };
  dialog(memory ? "Edit memory" : "New memory", [body, meanwhile], { label: "Save", submit });
}

function showNew(memory) {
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
  const files = text(memory.anchors.join(", "), "src/cart.py, src/tax.py::rate_for");
  const tags = text(memory.tags.join(", "));
  const expires = text(memory.expires_at?.slice(0, 10), "never, 30d or a date");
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
