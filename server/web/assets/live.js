// Fetches this page again while it is visible, and changes only the nodes that differ, so that
// scrolling, focus and half-typed text stay as they are.

const EVERY_MS = 1500;
const PATIENCE_MS = 15000;

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  freshes.forEach((child, n) => (n < olds.length ? patch(olds[n], child) : old.append(child)));
  olds.slice(freshes.length).forEach((child) => child.remove());
}

async function refresh() {
  // Text that is being copied must hold still.
  if (getSelection().toString()) return "held";
  const address = location.origin + location.pathname + location.search;
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  patch(document.querySelector("main"), page.querySelector("main"));
  document.title = page.title;
  return "live";
}

function show(state) {
  if (document.body.dataset.state === state) return;
  const since = new Date().toLocaleTimeString();
  const words = { live: "Live", held: "Held while text is selected", lost: `No connection since ${since}` };
  document.body.dataset.state = state;
  document.getElementById("live").textContent = words[state];
  if (state === "lost") document.title = "No connection · fleetcoord";
}

show("live");
for (;;) {
  await new Promise((wake) => {
    document.onvisibilitychange = wake;
    setTimeout(wake, EVERY_MS);
  });
  if (!document.hidden) show(await refresh().catch(() => "lost"));
}
