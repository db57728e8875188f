const { items, task } = data;
// Nobody judges an item this fast, so an earlier vote was meant for the item before.
const MILLISECONDS_TO_SEE = 400;
let reviewer = null;
let votes = {};
let place = 0;
let turn = 0;
let settling = null;
let hasUnsavedVotes = false;

const nameOf = (item) => `${item.benchmark}/${item.key}`;
const voteOn = (item) => votes[nameOf(item)] ?? {};
const firstOpenQuestion = (item) => item.questions.findIndex(({ field }) => !(field in voteOn(item)));
const isDone = (item) => firstOpenQuestion(item) < 0;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const say = (words) => { byId("said").textContent = words; };

// The end's place, if none follows.
function nextUnanswered(after) {
  const next = items.findIndex((item, number) => number > after && !isDone(item));
  return next < 0 ? items.length : next;
}

function goTo(wanted, words = "") {
  place = Math.max(0, Math.min(items.length, wanted));
  keepPlace(reviewer, place);
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = null;
    byId("questions").ariaBusy = "false";
  }, MILLISECONDS_TO_SEE);
  byId("questions").ariaBusy = "true";
  byId("item").replaceChildren(...(items[place] ? itemView(items[place]) : []));
  byId("item").scrollTo(0, 0);
  window.scrollTo(0, 0);
  showVotes();
  byId("item").focus({ preventScroll: true });
  say(words);
}

function skip() {
  const ahead = nextUnanswered(place);
  const next = ahead < items.length ? ahead : nextUnanswered(-1);
  goTo(next === place ? items.length : next);
}

function cast(item, vote) {
  keepVote(reviewer, nameOf(item), vote);
  votes = votesOf(reviewer);
  hasUnsavedVotes = true;
}

function answer(number, choice) {
  if (settling) return;
  votes = votesOf(reviewer);
  const item = items[place];
  const wasDone = isDone(item);
  cast(item, { ...voteOn(item), [item.questions[number].field]: choice.value });
  if (isDone(item) && (!wasDone || number === item.questions.length - 1)) {
    const given = item.questions.map(({ field, choices }) => choices.find(({ value }) => value === voteOn(item)[field]).text);
    return goTo(nextUnanswered(place), `Item ${place + 1}: ${given.join(", ")}`);
  }
  showVotes(wasDone ? number + 1 : undefined);
  byId("item").focus({ preventScroll: true });
}

function clearVote() {
  if (!items[place]) return;
  cast(items[place], null);
  showVotes();
  say(`Item ${place + 1} is unanswered.`);
}

function questionView(question, number) {
  const buttons = question.choices.map((choice) => {
    const ariaPressed = String(voteOn(items[place])[question.field] === choice.value);
    // However slow a double click is, its second click is no vote.
    const onclick = (event) => event.detail < 2 && answer(number, choice);
    const key = element("kbd", {}, choice.key.toUpperCase());
    return element("button", { type: "button", ariaPressed, onclick }, key, " ", element("bdi", {}, choice.text));
  });
  const className = number === turn ? "question current" : "question";
  return element("div", { className, role: "group", ariaLabel: question.text },
    element("p", {}, question.text),
    question.quote !== undefined && element("blockquote", { dir: "auto", tabIndex: 0 }, question.quote || "(empty)"),
    element("div", { className: "choices" }, buttons));
}

function addCloseUps(side) {
  for (const button of side.querySelectorAll(".picture")) {
    const closeUps = button.shown.part.closeUps.map((closeUp) =>
      element("span", { className: "inset" }, framed(closeUp, "A close-up of the edited place"), element("small", {}, "Close-up")));
    button.append(...closeUps);
  }
}

function itemView(item) {
  const titles = item.sides.length > 1 ? ["Original", "Variant"] : [item.benchmark];
  const sides = item.sides.map((side, number) =>
    sideView(side, titles[number],
      side.lastQuestion && labelled("Last question", side.lastQuestion),
      side.reference && labelled("Reference answer", side.reference)));
  for (const side of sides) {
    addCloseUps(side);
    side.className = side.querySelectorAll(".picture").length > 1 ? "several" : "single";
  }
  return [element("div", { className: "sides" }, sides)];
}

function endView() {
  const open = items.filter((item) => !isDone(item)).length;
  return element("div", { className: "end" },
    element("h2", {}, open ? `That was the last item. You skipped ${counted(open, "item")}.` : "You have answered every item."),
    element("p", {}, "Save your votes, and send the file to whoever runs the study."),
    element("p", { className: "choices" },
      element("button", { type: "button", className: "main", onclick: saveOnce }, "Save my votes"),
      open > 0 && element("button", { type: "button", onclick: skip }, "Go to the first one skipped")));
}

