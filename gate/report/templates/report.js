// Filters, links from the grid, copying and the theme. Each part skips a page without its element.
(() => {
  "use strict";
  const all = (selector) => [...document.querySelectorAll(selector)];
  const filters = document.getElementById("filters");
  const theme = document.getElementById("theme");

  function applyFilters(wanted) {
    const { words = "", ...exact } = wanted;
    const terms = words.toLowerCase().split(/\s+/);
    const scenarios = all(".scenario");
    for (const scenario of scenarios) {
      const text = scenario.dataset.words.toLowerCase();
      scenario.hidden =
        terms.some((term) => !text.includes(term)) ||
        Object.entries(exact).some(([key, value]) => value && scenario.dataset[key] !== value);
    }
    for (const tile of all("a.tile")) {
      tile.classList.toggle("dim", Boolean(document.getElementById(tile.hash.slice(1))?.hidden));
    }
    const shown = scenarios.filter((scenario) => !scenario.hidden).length;
    document.getElementById("shown").textContent =
      shown === scenarios.length ? shown : `${shown} of ${scenarios.length}`;
    document.getElementById("no-match").hidden = shown > 0;
  }

  function reveal(hash) {
    const scenario = document.getElementById(hash.slice(1));
    if (!scenario?.matches("details")) return;
    if (scenario.hidden) filters?.reset();
    scenario.open = true;
    scenario.scrollIntoView();
    scenario.querySelector("summary").focus({ preventScroll: true });
  }

  async function copy(button) {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }

  filters?.addEventListener("input", () => applyFilters(Object.fromEntries(new FormData(filters))));
  filters?.addEventListener("reset", () => applyFilters({}));
  filters?.addEventListener("submit", (event) => event.preventDefault());

  theme?.addEventListener("click", () => {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  });

  document.addEventListener("click", (event) => {
    const target = event.target.closest("a.tile, button.copy");
    if (target?.matches("button")) {
      copy(target);
    } else if (target) {
      // Following the link would take the focus off the scenario again.
      event.preventDefault();
      history.replaceState(null, "", target.hash);
      reveal(target.hash);
    }
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && filters && !event.target.matches("input, select, textarea")) {
      event.preventDefault();
      filters.elements.words.focus();
    }
  });

  for (const control of all("#filters, #theme, button.copy")) control.hidden = false;
  addEventListener("hashchange", () => reveal(location.hash));
  if (location.hash) reveal(location.hash);
})();
