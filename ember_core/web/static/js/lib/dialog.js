import { fill, h } from "./dom.js";
import { button, notice } from "./ui.js";

const KEPT = "Esc does not throw away what you typed. Cancel does.";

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
  let typed = false;
  const keepTyped = (event) => {
    if (!typed) return;
    event.preventDefault();
    fill(problem, notice(KEPT, "warn"));
  };
  // Browsers let a second Esc through a refused `cancel`, so the key itself is stopped too.
  const onkeydown = (event) => {
    if (event.key === "Escape") keepTyped(event);
    const saves = event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat;
    if (submit && saves) form.requestSubmit();
  };
  const footer = h(
    "footer.actions",
    button(submit ? "Cancel" : "Close", () => element.close()),
    confirm,
  );
  const form = h("form", { onsubmit, oninput: () => (typed = true) }, h("h2", title), body, problem, footer);
  const onclose = () => element.remove();
  const element = h("dialog", { "aria-label": title, onclose, onkeydown, oncancel: keepTyped }, form);
  document.body.append(element);
  element.showModal();
}

export function field(label, control, hint) {
  return h("label.field", h("span", label, hint && h("small", hint)), control);
}
