import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { counted, prose } from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { button, empty, slot } from "../../lib/ui.js";

const ICONS = { ok: "check", note: "alert", fault: "cross" };
const WHAT =
  "The doctor stores and recalls in a scratch store, checks yours, and runs each installed hook. It takes a few seconds.";

// It starts programs, so it runs on a click and not because a link was followed.
export function doctor() {
  const check = () => results.show(async () => findings(await post("doctor"), check));
  const results = slot(() =>
    empty("activity", "Is everything working?", WHAT, button("Run the checks", check, { style: "primary" })),
  );
  return results;
}

function findings(all, check) {
  const faults = all.filter((finding) => finding.level === "fault").length;
  const row = ({ area, level, message, fix }) =>
    h(
      `.row.finding.${level}`,
      h("span", { role: "img", "aria-label": level }, icon(ICONS[level])),
      h("strong", area),
      h("", h("p", prose(message)), fix && h("p.muted", prose(fix))),
    );
  return [
    h(
      ".toolbar.spread",
      h("h2", faults ? `${counted(faults, "fault")} found` : "No faults found"),
      button("Check again", check, { icon: "refresh" }),
    ),
    h(".rows", all.map(row)),
  ];
}
