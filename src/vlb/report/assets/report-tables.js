// Tables that are wider than the window, or than the paper.
const COLUMNS_ON_PAPER = 9;
const scrollers = [...document.querySelectorAll(".scroll")];

function columnsOutOfView(scroller) {
  const [names, ...headers] = scroller.querySelector("tr").cells;
  const [left, right] = [names.getBoundingClientRect().right - 2, scroller.getBoundingClientRect().right + 2];
  const columns = headers.map((header) => ({ header, box: header.getBoundingClientRect() })).filter(({ box }) => box.width);
  const before = columns.filter(({ box }) => box.left < left);
  const after = columns.filter(({ box }) => box.left >= left && box.right > right);
  const couldBeWhole = [...before, ...after].filter(({ header, box }) => header.matches(".n") && box.width <= right - left);
  return { before: before.length, after: after.length, cut: couldBeWhole.map(({ header }) => header) };
}

// A number that is partly out of view is blurred, so that 100.0 is never read as 10.
function showWhatIsOutOfView(scroller, { before, after, cut }) {
  const rows = scroller.querySelectorAll("tr");
  for (const header of rows[0].cells) {
    if (cut.includes(header) === header.classList.contains("cut")) continue;
    for (const row of rows) row.cells[header.cellIndex].classList.toggle("cut");
  }
  const hint = scroller.previousElementSibling;
  hint.hidden = !(before || after);
  hint.textContent = [before && `← ${before} more`, "Scroll sideways", after && `${after} more →`].filter(Boolean).join(" · ");
}

// Each step measures all the tables before it changes any, so the page is laid out only thrice.
function fitOpenTables() {
  const tables = scrollers.filter((scroller) => !scroller.closest("details:not([open])") && scroller.fittedTo !== innerWidth);
  for (const scroller of tables) scroller.classList.remove("stacked");
  const wide = tables.filter((scroller) => scroller.scrollWidth > scroller.clientWidth);
  for (const scroller of wide) scroller.classList.add("stacked");
  const measured = tables.map((scroller) => [scroller, scroller.querySelector("th").offsetWidth, columnsOutOfView(scroller)]);
  for (const [scroller, widthOfNames, outOfView] of measured) {
    scroller.fittedTo = innerWidth;
    scroller.style.scrollPaddingLeft = `${widthOfNames}px`;
    showWhatIsOutOfView(scroller, outOfView);
  }
}

// Paper cannot scroll, so a wide table is printed in parts, each with the rows' names.
function partsForPaper(table) {
  const columns = [...table.rows[0].cells].filter((cell) => cell.matches(".n, .text")).map((cell) => cell.cellIndex);
  const count = Math.ceil(columns.length / COLUMNS_ON_PAPER);
  const size = Math.ceil(columns.length / count);
  return Array.from({ length: count }, (_, part) => {
    const copy = table.cloneNode(true);
    const dropped = columns.filter((_, place) => Math.floor(place / size) !== part).reverse();
    for (const row of copy.rows) dropped.forEach((column) => row.deleteCell(column));
    return copy;
  });
}

let closedOnScreen = [];
addEventListener("beforeprint", () => {
  if (document.querySelector(".on-paper")) return;
  closedOnScreen = [...document.querySelectorAll("details:not([open])")];
  for (const details of closedOnScreen) details.open = true;
  for (const scroller of scrollers) {
    scroller.after(element("div", { className: "on-paper stacked" }, partsForPaper(scroller.querySelector("table"))));
  }
});
addEventListener("afterprint", () => {
  for (const details of closedOnScreen) details.open = false;
  for (const parts of document.querySelectorAll(".on-paper")) parts.remove();
});

for (const scroller of scrollers) {
  scroller.addEventListener("scroll", () => showWhatIsOutOfView(scroller, columnsOutOfView(scroller)));
}
document.addEventListener("toggle", fitOpenTables, { capture: true });
addEventListener("resize", fitOpenTables);
fitOpenTables();
