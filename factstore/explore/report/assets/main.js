// Shows the view that the address names, such as #facts?q=invoice or #run?id=….

const TABS = [
  { name: "overview", list: overviewView },
  { name: "facts", list: factsView, count: overview.facts, item: "fact", page: factView },
  { name: "graph", list: graphView },
  { name: "episodes", list: episodesView, count: overview.episodes, item: "episode", page: episodeView },
  { name: "runs", list: runsView, count: overview.runs, item: "run", page: runView },
];
const [header, main, footer] = ["header", "main", "footer"].map((name) => document.querySelector(name));

function showView() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const current = TABS.find((tab) => [tab.name, tab.item].includes(view)) ?? TABS[0];
  const tabLink = (tab) =>
    h("a", { href: address(tab.name), "aria-current": tab === current ? "page" : null },
      capital(tab.name), tab.count && h("small", number(tab.count)));
  fill(header,
    h("p.name", h("b", overview.name), overview.scope === "default" ? " memory" : ` memory of ${overview.scope}`,
      overview.branch && `, on branch ${overview.branch}`),
    h("nav", { "aria-label": "Views" }, TABS.map(tabLink)),
  );
  fill(main, (view === current.item ? current.page : current.list)(Object.fromEntries(new URLSearchParams(query))));
  document.title = `${main.querySelector("h1").textContent} · ${overview.name}`;
  if (scrollY || history.state?.scrolled) scrollTo(0, history.state?.scrolled ?? 0);
}

// Back returns to the place in the list, and to the link that was followed.
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  const followed = [...main.querySelectorAll("a")].indexOf(target.closest("a"));
  if (target.closest("a")) history.replaceState({ ...history.state, scrolled: scrollY, followed }, "");
});
addEventListener("hashchange", () => {
  showView();
  focusOn(main.querySelectorAll("a")[history.state?.followed] ?? main.querySelector("h1"), { preventScroll: true });
});

fill(footer, "As of ", moment(overview.made), ". Times are in UTC. ", command("report"), " writes this page anew.");
showView();
// Prepare the search once the page is drawn, so that the first key does not wait for it.
requestAnimationFrame(() => setTimeout(searchable, 200));
