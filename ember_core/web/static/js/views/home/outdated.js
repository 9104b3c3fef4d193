// Lines of the instruction files that the code disproves. Each is kept, reworded or dropped in its file.

import { post } from "../../lib/api.js";
import { dialog, field } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { prose } from "../../lib/format.js";
import { report } from "../../lib/toast.js";
import { inTurn } from "../../lib/turns.js";
import { button } from "../../lib/ui.js";
import { announce } from "../../memory/actions.js";

const DONE = { keep: "Marked as right", reword: "Reworded", drop: "Dropped" };

/** `changed` is called after each edit, since the briefing warns of these lines. */
export function outdated({ lines, is_current: isCurrent }, workspace, changed) {
  const rows = h(".rows");
  const title = h("h2", "Outdated instructions", h("small", "These buttons edit the file"));
  const element = h("section.queue.outdated", title, rows);
  const show = (now) => {
    element.hidden = !now.length;
    fill(rows, now.map(row));
  };
  const request = async (action, body) => {
    const answer = await post(`instructions/${action}`, body, workspace);
    show(answer.lines);
    await changed();
    return answer;
  };
  const mend = async ({ file, path, number, text: shown }, remedy, text) => {
    const { edit } = await request("mend", { path, number, shown, remedy, text }).catch(async (error) => {
      if (error.status === 409) await request("check");
      throw error;
    });
    announce(`${DONE[remedy]} line ${number} of ${file}.`, async () => {
      await request("undo", { edit });
      return { isShown: element.isConnected };
    });
  };
  const reword = (line) => {
    const text = h("textarea", { rows: 3, required: true, autofocus: true });
    text.value = line.text;
    const submit = () => mend(line, "reword", text.value);
    dialog(`Reword line ${line.number} of ${line.file}`, [reasons(line), field("Text", text)], {
      label: "Save",
      submit,
    });
  };
  const row = (line) =>
    h(
      ".row",
      h(
        "",
        h("p", prose(line.text)),
        reasons(line),
        h(
          ".actions",
          button("Keep", () => inTurn(() => mend(line, "keep")), { style: "small" }),
          button("Reword", () => reword(line), { style: "small" }),
          button("Drop", () => inTurn(() => mend(line, "drop")), { style: "small" }),
          h("span.mono.muted", `${line.file}:${line.number}`),
        ),
      ),
    );
  show(lines);
  if (!isCurrent) report(() => request("check"));
  return element;
}

const reasons = (line) => line.reasons.map((reason) => h("p.broken", prose(reason)));
