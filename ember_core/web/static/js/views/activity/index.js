import { href } from "../../lib/router.js";
import { header, slot, tabs } from "../../lib/ui.js";
import { doctor } from "./doctor.js";
import { dreams } from "./dreams.js";
import { recalls } from "./recalls.js";
import { usage } from "./usage.js";

const TABS = [
  ["recalls", "Recall", recalls],
  ["dreams", "Dream log", dreams],
  ["usage", "Model usage", usage],
  ["doctor", "Doctor", doctor],
];

export function activity({ path }) {
  const [active, , load] = TABS.find(([name]) => name === path[0]) ?? TABS[0];
  return [
    header("Activity", "What Ember told your agents, what it held back, and what it did in between."),
    tabs(
      TABS.map(([name, title]) => [name, href(`activity/${name}`), title]),
      active,
    ),
    slot(load),
  ];
}
