// Numbered, coloured source that can be extended up and down.

import { h } from "../../lib/dom.js";
import { button } from "../../lib/ui.js";
import { getCode } from "./repository.js";

/** `source` has path, start_line, end_line and lines; those that `isMarked` picks by number stand out. */
export function sourceBlock(source, { isMarked, step = 20 } = {}) {
  let { start_line: first, end_line: last } = source;
  const draw = ({ start_line: start, lines }) =>
    lines.map((runs, at) => line(runs, start + at, isMarked(start + at)));
  const read = async (from, to) =>
    (await getCode("source", { path: source.path, first: from, last: to })).result;
  const lines = h("", draw(source));
  const showAbove = async () => {
    const more = await read(Math.max(first - step, 1), first - 1);
    lines.prepend(...draw(more));
    first = more.start_line;
    above.hidden = first === 1;
  };
  const showBelow = async () => {
    const more = await read(last + 1, last + step);
    lines.append(...draw(more));
    last = Math.max(last, more.end_line);
    below.hidden = last >= more.total_lines;
  };
  const above = button("Show lines above", showAbove, { style: "expand", reveals: true });
  const below = button("Show lines below", showBelow, { style: "expand", reveals: true });
  above.hidden = first === 1;
  below.hidden = last >= source.total_lines;
  return h(".source", above, h("pre", { tabindex: 0 }, lines), below);
}

function line(runs, number, marked) {
  const style = marked ? "marked" : "";
  return h(
    `.line.${style}`,
    { "data-number": number },
    runs.map(([kind, text]) => (kind ? h(`span.t-${kind}`, text) : text)),
  );
}
