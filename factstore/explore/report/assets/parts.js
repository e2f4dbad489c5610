// What several views show: a fact, a change, a quote, and links to sessions and runs.

const COLOURS = 8; // style.css has a class for each
const colours = new Map(overview.sections.map(({ name, colour }) => [name, `c${colour % COLOURS}`]));
const sectionLabel = (name) => h(`span.section.${colours.get(name)}`, name);
const branchName = (name) => (overview.deleted_branches.includes(name) ? `${name} (deleted)` : name);

const STATUSES = {
  active: "Active",
  superseded: "Replaced",
  archived: "Archived",
  unmerged: "Only on another branch",
  expired: "Expired",
  undone: "Undone",
};

const textLink = (id, text, show) => h("a.text", { href: address("fact", { id }) }, withCode(text, show));
const factLink = (id, show) => (factWith(id) ? textLink(id, factWith(id).content, show) : h("i", "A forgotten fact"));

function marksOf(fact) {
  return [
    fact.status !== "active" && tag(STATUSES[fact.status] ?? capital(fact.status)),
    fact.pinned && tag("Pinned", "info"),
    fact.conflicts.length && tag("In conflict", "warn"),
    fact.disputed && tag("The agent asks to archive it", "warn"),
    fact.by_agent && tag("Written by the agent"),
    fact.path && h("code", fact.path),
    fact.branch && `on branch ${branchName(fact.branch)}`,
    fact.expires_at && ["until ", day(fact.expires_at)],
    fact.reinforcements > 1 && `said in ${number(fact.reinforcements)} sessions`,
    fact.imported && "imported",
  ];
}

const factMeta = (fact) => meta(sectionLabel(fact.section), day(fact.said_at), marksOf(fact));
const factRow = (fact) => [factLink(fact.id), factMeta(fact)];

// Messages name facts by their ids. Link those, and with `spelled` show the fact's text in the id's place.
function withFactLinks(text, spelled = false) {
  return withCode(text, (words) =>
    words.split(/\b([2-9b-df-hj-km-np-tv-xz]{10})\b/).map((piece, n) => {
      const fact = n % 2 && factWith(piece);
      return fact ? link("fact", { id: piece }, spelled ? `“${fact.content}”` : piece) : piece;
    }),
  );
}

const titleOf = (episode) => withoutMarkdown(episode.title).replaceAll("`", "");

function sessionLink(id) {
  const episode = episodeWith(id);
  return link("episode", { id }, episode ? titleOf(episode) : `session ${id}`);
}

const runLink = (id) => (runWith(id) ? link("run", { id }, `run ${id}`) : `run ${id}`);
const quotation = (text, show = (words) => words) => h("blockquote", show(text));
const relationOf = (edge) => (edge.relation ?? "").replaceAll("_", " ");

// For each verb: what happened, its tone, and the words before the second fact.
const VERBS = {
  add: ["Added", "good"],
  reinforce: ["Said again", "plain"],
  supersede: ["Replaced", "info", "in place of"],
  archive: ["Archived", "plain"],
  unarchive: ["Restored", "good"],
  pin: ["Pinned", "info"],
  unpin: ["Unpinned", "plain"],
  conflict: ["Conflict", "warn", "conflicts with"],
  reconcile: ["Both kept", "plain", "agrees with"],
  dispute: ["Disputed", "warn", "proposed in place of"],
  uphold: ["Upheld", "plain"],
  merge: ["Merged", "info"],
  move: ["Moved", "info"],
  keep: ["Kept", "plain"],
  connect: ["Connected", "plain"],
  forget: ["Forgotten", "bad"],
};
const verbOf = (verb) => VERBS[verb] ?? [capital(verb), "plain"];

function changeRow(event, ...more) {
  const [label, tone, words] = verbOf(event.verb);
  const fact = factWith(event.fact);
  return h("div.labelled",
    tag(label, tone),
    h("div",
      factLink(event.fact),
      event.other && h("div.second", h("i", words ?? relationOf(event)), " ", factLink(event.other)),
      event.moved_to && h("div.second", `to ${event.moved_to}`),
      meta(fact && sectionLabel(fact.section), more),
    ),
  );
}

function notFound(what, view) {
  return [
    heading(`This report has no such ${what}`, "It may be newer than the report, or it was forgotten."),
    h("p", link(view, {}, `See all ${view}`)),
  ];
}
