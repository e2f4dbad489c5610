// The first view: what is new, what needs a person, and whether learning works.

function overviewView() {
  const isEmpty = !overview.sections.length;
  return [
    h("h1.unseen", "Overview"),
    isEmpty ? firstSteps() : h("div.tiles", newsTile(), reviewTile(), learningTile()),
    h("div.columns",
      h("div", problemsCard(), reviewCard(), !isEmpty && newsCard()),
      h("div", isEmpty ? overview.last_run && learningTile() : [weeksCard(), sectionsCard()]),
    ),
  ];
}

function firstSteps() {
  const step = (what, how) => h("li", h("p", what), command(how));
  return h("section.card.welcome",
    h("h2", "Nothing is remembered yet"),
    h("p.lead", "Run one of these in your project, then write the report again."),
    h("ul",
      step("Learn from the sessions that you have had with your agent", "extract"),
      step("Or state a fact yourself", 'remember "Never delete an invoice"'),
      step("Keep learning as you work", "install claude-code"),
    ),
  );
}

const tile = (title, tone, figure, ...words) =>
  h("section.card.tile", h("h2", title), h(`p.figure.${tone}`, figure), note(words));

function newsTile() {
  const { added, ...others } = overview.recent;
  return tile("In the last 7 days", "quiet", added ? counted(added, "new fact") : "No new facts",
    Object.entries(others).map(([kind, n]) => `${number(n)} ${kind}`).join(", ") || "Nothing was replaced or archived");
}

function reviewTile() {
  if (!overview.to_review) return tile("Needs you", "quiet", "Nothing", "No proposal, conflict or stale fact waits");
  return tile("Needs you", "quiet", `${number(overview.to_review)} to review`, "Decide with ", command("review"));
}

const troubles = [...overview.problems, overview.hook_error && `A hook failed: ${overview.hook_error}`].filter(Boolean);

function learningTile() {
  const run = overview.last_run;
  if (troubles.length) return tile("Learning", "bad", "Needs attention", command("status"), " has the details");
  if (!run) return tile("Learning", "quiet", "Not started", command("extract"), " reads your agent's sessions");
  const lastRun = ["Last run ", runWith(run.id) ? link("run", { id: run.id }, moment(run.started_at)) : moment(run.started_at)];
  if (!overview.pending) return tile("Learning", "good", "Up to date", lastRun);
  if (run.model === "none") {
    return tile("Learning", "quiet", "Without a model", lastRun, ". Only outright statements are kept. ", command("status"), " lists models.");
  }
  const waits = counted(overview.pending, "stretch of conversation waits", "stretches of conversation wait");
  return tile("Learning", "warn", "Waiting for a model", lastRun, `. ${waits}. `,
    overview.daily_cap ?? [command("status"), " says what to do."]);
}

function problemsCard() {
  return troubles.length && card("What went wrong", h("ul.rows", troubles.map((text) => h("li", withCode(text)))));
}

const REVIEW_KINDS = { held: "Held", conflict: "Conflict", stale: "Stale", erasure: "To erase", branch: "Branch" };

function reviewCard() {
  const left = overview.to_review - overview.review.length;
  return overview.to_review && card("Needs you",
    paged("review", overview.review, reviewRow, 3),
    left && note(command("review"), ` has ${number(left)} more.`),
  );
}

function reviewRow(item) {
  const [id] = item.id.split("-");
  return h("div.labelled",
    tag(REVIEW_KINDS[item.kind] ?? capital(item.kind), "warn"),
    h("div",
      ["held", "branch"].includes(item.kind) ? h("p.lines", withFactLinks(item.content)) : factLink(id),
      // A stale fact's reason begins with a path or a symbol, whose case matters.
      h("div.second", withFactLinks(item.kind === "stale" ? item.reason : capital(item.reason))),
      item.quote && quotation(item.quote),
    ),
  );
}

function newsRow(change) {
  return h("div.labelled",
    tag(capital(change.kind), { added: "good", restored: "good", replaced: "info" }[change.kind]),
    h("div",
      textLink(change.id, change.new ?? change.old),
      change.new && change.old && h("div.second", h("i", "in place of"), " ", textLink(change.old_id, change.old)),
      meta(
        sectionLabel(change.section),
        link("run", { id: change.run }, day(change.changed_at)),
        change.branch && `on branch ${branchName(change.branch)}`,
        change.title && link("episode", { id: change.session }, titleOf(change)),
      ),
    ),
  );
}

function newsCard() {
  return card("What is new",
    overview.news.length ? h("ul.rows", overview.news.map((change) => h("li", newsRow(change)))) : note("Nothing in the last 7 days."),
    h("p.onward", link("runs", {}, "All changes, run by run")),
  );
}

function weeksCard() {
  const { weeks } = overview;
  const most = Math.max(...weeks.map((week) => week.facts));
  if (!most) return null;
  const bar = ({ since, until, facts: n }) => {
    const label = `${counted(n, "fact")} in the week of ${dayAndMonth(since)}`;
    const href = address("facts", { since, until, status: "all" });
    const figure = n < 1000 ? String(n) : `${Math.round(n / 1000)}k`;
    return n ? h("a", { href, title: label, "aria-label": label }, figure, h("i", { style: `--share: ${n / most}` })) : h("span", h("i"));
  };
  return card("Facts stated each week",
    h("div.weeks", weeks.map(bar)),
    h("div.axis", day(weeks[0].since), day(weeks.at(-1).since)),
  );
}

function sectionsCard() {
  const used = overview.sections.filter((section) => section.active);
  const most = Math.max(...used.map((section) => section.active));
  const row = ({ name, active }) =>
    h(`a.${colours.get(name)}`, { href: address("facts", { section: name }) },
      h("span", name), h("b", number(active)), h("i", { style: `--share: ${active / most}` }));
  return card(counted(overview.facts, "active fact"), h("div.shares", used.map(row)));
}
