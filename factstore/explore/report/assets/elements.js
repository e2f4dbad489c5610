// Builds elements. Stored text only ever becomes text nodes: nothing here parses HTML.

// h("p.note", {title: "…"}, "text", child, [children]). Children that are null, false, 0 or "" are left out.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element[name] = value;
      else if (value != null) element.setAttribute(name, value);
    }
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

function address(view, settings = {}) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return query ? `#${view}?${query}` : `#${view}`;
}

const link = (view, settings, ...children) => h("a", { href: address(view, settings) }, children);
const number = (n) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");
const counted = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const dayAndMonth = (time) => `${Number(time.slice(8, 10))} ${MONTHS[time.slice(5, 7) - 1]}`;
const day = (time) => h("time", `${dayAndMonth(time)} ${time.slice(0, 4)}`);
const moment = (time) => h("time", `${day(time).textContent}, ${time.slice(11)}`);

const tag = (text, tone = "plain") => h(`span.tag.${tone}`, text);
const meta = (...items) => h("div.meta", items.flat().filter(Boolean).map((item) => h("span", item)));
const note = (...children) => h("p.note", children);
const command = (text) => h("code.command", `factstore ${text}${overview.options}`);
const heading = (text, ...lead) => [h("h1", text), lead.length && h("p.lead", lead)];
const card = (title, ...children) => h("section.card", title && h("h2", title), children);
const empty = (title, ...advice) => h("section.card.empty", h("h2", title), h("p", advice));

// Show `code` as code. `show` is applied to each stretch of text.
function withCode(text, show = (words) => words) {
  return text.split(/`([^`\n]+)`/).map((piece, n) => (n % 2 ? h("code", show(piece)) : show(piece)));
}

// Drop the marks of Markdown. A title may have been cut between two marks, so bold needs no pair.
function withoutMarkdown(text) {
  return text
    .replace(/^[ \t]*(?:#+|>)[ \t]+/gm, "")
    .replace(/!?\[([^\]\n]+)\]\([^)\s]*\)?/g, "$1")
    .replace(/(?<![\w/*])\*\*(?=[^\s/*.])|(?<=[^\s/*])\*\*(?![\w/*])/g, "")
    .replace(/(?<!\S)([*_])(\p{L}[^*_\n]*?)(?<=\S)\1(?![\w*])/gu, "$2");
}

// Show the first items, and a button for more. How many are shown is kept for the browser's Back.
function paged(name, items, show, size = 30) {
  const list = h("ul.rows");
  const button = h("button.more", { type: "button", onclick: showMore });
  function showUpTo(end) {
    for (const item of items.slice(list.children.length, end)) list.append(h("li", show(item)));
    button.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    button.hidden = list.children.length === items.length;
  }
  function showMore() {
    const first = list.children.length;
    showUpTo(first + Math.max(size, 30));
    history.replaceState({ ...history.state, [name]: list.children.length }, "");
    focusOn(list.children[first].querySelector("a") ?? list.children[first]);
  }
  showUpTo(history.state?.[name] ?? size);
  return [list, button];
}

function focusOn(element, options) {
  if (!element.matches("a")) element.tabIndex = -1;
  element.focus(options);
}

function field(label, control) {
  return h("label.field", h("span", label), control);
}

// A menu of [value, label] pairs. It also offers a value that only the address has.
function menu(label, name, settings, choices) {
  const value = settings[name] ?? "";
  const offered = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
  const select = h("select", { name }, offered.map(([each, text]) => h("option", { value: each }, text)));
  select.value = value;
  return field(label, select);
}

function searchBox(label, settings) {
  return h("input.search", { type: "search", name: "q", value: settings.q, placeholder: label, "aria-label": label });
}

// A form and what it finds. The address follows the form, and the form is built from the address.
function filtered(view, controls, results) {
  const [status, output] = [h("p.count", { role: "status" }), h("div")];
  const form = h("form.filters", { role: "search", autocomplete: "off" }, controls);
  const settings = () => Object.fromEntries(new FormData(form));
  function show() {
    const [summary, found] = results(settings());
    fill(status, summary);
    fill(output, found);
  }
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    history.replaceState(null, "", address(view, settings()));
    show();
  };
  show();
  return [form, status, output];
}
