// Markdown, from the tree that the server parsed. Only these elements can come of it.

import { h } from "./dom.js";
import { marks } from "./format.js";

const TAGS = "p strong em s code pre blockquote ul ol li hr table thead tbody tr th td a".split(" ");

/** With the words of a query marked. */
export function markdown(nodes, query) {
  return nodes.map((node) => {
    if (typeof node === "string") return marks(node, query);
    const { tag, href, start, children } = node;
    const selector = TAGS.includes(tag) ? tag : "p.heading";
    const link = href && { href, title: href, target: "_blank", rel: "noreferrer" };
    return h(selector, { start, ...link }, markdown(children, query));
  });
}
