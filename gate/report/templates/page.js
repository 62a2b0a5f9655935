// What the report and the live page share: the theme, copying, and links to a fold.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** The element that a link names. An id is percent-encoded already, as the link is. */
const linked = (hash) => document.getElementById(hash.slice(1));

function reveal(fold) {
  if (!fold?.matches("details")) return;
  for (let outer = fold; outer; outer = outer.parentElement.closest("details")) outer.open = true;
  // The first trial of a cause is shown with that cause and its fix.
  (fold.matches(".trial:first-of-type") ? fold.parentElement : fold).scrollIntoView();
  fold.querySelector("summary").focus({ preventScroll: true });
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

/** A page that was opened from disk knows where its bundles are, whatever its folder is called. */
function locateBundles() {
  if (location.protocol !== "file:") return;
  const path = decodeURIComponent(new URL("repro", location.href).pathname);
  const word = /^[\w./@%+=:,-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  const written = `chaosline replay --bundle ${document.body.dataset.bundles}`;
  for (const command of all(".command code")) {
    const line = command.textContent;
    if (line.startsWith(written)) {
      command.textContent = `chaosline replay --bundle ${word}${line.slice(written.length)}`;
    }
  }
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#'], button.copy, #theme");
  if (target?.matches("#theme")) {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  } else if (target?.matches("button")) {
    copy(target);
  } else if (target && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    // Left to the browser, a link would take the focus off its fold again.
    event.preventDefault();
    if (target.hash !== location.hash) history.pushState(null, "", target.hash);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }
});

for (const control of all("#theme, button.copy")) control.hidden = false;
locateBundles();
