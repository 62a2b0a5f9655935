// Swaps in the parts that the server sends, and sends it the controls' commands.
(() => {
  "use strict";
  const controls = document.getElementById("controls");
  const notice = document.getElementById("notice");
  // The query holds the token, where there is one.
  const updates = new EventSource(`updates${location.search}`);
  // What the viewer opened or closed stays so, when its part is drawn again.
  const chosen = new Map();

  const keyOf = (fold) => `${fold.closest(".scenario").id} ${fold.querySelector(".name").textContent}`;

  function say(text) {
    notice.textContent = text;
    notice.hidden = !text;
  }

  function swap(id, html) {
    const old = document.getElementById(id);
    const template = document.createElement("template");
    template.innerHTML = html;
    for (const fold of template.content.querySelectorAll("details")) {
      fold.open = chosen.get(keyOf(fold)) ?? fold.open;
    }
    const stops = (part) => [...part.querySelectorAll("summary, a, [tabindex]")];
    const focused = stops(old).indexOf(document.activeElement);
    const { scrollLeft = 0, scrollTop = 0 } = old.querySelector(".grid-frame") ?? {};
    const fresh = template.content.firstElementChild;
    old.replaceWith(fresh);
    stops(fresh)[focused]?.focus({ preventScroll: true });
    fresh.querySelector(".grid-frame")?.scrollTo(scrollLeft, scrollTop);
  }

  function enable(state) {
    const idle = { running: "resume", paused: "pause" }[state];
    for (const control of controls.elements) control.disabled = !idle || control.value === idle;
  }

  function finish(text) {
    updates.close();
    enable("finished");
    say(text);
  }

  async function steer(command) {
    try {
      const reply = await fetch(`control${location.search}`, { method: "POST", body: command });
      if (!reply.ok) say((await reply.json()).error.message);
      else if (updates.readyState !== EventSource.CLOSED) say("");
    } catch {
      say("The run cannot be reached.");
    }
  }

  updates.onmessage = (message) => {
    const { parts, state, over } = JSON.parse(message.data);
    for (const [id, html] of Object.entries(parts)) swap(id, html);
    document.title = `Chaosline · ${state}`;
    enable(state);
    if (over) finish("The run has ended. This is its final state.");
  };
  updates.onerror = () => finish("The connection to the run was lost. Reload if it is still going.");

  controls.addEventListener("click", ({ target }) => target.type === "button" && steer(target.value));
  controls.addEventListener("submit", (event) => {
    event.preventDefault();
    steer(`rate ${controls.elements.rate.value || "off"}`);
  });

  document.addEventListener("click", ({ target }) => {
    const fold = target.closest("summary")?.parentElement;
    const tile = target.closest("a.tile");
    if (fold) chosen.set(keyOf(fold), !fold.open);
    if (tile) chosen.set(keyOf(document.getElementById(tile.hash.slice(1))), true);
  });
})();
