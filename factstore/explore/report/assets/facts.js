// The list of facts with its search and filters, and the page of one fact.

const listedFacts = once(() => facts().filter((fact) => fact.status !== "undone"));
const branchesOf = (fact) => [fact.branch, ...statementsOf(fact).map((event) => event.branch)];
const paths = once(() => distinct(listedFacts().map((fact) => fact.path)).sort());
const branches = once(() => distinct([...facts(), ...events()].map((row) => row.branch)).sort());

function factsView(settings) {
  if (!overview.sections.length) return [heading("Facts"), firstSteps()];
  const choices = (all, values, label = (value) => value) => [["", all], ...values.map((value) => [value, label(value)])];
  const date = (label, name) => field(label, h("input", { type: "date", name, value: settings[name] }));
  const statuses = distinct(listedFacts().map((fact) => fact.status)).filter((status) => status !== "active").sort();
  const isFiltered = Object.keys(settings).some((name) => name !== "q");
  const controls = [
    searchBox("Search facts and their quotes", settings),
    h("details", { open: isFiltered || matchMedia("(min-width: 46rem)").matches ? "" : null },
      h("summary", "Filters"),
      h("div.fields",
        menu("Section", "section", settings, choices("All", overview.sections.map(({ name }) => name))),
        menu("Status", "status", settings, choices("Active", [...statuses, "all"], (each) => STATUSES[each] ?? capital(each))),
        (paths().length || settings.path) && menu("Path", "path", settings, choices("All", paths())),
        (branches().length || settings.branch) && menu("Branch", "branch", settings, choices("All", branches(), branchName)),
        date("Said since", "since"),
        date("Until", "until"),
      ),
    ),
  ];
  return [heading("Facts"), filtered("facts", controls, foundFacts)];
}

function passes(fact, { section, status, path, branch, since, until }) {
  const isInTime = (event) => event.said_at >= since && (!until || event.said_at.slice(0, 10) <= until);
  return (
    (status === "all" || fact.status === (status || "active")) &&
    (!section || fact.section === section) &&
    (!path || `${fact.path}/`.startsWith(`${path}/`)) &&
    (!branch || branchesOf(fact).includes(branch)) &&
    (!(since || until) || statementsOf(fact).some(isInTime))
  );
}

function foundFacts(settings) {
  const words = wordsOf(settings.q);
  const matches = words.length ? factsWith(words).filter((fact) => fact.status !== "undone") : listedFacts();
  const found = matches.filter((fact) => passes(fact, settings));
  const hidden = matches.length - found.length;
  const summary = [
    h("b", counted(found.length, "fact")),
    found.length > 1 && ", latest first",
    hidden && [`. The filters hide ${number(hidden)} more. `, link("facts", { q: settings.q, status: "all" }, "Show all")],
  ];
  if (found.length) return [summary, card("", paged("facts", found, (fact) => matchRow(fact, words)))];
  const advice = ["Try fewer words. ", command("recall"), " also finds other forms of a word."];
  return [summary, !hidden && empty("No fact has these words", advice)];
}

// Where a word is only in the evidence, show that quote.
function matchRow(fact, words) {
  const mark = marking(words);
  const missing = words.filter((word) => !folded(fact.content).includes(word));
  const hasOne = ({ quote }) => quote && missing.some((word) => folded(quote).includes(word));
  const event = missing.length && eventsAbout(fact.id).find(hasOne);
  return [factLink(fact.id, mark), event && quotation(event.quote, mark), factMeta(fact)];
}

function factView({ id }) {
  const fact = factWith(id);
  if (!fact) return notFound("fact", "facts");
  const versions = versionsOf(fact);
  const inTime = [...eventsAbout(id)].sort((a, b) => b.said_at.localeCompare(a.said_at));
  const past = inTime.filter((event) => !["connect", "supersede"].includes(event.verb));
  const rows = (name, items, show) => paged(name, items, show, 10);
  return [
    h("p.crumb", link("facts", {}, "Facts"), " / ", link("facts", { section: fact.section }, fact.section)),
    h("h1.statement", withCode(fact.content)),
    factMeta(fact),
    fact.superseded_by && h("p.banner", "This was replaced by: ", factLink(fact.superseded_by)),
    h("div.columns",
      h("div",
        card("Evidence and history", rows("history", past, (event) => historyRow(event, id))),
        versions.length > 1 && card("Versions, latest first", rows("versions", versions, (each) => versionRow(each, fact))),
      ),
      h("div",
        fact.conflicts.length && card("Conflicts with", rows("conflicts", fact.conflicts, (other) => factLink(other))),
        edgesOf(id).length && card("Connections",
          rows("edges", edgesOf(id), (edge) => edgeRow(edge, id)),
          h("p.onward", link("graph", { around: id }, "See it in the graph")),
        ),
        fact.metadata && card("Metadata", h("pre", fact.metadata)),
        card("Is it wrong?", corrections(fact)),
      ),
    ),
  ];
}

function versionsOf(fact) {
  const found = new Set([fact]);
  for (const version of found) {
    for (const other of [factWith(version.superseded_by), ...replacedBy(version.id)]) if (other) found.add(other);
  }
  return [...found].sort((a, b) => Boolean(a.superseded_by) - Boolean(b.superseded_by) || a.n - b.n);
}

function versionRow(version, shown) {
  const text = version === shown ? h("span.text", withCode(version.content)) : factLink(version.id);
  const status = version.status === "active" ? tag("Current", "good") : tag(STATUSES[version.status]);
  return [text, meta(day(version.said_at), status, version === shown && "this one")];
}

const SPEAKERS = { user: "The user said", assistant: "The assistant said", tool: "The agent ran" };
const authorName = (author) => ({ rules: "the built-in rules", agent: "the agent" })[author] ?? author;

function historyRow(event, id) {
  const source = event.imported ? "Imported" : event.author ? `Written by ${authorName(event.author)}` : "Stated directly";
  const other = event.fact === id ? event.other : event.fact;
  return [
    h("p.what", STATEMENTS.includes(event.verb) ? (SPEAKERS[event.role] ?? source) : verbOf(event.verb)[0]),
    event.quote && quotation(event.quote),
    event.moved_to && h("div.second", `to ${event.moved_to}`),
    other && h("div.second", factLink(other)),
    meta(
      moment(event.said_at),
      event.session && sessionLink(event.session),
      event.branch && `on branch ${branchName(event.branch)}`,
      event.role && event.author && `read by ${authorName(event.author)}`,
      runLink(event.run),
      event.undone_by && ["undone by ", runLink(event.undone_by)],
    ),
  ];
}

function edgeRow(edge, id) {
  const isOutward = edge.source === id;
  return [
    note(isOutward ? `This ${relationOf(edge)} →` : `← ${relationOf(edge)} this`),
    factLink(isOutward ? edge.target : edge.source),
    edge.description && note(edge.description),
  ];
}

function corrections({ id, status }) {
  const way = (what, how) => h("li", note(what), command(how));
  return h("ul.ways",
    status === "active" && [way("Correct it", `supersede ${id} "…"`), way("Retire it", `archive ${id}`)],
    way("Erase it for good", `forget ${id}`),
  );
}
