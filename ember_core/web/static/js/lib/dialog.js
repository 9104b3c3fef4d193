import { fill, h } from "./dom.js";
import { button, notice } from "./ui.js";

/** A modal form. It closes once `submit` succeeds; after a failure it says why and keeps what was typed. */
export function dialog(title, body, { label, submit } = {}) {
  const problem = h("", { role: "alert" });
  const confirm = submit && h("button.button.primary", { type: "submit" }, label);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = "true";
    try {
      await submit();
      element.close();
    } catch (error) {
      fill(problem, notice(error.message, "bad"));
    }
    confirm.ariaBusy = null;
  };
  const onkeydown = (event) => {
    if (submit && event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  const footer = h(
    "footer.actions",
    button(submit ? "Cancel" : "Close", () => element.close()),
    confirm,
  );
  const form = h("form", { onsubmit, onkeydown }, h("h2", title), body, problem, footer);
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, form);
  document.body.append(element);
  element.showModal();
}

export function field(label, control, hint) {
  return h("label.field", h("span", label, hint && h("small", hint)), control);
}
