// The address holds all that the reader chose, as #PLACE?FILTERS, so it can be reloaded or sent on.
let view = new URLSearchParams();

function partsOf(hash) {
  const [, place, query] = hash.match(/^#?([^?]*)\??(.*)$/s);
  return { place, query };
}

const addressFor = (place, query) => `#${place}${query ? `?${query}` : ""}`;

function changeView(changed) {
  view = changed;
  history.replaceState("seen", "", addressFor("samples", String(view)));
  showSamples(view);
}

// A place that has been seen keeps the scroll position that the browser remembers for it.
function followAddress() {
  const { place, query } = partsOf(location.hash);
  const wanted = setFilters(new URLSearchParams(query));
  if (String(wanted) !== String(view) || !byId("count").textContent) showSamples(wanted);
  view = wanted;
  const target = byId(place);
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  if (history.state === "seen") return;
  history.replaceState("seen", "");
  if (!target) return;
  target.scrollIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { place, query } = partsOf(link.getAttribute("href"));
  history.pushState(null, "", addressFor(place, query || String(view)));
  followAddress();
}

filters.addEventListener("input", () => changeView(viewOfFilters()));
filters.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => changeView(setFilters(new URLSearchParams())));
byId("more").addEventListener("click", () => {
  const shown = byId("examples").children.length;
  view.set("shown", shown + MORE);
  changeView(view);
  byId("examples").children[shown].focus();
});
document.addEventListener("click", followLink);
addEventListener("popstate", followAddress);
// A browser may put back the form's old values after this script has run.
addEventListener("pageshow", () => setFilters(view));
followAddress();