function showVotes(nextQuestion) {
  const item = items[place];
  const answered = items.filter(isDone).length;
  const where = item ? `Item ${place + 1} of ${items.length}` : "End";
  byId("progress").replaceChildren(`${where} · ${answered} answered · `, element("bdi", {}, reviewer));
  byId("bar").value = answered;
  document.querySelector('[data-key="."]').disabled = !byId("item").querySelector(".box");
  document.querySelector('[data-key="Delete"]').disabled = !item || !(nameOf(item) in votes);
  if (!item) {
    byId("item").replaceChildren(endView());
    return byId("questions").replaceChildren();
  }
  turn = nextQuestion ?? Math.max(0, firstOpenQuestion(item));
  const className = item.changesAnswer ? "intent new-answer" : "intent";
  const intent = item.intent ? [element("p", { className }, item.intent)] : [];
  byId("questions").replaceChildren(...intent, ...item.questions.map(questionView));
}

function fileName() {
  const words = reviewer.match(/[\p{L}\p{M}\p{N}\p{So}]+/gu) ?? ["reviewer"];
  return `votes-${task}-${data.name.slice(0, 6)}-${words.join("-")}.jsonl`;
}

function save() {
  byId("said").scrollIntoView({ block: "nearest" });
  votes = votesOf(reviewer);
  const lines = items.filter(isDone).map((item) => {
    const { benchmark, id, key } = item;
    return `${JSON.stringify({ version: 1, reviewer, task, benchmark, id, key, ...voteOn(item) })}\n`;
  });
  if (!lines.length) return say("There is nothing to save yet: no item is fully answered.");
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: fileName() }).click();
  hasUnsavedVotes = false;
  const begun = items.filter((item) => nameOf(item) in votes && !isDone(item)).length;
  const leftOut = begun ? ` Left out: ${counted(begun, "half-answered item")}.` : "";
  say(`Saved ${counted(lines.length, "vote")} as ${fileName()}.${leftOut}`);
}

const saveOnce = (event) => event.detail < 2 && save();

const commands = {
  ArrowLeft: () => goTo(place - 1),
  ArrowRight: () => goTo(place + 1),
  Enter: skip,
  Delete: clearVote,
  Backspace: clearVote,
  ".": () => byId("item").classList.toggle("plain"),
  "?": () => byId("help").showModal(),
  "=": save,
};

function showNames() {
  const buttons = knownNames().map((name) => element("button", { type: "button", onclick: () => begin(name) }, name));
  byId("names").replaceChildren(...buttons);
  byId("known").hidden = !buttons.length;
}

function askName() {
  reviewer = null;
  leaveTab();
  [byId("start").hidden, byId("work").hidden] = [false, true];
  showNames();
  document.forms[0].reset();
  document.forms[0].elements.reviewer.focus({ preventScroll: true });
}

function begin(name, tabPlace) {
  reviewer = knownNames().find((known) => folded(known) === folded(name)) ?? name.trim();
  votes = votesOf(reviewer);
  [byId("start").hidden, byId("work").hidden] = [true, false];
  goTo(tabPlace ?? lastPlaceOf(reviewer) ?? nextUnanswered(-1));
}

// On a keyboard without Latin letters, the key's position stands for its letter.
function letterOf(event) {
  const isOtherScript = /^\p{L}$/u.test(event.key) && !/\p{Script=Latin}/u.test(event.key);
  return (isOtherScript ? event.code.replace("Key", "") : event.key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (!reviewer || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]") || (event.key === "Enter" && event.target.closest("button"))) return;
  const choice = items[place]?.questions[turn].choices.find(({ key }) => key === letterOf(event));
  if (!choice && !commands[event.key]) return;
  event.preventDefault();
  if (choice) answer(turn, choice);
  else commands[event.key]();
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.addEventListener("click", button.dataset.key === "=" ? saveOnce : commands[button.dataset.key]);
}
byId("leave").addEventListener("click", askName);
document.forms[0].addEventListener("submit", (event) => {
  event.preventDefault();
  begin(event.target.elements.reviewer.value);
});
window.addEventListener("storage", ({ key }) => {
  if (key !== null && !key.startsWith(DRAWERS)) return;
  if (!reviewer) return showNames();
  const shown = () => JSON.stringify(items[place] && voteOn(items[place]));
  const before = shown();
  votes = votesOf(reviewer);
  showVotes(shown() === before ? turn : undefined);
});
window.addEventListener("beforeunload", (event) => {
  if (hasUnsavedVotes && unstored.size) event.preventDefault();
});

document.body.className = task;
const tab = thisTab();
if (tab) begin(tab.reviewer, tab.place);
else askName();
