// Brings the page in line with the parts that the server sends, and sends it the controls' commands.
const controls = document.getElementById("controls");
const notice = document.getElementById("notice");
// The query holds the token, where there is one.
const updates = new EventSource(`updates${location.search}`);
const waiting = [];
let pressed = false;

function say(text) {
  notice.textContent = text;
  notice.hidden = !text;
}

/** Change `old` into `fresh` in place. An element that is replaced would lose a click on it. */
function patch(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  // The viewer decides what is open.
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const kept = new Set();
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const alike = (node) => node?.nodeName === child.nodeName && node.id === child.id;
    let match = next;
    while (child.nodeType === Node.ELEMENT_NODE && match && !alike(match)) match = match.nextSibling;
    if (alike(match)) {
      patch(match, child);
      next = match.nextSibling;
    } else {
      match = old.insertBefore(child, next);
    }
    kept.add(match);
  }
  for (const node of [...old.childNodes]) {
    if (!kept.has(node) && !node.matches?.(".trial[open]")) node.remove();
  }
}

function draw({ parts, state, over }) {
  for (const [id, html] of Object.entries(parts)) {
    const template = Object.assign(document.createElement("template"), { innerHTML: html });
    const [old, fresh] = [document.getElementById(id), template.content.firstElementChild];
    if (old) patch(old, fresh);
    else document.getElementById("scenarios").append(fresh);
  }
  const idle = { running: "resume", paused: "pause" }[state];
  for (const control of controls.elements) control.disabled = over || !idle || control.value === idle;
  document.title = `Chaosline · ${document.querySelector("h1 .outcome").textContent}`;
  document.getElementById("ended").hidden = !over;
  controls.hidden = over;
}

/** Nothing moves between a press and its release. */
function drawWaiting() {
  if (!pressed) waiting.splice(0).forEach(draw);
}

async function steer(command) {
  try {
    const reply = await fetch(`control${location.search}`, { method: "POST", body: command });
    say(reply.ok ? "" : (await reply.json()).error.message);
  } catch {
    say("The run cannot be reached.");
  }
}

updates.onmessage = (message) => {
  const update = JSON.parse(message.data);
  if (update.over) updates.close();
  waiting.push(update);
  drawWaiting();
};
updates.onerror = () => {
  updates.close();
  for (const control of controls.elements) control.disabled = true;
  say("The connection to the run was lost. Reload if it is still going.");
};

addEventListener("pointerdown", () => (pressed = true));
for (const release of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(release, () => {
    pressed = false;
    setTimeout(drawWaiting);
  });
}
addEventListener("hashchange", () => reveal(linked(location.hash)));

controls.addEventListener("click", ({ target }) => target.type === "button" && steer(target.value));
controls.addEventListener("submit", (event) => {
  event.preventDefault();
  steer(`rate ${controls.elements.rate.value || "off"}`);
});
