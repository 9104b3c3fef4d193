// A memory's links, drawn as a fan from the memory to each neighbour.

import { h, svg } from "../lib/dom.js";
import { prose } from "../lib/format.js";
import { href } from "../lib/router.js";
import { badge } from "../lib/ui.js";

export function graph({ links, link_count: total }) {
  const middle = links.length / 2;
  const edge = (link, at) =>
    svg(`path.${link.kind}`, { d: `M0 ${middle}C.5 ${middle} .5 ${at + 0.5} 1 ${at + 0.5}` });
  const node = (link) =>
    h(
      `a.node.${link.kind}`,
      { href: href(`memories/${link.id}`) },
      h("span.relation", link.label, link.status !== "active" && badge(link.status)),
      h("span.line", prose(link.content.slice(0, 300))),
    );
  return [
    h(
      ".graph",
      h(".centre", { title: "This memory" }, h("img", { src: "/icon.svg", alt: "This memory" })),
      h(
        ".edges",
        svg("svg", { viewBox: `0 0 1 ${links.length}`, preserveAspectRatio: "none" }, links.map(edge)),
      ),
      h(".nodes", links.map(node)),
    ),
    total > links.length &&
      h("p.muted", `${total - links.length} more are listed by `, h("code", "ember show")),
  ];
}
