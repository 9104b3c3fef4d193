import { get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ago, counted, number } from "../../lib/format.js";
import { current, go } from "../../lib/router.js";
import { badge, button, empty, facts, header, select, slot, tabs } from "../../lib/ui.js";
import { files } from "./files.js";
import { Indexing } from "./indexing.js";
import { decisions, map } from "./overview.js";
import { codeHref } from "./repository.js";
import { ask, search } from "./search.js";

const TABS = [
  ["search", "Search", search],
  ["ask", "Ask", ask],
  ["files", "Files", files],
  ["map", "Map", map],
  ["decisions", "Decisions", decisions],
];
const UNINDEXED =
  "Index it to search by meaning, ask questions and browse it. The index stays on this machine, outside the repository.";

export function code({ path, params, signal }) {
  const [active, , view] = TABS.find(([name]) => name === path[0]) ?? TABS[0];
  const lead = h("", "\u00a0");
  const controls = h(".actions");
  const body = slot();
  let missing;
  const describe = async () => {
    const { result: status, repositories } = await get("code/status", { repo: params.repo });
    missing = status.state === "missing";
    fill(lead, missing ? "Not indexed yet." : summary(status));
    fill(
      controls,
      repositories.length > 0 && chooser(repositories, params.repo, active),
      github,
      !missing && reindex,
    );
  };
  const load = async () => {
    await describe();
    const start = button("Index this repository", () => indexing.start(), { style: "primary" });
    return missing ? empty("code", "This code has no index", UNINDEXED, start) : view(current().params);
  };
  // Drawing a tab again interrupts whoever types in it, so that waits for the end; and an answer is kept.
  const updated = ({ ended }) => (missing || (ended && active !== "ask") ? body.show(load) : describe());
  const indexing = new Indexing(params.repo, signal, updated);
  const github = button("Load from GitHub", () => indexing.askForUrl(), { icon: "plus" });
  const reindex = button("Reindex", () => indexing.start(), { icon: "refresh" });
  fill(controls, params.repo && chooser([{ name: params.repo }], params.repo, active), github);
  body.show(load);
  return [
    header("Code", lead, controls),
    indexing.element,
    tabs(
      TABS.map(([name, title]) => [name, codeHref(name), title]),
      active,
    ),
    body,
  ];
}

function summary({
  files: count,
  definitions,
  indexed_at: at,
  state,
  changed_files: changed,
  left_out: leftOut,
}) {
  const behind =
    state === "behind" &&
    badge(changed ? `${counted(changed, "file")} changed` : "vectors incomplete", "warn");
  const left = leftOut.reduce((sum, each) => sum + each.count, 0);
  const why = leftOut.map((each) => `${number(each.count)}: ${each.why}`).join("\n");
  return facts(
    counted(count, "file"),
    counted(definitions, "definition"),
    left > 0 && h("span", { title: why }, `${number(left)} left out`),
    at && [["indexed ", ago(at)]],
    behind,
  );
}

function chooser(repositories, repo, tab) {
  const options = [["", "This workspace"], ...repositories.map(({ name }) => [name, name])];
  return select("Repository", options, repo ?? "", (name) => go(`code/${tab}`, { repo: name }));
}
