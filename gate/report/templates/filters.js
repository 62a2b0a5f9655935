// The report's filters. The address holds them, so the controls and the list follow Back and a link.
const filters = document.getElementById("filters");
const MOST_OPENED = 20;
const texts = new WeakMap();

/** One pattern for each word or quoted phrase. It matches whole words, unless it ends with `*`. */
function patterns(search) {
  // Scripts that put no space between words have no word edges.
  const letter = "[[\\p{L}\\p{N}]--[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]]";
  const edge = `(?:(?<!${letter})|(?!${letter}))`;
  return [...search.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase = word]) => {
    const literal = phrase.replace(/\*$/, "").replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const end = phrase.endsWith("*") ? "" : edge;
    return new RegExp(edge + literal.trim().replace(/\s+/g, "\\s+") + end, "iv");
  });
}

function textOf(row, scenario) {
  if (!texts.has(row)) {
    const parts = all(row === scenario ? ".facts" : ".words", row);
    parts.push(...(row === scenario ? [] : all(":scope > h3 .words", row.parentElement)));
    const { verdict, fault } = row.dataset;
    const words = [scenario.dataset.words, verdict, fault, ...parts.map((part) => part.textContent)];
    texts.set(row, words.join("\n"));
  }
  return texts.get(row);
}

function applyFilters() {
  const { words, ...chosen } = Object.fromEntries(new FormData(filters));
  const terms = patterns(words);
  const wanted = Object.entries(chosen).filter(([, value]) => value);
  const narrowed = terms.length + wanted.length > 0;
  const has = (row, scenario, [key, value]) =>
    ` ${row.dataset[key] ?? scenario.dataset[key]} `.includes(` ${value} `);
  const fits = (row, scenario) =>
    wanted.every((filter) => has(row, scenario, filter)) &&
    terms.every((term) => term.test(textOf(row, scenario)));

  for (const scenario of all(".scenario")) {
    const trials = all(".trial", scenario);
    for (const trial of trials) trial.hidden = !fits(trial, scenario);
    for (const group of all(".outcome-group", scenario)) {
      group.hidden = !group.querySelector(".trial:not([hidden])");
    }
    scenario.hidden = trials.length ? trials.every((t) => t.hidden) : !fits(scenario, scenario);
  }
  for (const tile of all("a.tile")) tile.classList.toggle("dim", linked(tile.hash).hidden);

  const shown = all(".scenario:not([hidden])");
  if (narrowed) for (const scenario of shown.slice(0, MOST_OPENED)) scenario.open = true;
  const counter = document.getElementById("shown");
  const some = `${all(".trial:not([hidden])").length} of ${all(".trial").length} match`;
  counter.dataset.all ??= counter.textContent;
  counter.textContent = narrowed ? some : counter.dataset.all;
  document.getElementById("no-match").hidden = shown.length > 0;
}

function saveFilters() {
  const address = new URL(location.href);
  address.search = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  if (linked(address.hash)?.closest("[hidden]")) address.hash = "";
  history.replaceState(null, "", address);
}

function setFilters(query) {
  for (const control of all("[name]", filters)) {
    control.value = new URLSearchParams(query).get(control.name) ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  applyFilters();
}

function followAddress() {
  setFilters(location.search);
  const target = linked(location.hash);
  if (target?.closest("[hidden]")) {
    setFilters("");
    saveFilters();
  }
  reveal(target);
}

function stepThroughFailures(direction) {
  const failing = all(".outcome-group:not(.PASS) .trial").filter((t) => !t.closest("[hidden]"));
  const at = failing.indexOf(document.activeElement.closest(".trial"));
  const next = failing[at < 0 ? 0 : at + direction];
  if (next) history.replaceState(null, "", `#${next.id}`);
  reveal(next);
}

if (filters) {
  filters.hidden = document.getElementById("keys").hidden = false;
  filters.addEventListener("input", () => {
    applyFilters();
    saveFilters();
  });
  filters.addEventListener("reset", () => {
    setFilters("");
    saveFilters();
  });
  filters.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input, select") || event.ctrlKey || event.metaKey) return;
    const direction = { j: 1, k: -1 }[event.key];
    if (direction) stepThroughFailures(direction);
    if (event.key === "/") {
      event.preventDefault();
      filters.elements.words.focus();
    }
  });
  for (const name of ["hashchange", "popstate", "pageshow"]) addEventListener(name, followAddress);
}
