const PAGE = 12;
const filters = byId("filters");
const spaced = (word) => word.replace("_", " ");
let matching = [];

function replyViews(card, place, model) {
  const shown = Object.entries(card.replies).filter(([name, own]) => own[place] && (!model || name === model));
  return shown.map(([name, own]) => {
    const [text, isRight] = own[place];
    const verdict = isRight ? "right" : "wrong";
    const mark = isRight !== null && element("span", { className: verdict }, `${isRight ? "✓" : "✗"} ${verdict} `);
    return labelled(name, mark, text);
  });
}

function cardView(card, model) {
  const isRejected = card.status === "fallback";
  const titles = ["Original", isRejected ? "Last rejected attempt, not scored" : "Variant"];
  const sides = card.sides.map((side, place) =>
    sideView(side, titles[place], place && isRejected ? [] : replyViews(card, place, model)));
  const status = card.seed === undefined ? "" : ` · ${spaced(card.status)} · seed ${card.seed}`;
  return element("article", { tabIndex: -1 },
    element("p", {}, element("b", {}, card.recipe), status, card.changes && ` · ${card.changes}`),
    element("small", {}, `${card.benchmark} · ${card.id}`),
    element("div", { className: "sides" }, sides),
    (card.reasons || []).map((reason) => element("p", { className: "soft" }, reason)));
}

function showMore() {
  const list = byId("examples");
  const next = matching.slice(list.children.length, list.children.length + PAGE);
  const views = next.map((card) => cardView(card, filters.elements.model.value));
  list.append(...views);
  byId("count").textContent = `Showing ${list.children.length} of ${matching.length} that match.`;
  byId("more").hidden = list.children.length === matching.length;
  return views[0];
}

function applyFilters() {
  const wanted = Object.fromEntries(new FormData(filters));
  matching = data.filter((card) => {
    const replies = Object.entries(card.replies).filter(([name]) => !wanted.model || name === wanted.model);
    const isLost = ([, [before, after]]) => before[1] && after && after[1] === false;
    return ["benchmark", "recipe", "status"].every((key) => !wanted[key] || card[key] === wanted[key])
      && replies.length > 0
      && (!wanted.lost || replies.some(isLost));
  });
  byId("examples").replaceChildren();
  showMore();
}

for (const select of filters.querySelectorAll("select")) {
  const values = data.flatMap((card) => (select.name === "model" ? Object.keys(card.replies) : card[select.name]));
  for (const value of [...new Set(values)].sort()) {
    select.append(element("option", { value }, select.name === "status" ? spaced(value) : value));
  }
}
for (const image of document.querySelectorAll("img[data-picture]")) image.src = addressOf(image.dataset.picture);
filters.addEventListener("change", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore().focus());
applyFilters();
