const { items, task } = data;
let reviewer = null;
let votes = {};
let place = 0;
let turn = 0;

// Votes are filed by task and reviewer, so they also carry over to a page that is drawn again.
const drawer = () => `vlb-review-1/${task}/${reviewer}`;
const WHO = `vlb-reviewer-1/${data.name}`;
const nameOf = (item) => `${item.benchmark}/${item.key}`;
const voteOn = (item) => votes[nameOf(item)] || {};
const isDone = (item) => item.questions.every(({ field }) => field in voteOn(item));

function stored(action) {
  try {
    return action(localStorage);
  } catch {
    byId("warning").hidden = false;
    return null;
  }
}

const storedVotes = () => stored((storage) => JSON.parse(storage.getItem(drawer())));

function goTo(wanted) {
  place = Math.max(0, Math.min(items.length, wanted));
  turn = 0;
  show();
  byId("item").focus({ preventScroll: true });
  window.scrollTo(0, 0);
}

function answer(number, choice) {
  const item = items[place];
  // Another tab may have voted meanwhile.
  votes = { ...votes, ...storedVotes() };
  votes[nameOf(item)] = { ...voteOn(item), [item.questions[number].field]: choice.value };
  stored((storage) => storage.setItem(drawer(), JSON.stringify(votes)));
  if (number === item.questions.length - 1 && isDone(item)) return goTo(place + 1);
  turn = (number + 1) % item.questions.length;
  show();
}

function questionView(question, number) {
  const buttons = question.choices.map((choice) => {
    const ariaPressed = String(voteOn(items[place])[question.field] === choice.value);
    const onclick = () => answer(number, choice);
    return element("button", { type: "button", ariaPressed, onclick }, element("kbd", {}, choice.key), ` ${choice.text}`);
  });
  const className = number === turn ? "question current" : "question";
  return element("div", { className, role: "group", ariaLabel: question.text }, element("span", {}, question.text), buttons);
}

function itemView(item) {
  const titles = item.sides.length > 1 ? ["Original", "Variant"] : ["Sample"];
  return [
    element("small", {}, [item.benchmark, item.changes].filter(Boolean).join(" · ")),
    element("div", { className: "sides" }, item.sides.map((side, number) => sideView(side, titles[number]))),
  ];
}

function endView() {
  const open = items.findIndex((item) => !isDone(item));
  return [
    element("p", {}, "That was the last item. Save your votes, and send the file to whoever runs the study."),
    ...(open < 0 ? [] : [element("button", { type: "button", onclick: () => goTo(open) }, "Go to the first one skipped")]),
  ];
}

function show() {
  const item = items[place];
  const where = item ? `Item ${place + 1} of ${items.length}` : "End";
  byId("progress").textContent = `${where} · ${items.filter(isDone).length} answered · ${reviewer}`;
  byId("item").replaceChildren(...(item ? itemView(item) : endView()));
  byId("questions").replaceChildren(...(item ? item.questions.map(questionView) : []));
}

function save() {
  const lines = items.filter(isDone).map((item) => {
    const { benchmark, id, key } = item;
    return `${JSON.stringify({ version: 1, reviewer, task, benchmark, id, key, ...voteOn(item) })}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: `votes-${task}-${reviewer.replace(/[^\p{L}\p{N}]+/gu, "-")}.jsonl` }).click();
}

const commands = {
  ArrowLeft: () => goTo(place - 1),
  ArrowRight: () => goTo(place + 1),
  ".": () => byId("item").classList.toggle("plain"),
  "=": save,
};

function begin(name) {
  reviewer = name;
  byId("start").hidden = Boolean(name);
  byId("work").hidden = !name;
  stored((storage) => storage.setItem(WHO, name));
  if (!name) {
    byId("progress").textContent = `${items.length} items`;
    return byId("start").elements.reviewer.focus();
  }
  votes = storedVotes() || {};
  const open = items.findIndex((item) => !isDone(item));
  goTo(open < 0 ? items.length : open);
}

document.addEventListener("keydown", (event) => {
  if (!reviewer || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const choice = items[place]?.questions[turn].choices.find(({ key }) => key === event.key.toLowerCase());
  if (!choice && !commands[event.key]) return;
  event.preventDefault();
  if (choice) answer(turn, choice);
  else commands[event.key]();
});
for (const button of document.querySelectorAll("[data-key]")) button.addEventListener("click", commands[button.dataset.key]);
byId("leave").addEventListener("click", () => begin(""));
byId("start").addEventListener("submit", (event) => {
  event.preventDefault();
  begin(event.target.elements.reviewer.value.trim());
});
begin(stored((storage) => storage.getItem(WHO)) || "");
