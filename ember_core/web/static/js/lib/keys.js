import { report } from "./toast.js";

const MAY_REPEAT = ["j", "k"];
const TYPED_IN = "textarea, select, input:not([type=checkbox])";

/** Single-key shortcuts, until `signal` aborts. They rest while someone types or a dialog is open. */
export function bindKeys(actions, signal) {
  const listener = (event) => {
    const { key, target } = event;
    if (event.defaultPrevented || target.matches(TYPED_IN) || document.querySelector("dialog[open]")) return;
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, key)) return;
    if (event.repeat && !MAY_REPEAT.includes(key)) return;
    if (key === "Enter" && target.matches("a, button, summary")) return;
    event.preventDefault();
    report(actions[key]);
  };
  document.addEventListener("keydown", listener, { signal });
}

// Esc leaves a field. In a search box the browser would also empty it.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !event.target.matches(TYPED_IN) || event.target.closest("dialog")) return;
  event.preventDefault();
  event.target.blur();
});
