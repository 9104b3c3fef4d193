import { report } from "./toast.js";

const MAY_REPEAT = ["j", "k"];

/** Single-key shortcuts, until `signal` aborts. They rest while someone types or a dialog is open. */
export function bindKeys(actions, signal) {
  const listener = (event) => {
    const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
    if (typing && event.key === "Escape" && !event.target.closest("dialog")) event.target.blur();
    if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
      return;
    if (!Object.hasOwn(actions, event.key) || (event.repeat && !MAY_REPEAT.includes(event.key))) return;
    event.preventDefault();
    report(actions[event.key]);
  };
  document.addEventListener("keydown", listener, { signal });
}
