// The list of runs, and the page of one: what it changed, and what it stopped and why.

const changesOf = (run) => changesAmong(eventsOfRun(run.id));
const revertedBy = (run) => changesAmong(eventsUndoneBy(run.id));
const sessionsOf = (run) => distinct([...eventsOfRun(run.id), ...stoppedInRun(run.id)].map((row) => row.session));

function runsView(settings) {
  if (!runs().length) {
    return [heading("Runs"), empty("Nothing has changed this memory yet", "Start with ", command("extract"), ".")];
  }
  const kinds = distinct(runs().map((run) => run.kind)).sort().map((kind) => [kind, capital(kind)]);
  const controls = h("div.fields.few",
    menu("Kind", "kind", settings, [["", "All"], ...kinds]),
    menu("With", "with", settings, [["", "Anything"], ["stopped", "Stopped proposals"], ["errors", "Errors"]]),
  );
  return [
    heading("Runs", "A run is one write to memory. Extractions that found nothing new are left out."),
    filtered("runs", controls, foundRuns),
  ];
}

function foundRuns(settings) {
  const has = { stopped: (run) => run.held + run.rejected, errors: (run) => run.errors.length }[settings.with];
  const found = runs().filter((run) => (!settings.kind || run.kind === settings.kind) && (!has || has(run)));
  return [h("b", counted(found.length, "run")), found.length && card("", paged("runs", found, runRow))];
}

function runMarks(run) {
  const counts = new Map();
  for (const { verb } of changesOf(run)) counts.set(verb, (counts.get(verb) ?? 0) + 1);
  return [
    ...[...counts].map(([verb, n]) => tag(`${number(n)} ${verbOf(verb)[0].toLowerCase()}`, verbOf(verb)[1])),
    revertedBy(run).length && tag(`${number(revertedBy(run).length)} reverted`),
    run.held && tag(`${number(run.held)} held`, "warn"),
    run.rejected && tag(`${number(run.rejected)} rejected`, "bad"),
    run.errors.length && tag(counted(run.errors.length, "error"), "bad"),
    run.unfinished && tag("Not finished", "warn"),
    run.undone_by && ["undone by ", runLink(run.undone_by)],
  ];
}

function runRow(run) {
  const [first, second] = changesOf(run);
  const sessions = sessionsOf(run);
  const subject = first && !second
    ? [factLink(first.fact), first.relation && [" ", h("i", relationOf(first)), " ", factLink(first.other)]]
    : sessions.length && [sessionLink(sessions[0]), sessions.length > 1 && ` and ${counted(sessions.length - 1, "other session")}`];
  return [
    h("a.text.title", { href: address("run", { id: run.id }) }, capital(run.kind)),
    subject && h("div.second", subject),
    meta(moment(run.started_at), runMarks(run)),
  ];
}

function runView({ id }) {
  const run = runWith(id);
  if (!run) return notFound("run", "runs");
  const [changes, reverted, refused] = [changesOf(run), revertedBy(run), stoppedInRun(id)];
  const sessions = sessionsOf(run);
  const row = (event) => changeRow(event, sessions.length > 1 && event.session && sessionLink(event.session));
  changes.sort((a, b) => (a.verb === "reinforce") - (b.verb === "reinforce"));
  const left = run.held + run.rejected - refused.length;
  const canUndo = (changes.length || (run.kind === "review" && run.rejected)) && !run.undone_by && !["undo", "forget"].includes(run.kind);
  return [
    h("p.crumb", link("runs", {}, "Runs")),
    h("h1.statement", `${capital(run.kind)}, `, moment(run.started_at)),
    meta(`run ${id}`, runMarks(run)),
    h("div.columns",
      h("div",
        run.errors.length && card("Errors", paged("errors", run.errors, (error) => withCode(error), 5)),
        reverted.length
          ? card("What it reverted", paged("reverted", reverted, (event) => changeRow(event, runLink(event.run))))
          : card("What it changed", changes.length ? paged("changes", changes, row) : note("No fact was changed.")),
        run.held + run.rejected && card("What it stopped, and why",
          paged("stopped", refused, stoppedRow),
          left && note(command(`runs ${id}`), ` lists ${number(left)} that this report leaves out.`),
        ),
      ),
      h("div",
        sessions.length && card("Sessions", paged("sessions", sessions, sessionLink, 10)),
        run.model_calls && card("Model",
          h("p", `${counted(run.model_calls, "call")} to ${run.model}`),
          note(`${number(run.input_tokens ?? 0)} tokens in, ${number(run.output_tokens ?? 0)} out`, run.cost && `, $${run.cost.toFixed(4)}`),
        ),
        canUndo && card("To take it back", command(`undo ${id}`)),
      ),
    ),
  ];
}

function stoppedRow({ verdict, type, target, content, reason, quote, times, session }) {
  const isEdge = type === "connect";
  return h("div.labelled",
    tag(capital(verdict), verdict === "held" ? "warn" : "bad"),
    h("div",
      h("span.text", withFactLinks(content, isEdge)),
      target && !isEdge && h("div", `To ${type} `, withFactLinks(target, true)),
      h("div.second", withFactLinks(capital(reason))),
      quote && quote !== content && quotation(quote),
      meta(times > 1 && `proposed ${number(times)} times`, session && sessionLink(session)),
    ),
  );
}
