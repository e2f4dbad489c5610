// Finds words in text, whatever their case and accents.

function folded(text) {
  const lower = text.toLowerCase();
  return /[^\0-\x7f]/.test(lower) ? lower.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(/’/g, "'") : lower;
}

// Punctuation around a word is not part of it, but that of ".env", "-r" and "C++" is.
function wordsOf(query) {
  const words = folded(query).split(/[\s,;"“”„«»`、。]+/);
  return distinct(words.map((word) => word.replace(/^['‘([¿¡]+|['‘)\].:!?]+$/g, "")));
}

const hasAll = (text, words) => words.every((word) => text.includes(word));

// Return a function that marks the words in a text.
function marking(words) {
  if (!words.length) return (text) => text;
  const longestFirst = [...words].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(`(${longestFirst.map((word) => word.replace(/[^\w]/g, "\\$&")).join("|")})`, "i");
  return (text) => text.split(pattern).map((piece, n) => (n % 2 ? h("mark", piece) : piece));
}

// A shorter word would match the start of some random id by chance.
const SHORTEST_ID = 6;

const searchable = once(() => {
  const texts = facts().map((fact) => `${fact.content}\n${fact.path ?? ""}\n${fact.metadata ?? ""}`);
  for (const event of events()) {
    if (event.quote && !event.undone_by) texts[factWith(event.fact).n] += `\n${event.quote}`;
  }
  return texts.map(folded);
});

// Return the facts that have all the words in their text, path, metadata or quotes, or whose id was typed.
function factsWith(words) {
  if (!words.length) return facts();
  const texts = searchable();
  const id = words.length === 1 && words[0].length >= SHORTEST_ID && words[0];
  return facts().filter((fact) => hasAll(texts[fact.n], words) || (id && fact.id.startsWith(id)));
}
