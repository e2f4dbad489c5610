// The list of episodes, and the page of one session.

const OUTCOMES = { succeeded: ["Succeeded", "good"], failed: ["Failed", "bad"] };
const outcomeTag = (episode) => OUTCOMES[episode.outcome] && tag(...OUTCOMES[episode.outcome]);
const taughtIn = (session) => distinct(eventsOfSession(session).filter(isStatement).map((event) => factWith(event.fact)));
const narrator = ({ author }) => (author === "template" ? "put together without a model" : `told by ${author}`);

function episodesView(settings) {
  if (!episodes().length) {
    return [heading("Episodes"), empty("No episodes yet", command("extract"), " writes one for each session that it reads.")];
  }
  const isCut = overview.episodes > episodes().length;
  const outcomes = [["", "All"], ["succeeded", "Succeeded"], ["failed", "Failed"], ["unknown", "Not known"]];
  const controls = h("div.fields", searchBox("Search episodes", settings), menu("Outcome", "outcome", settings, outcomes));
  return [
    heading("Episodes", "What happened in each session.",
      isCut && [` These are the latest ${number(episodes().length)}. `, command("episodes"), " has the others."]),
    filtered("episodes", controls, foundEpisodes),
  ];
}

function foundEpisodes({ q, outcome }) {
  const words = wordsOf(q);
  const matches = episodes().filter((episode) => hasAll(folded([episode.title, ...episode.story, ...episode.lessons].join("\n")), words));
  const found = matches.filter((episode) => !outcome || episode.outcome === outcome);
  const hidden = matches.length - found.length;
  const mark = marking(words);
  const row = (episode) => [
    h("a.text.title", { href: address("episode", { id: episode.id }) }, mark(titleOf(episode))),
    h("p.excerpt", withCode(excerptOf(episode, words), mark)),
    meta(day(episode.ended_at), outcomeTag(episode), counted(taughtIn(episode.id).length, "fact")),
  ];
  const summary = [
    h("b", counted(found.length, "episode")),
    hidden && [`. The filter hides ${number(hidden)} more. `, link("episodes", { q }, "Show all")],
  ];
  return [summary, found.length && card("", paged("episodes", found, row))];
}

// Return the line that has a word. Without a model, a story's first line only repeats its title.
function excerptOf({ story, lessons, author }, words) {
  const matching = [...story, ...lessons].find((line) => words.some((word) => folded(line).includes(word)));
  return withoutMarkdown(matching ?? story.slice(author === "template" && story[1] ? 1 : 0).join(" · "));
}

function paragraph(line, { author }) {
  const [, label, text] = (author === "template" && line.match(/^([A-Z][a-z ]{1,14}): (.*)/)) || [line, "", line];
  return h("p.prose", label && h("b", `${label}: `), withCode(withoutMarkdown(text)));
}

// A session without an episode still has its facts and runs.
function episodeView({ id }) {
  const episode = episodeWith(id);
  const taught = taughtIn(id);
  const readBy = distinct([...eventsOfSession(id), ...stopped().filter((each) => each.session === id)].map((row) => runWith(row.run)));
  if (!episode && !readBy.length) return notFound("session", "episodes");
  return [
    h("p.crumb", link("episodes", {}, "Episodes")),
    h("h1.statement", episode ? titleOf(episode) : `Session ${id}`),
    episode && meta(moment(episode.ended_at), outcomeTag(episode), narrator(episode), `session ${id}`),
    h("div.columns",
      h("div",
        episode && card("What happened", episode.story.map((line) => paragraph(line, episode))),
        episode?.lessons.length && card("What failed, and what then worked", paged("lessons", episode.lessons, (line) => withCode(line), 3)),
        card("What it taught", taught.length ? paged("taught", taught, factRow) : note("No fact came from this session.")),
      ),
      h("div", readBy.length && card("Runs", paged("runs", readBy, runRow, 5))),
    ),
  ];
}
