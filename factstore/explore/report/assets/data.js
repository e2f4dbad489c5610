// The store's contents. Each table is read on first use, so that a large report opens as fast as a small one.

function once(make) {
  let value;
  return () => (value ??= make());
}

const part = (name) => JSON.parse(document.getElementById(`data-${name}`).textContent);

function cellsOf({ values, at }) {
  if (!at) return values;
  const cells = [];
  for (const place of at) {
    if (place >= 0) cells.push(values[place]);
    else for (let n = place; n < 0; n++) cells.push(cells.at(-1));
  }
  return cells;
}

// Return the rows of a table that page.py wrote by column. A row looks its values up when asked.
function table(name) {
  const { size, columns } = part(name);
  class Row {
    constructor(n) {
      this.n = n;
    }
  }
  for (const [name, column] of Object.entries(columns)) {
    const cells = once(() => cellsOf(column));
    Object.defineProperty(Row.prototype, name, {
      get() {
        return cells()[this.n];
      },
    });
  }
  return Array.from({ length: size }, (_, n) => new Row(n));
}

// Return a function from a value to the rows that have it in any of the columns.
function lookup(rows, ...columns) {
  const index = once(() => {
    const groups = new Map();
    for (const row of rows()) {
      for (const column of columns) {
        const key = row[column];
        if (key) groups.get(key)?.push(row) ?? groups.set(key, [row]);
      }
    }
    return groups;
  });
  return (key) => index().get(key) ?? [];
}

function byId(rows) {
  const index = once(() => new Map(rows().map((row) => [row.id, row])));
  return (id) => index().get(id);
}

const overview = part("overview");
const [facts, events, edges, episodes, runs, stopped] =
  ["facts", "events", "edges", "episodes", "runs", "stopped"].map((name) => once(() => table(name)));

const factWith = byId(facts);
const episodeWith = byId(episodes);
const runWith = byId(runs);
const replacedBy = lookup(facts, "superseded_by");
const eventsAbout = lookup(events, "fact", "other");
const eventsOfRun = lookup(events, "run");
const eventsUndoneBy = lookup(events, "undone_by");
const eventsOfSession = lookup(events, "session");
const edgesOf = lookup(edges, "source", "target");
const stoppedInRun = lookup(stopped, "run");

const STATEMENTS = ["add", "version", "reinforce", "repeat"];
const isStatement = (event) => STATEMENTS.includes(event.verb) && !event.undone_by;
const statementsOf = (fact) => eventsAbout(fact.id).filter(isStatement);
const distinct = (values) => [...new Set(values)].filter(Boolean);

// A new version shows as the replacement that it is part of, and a repeat within a session changes nothing.
// Nor does archiving a fact that has later evidence, which is marked as idle.
const changesAmong = (found) => found.filter((event) => !event.idle && !["version", "repeat"].includes(event.verb));
