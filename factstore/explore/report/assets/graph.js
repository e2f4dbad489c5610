// The graph, as small trees that together hold every edge. style.css draws their lines.

const DEPTH = 2;
const MOST_BRANCHES = 6; // of a fact that is not a tree's root
const MOST_AT_THE_ROOT = 12;

function graphView({ around }) {
  if (around && !factWith(around)) return notFound("fact", "facts");
  if (!edges().length) {
    const advice = ["A model connects facts as it reads, and so can you, with ", command("connect"), "."];
    return [heading("Graph"), empty("No facts are connected yet", advice)];
  }
  const drawn = new Set();
  const trees = [];
  const degree = (id) => edgesOf(id).length;
  const roots = around ? [around] : distinct(edges().flatMap((edge) => [edge.source, edge.target]));
  for (const id of roots.sort((a, b) => degree(b) - degree(a))) {
    while (edgesOf(id).some((edge) => !drawn.has(edge))) trees.push(grow(id, drawn));
  }
  const lead = around
    ? ["The facts within two steps of one fact. ", link("graph", {}, "Show the whole graph")]
    : `${counted(edges().length, "connection")} between ${counted(roots.length, "fact")}, the best connected first.`;
  return [
    heading("Graph", lead, " Read each in the direction of its arrow."),
    h("div.trees", paged("trees", trees, (tree) => h("div.card.tree", branch(tree)), 8)),
  ];
}

// Return the tree around a fact, level by level, from the edges that no tree has yet.
function grow(id, drawn) {
  const root = { id, depth: 0, children: [] };
  const queue = [root];
  for (const node of queue) {
    const free = node.depth < DEPTH ? edgesOf(node.id).filter((edge) => !drawn.has(edge)) : [];
    for (const edge of free.slice(0, node.depth ? MOST_BRANCHES : MOST_AT_THE_ROOT)) {
      drawn.add(edge);
      const child = { id: edge.source === node.id ? edge.target : edge.source, edge, depth: node.depth + 1, children: [] };
      node.children.push(child);
      queue.push(child);
    }
  }
  return root;
}

function branch({ id, edge, children }) {
  const { section } = factWith(id);
  const more = edgesOf(id).length - children.length - (edge ? 1 : 0);
  const isOutward = edge?.target === id;
  return [
    edge && h(`span.edge.${isOutward ? "outward" : "inward"}`, { title: edge.description || null },
      h("span", h("span.unseen", isOutward ? "Outgoing: " : "Incoming: "), relationOf(edge))),
    h(`div.node.${colours.get(section)}`,
      factLink(id),
      meta(section, more && link("graph", { around: id }, counted(more, "more connection"))),
    ),
    children.length && h("ul", children.map((child) => h("li", branch(child)))),
  ];
}
