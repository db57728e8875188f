const { items, task } = data;
// Nobody judges an item this fast, so an earlier vote was meant for the item before.
const MILLISECONDS_TO_SEE = 400;
// After a key that came too early, the next would answer the wrong question, so typing must pause.
const MILLISECONDS_TO_PAUSE = 1500;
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
const isWithdrawn = (item) => !isDone(item) && Boolean(voteOn(item).withdrawn);
const isBegun = (item) => item.questions.some(({ field }) => field in voteOn(item));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const say = (words) => { byId("said").textContent = words; };

// The end's place, if none follows.
function nextUnanswered(after) {
  const next = items.findIndex((item, number) => number > after && !isDone(item));
  return next < 0 ? items.length : next;
}

function refuseVotesFor(milliseconds) {
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = null;
    byId("questions").ariaBusy = "false";
  }, milliseconds);
  byId("questions").ariaBusy = "true";
}

function goTo(wanted, words = "") {
  place = Math.max(0, Math.min(items.length, wanted));
  keepPlace(reviewer, place);
  refuseVotesFor(MILLISECONDS_TO_SEE);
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
  const vote = { ...voteOn(item), [item.questions[number].field]: choice.value };
  if (item.questions.every(({ field }) => field in vote)) delete vote.withdrawn;
  cast(item, vote);
  if (isDone(item) && (!wasDone || number === item.questions.length - 1)) {
    const given = item.questions.map(({ field, choices }) => choices.find(({ value }) => value === voteOn(item)[field]).text);
    return goTo(nextUnanswered(place), `Item ${place + 1}: ${given.join(", ")}`);
  }
  showVotes(wasDone ? number + 1 : undefined);
  byId("item").focus({ preventScroll: true });
}

function answerByKey(choice) {
  if (!settling) return answer(turn, choice);
  refuseVotesFor(MILLISECONDS_TO_PAUSE);
  say(`Too fast: that key did not count. Wait a moment, then answer item ${place + 1}.`);
}

// A whole vote may be in a saved file, so the next file must say that it is withdrawn.
function clearVote() {
  const item = items[place];
  if (!item) return;
  cast(item, isDone(item) || isWithdrawn(item) ? { withdrawn: true } : null);
  showVotes();
  say(`Item ${place + 1} is unanswered.`);
}

function questionView(question, number) {
  const buttons = question.choices.map((choice) => {
    const ariaPressed = String(voteOn(items[place])[question.field] === choice.value);
    // However slow a double click is, its second click is no vote.
    const onclick = (event) => event.detail < 2 && answer(number, choice);
    const key = choice.key && element("kbd", {}, choice.key.toUpperCase());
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

// A narrow window keeps the question in view: of a sample's texts, the longest.
function markQuestion(view, side) {
  const texts = side.parts.filter((part) => part.words).map(({ words }) => words.map(([run]) => run).join(""));
  const [longest] = texts.sort((a, b) => b.length - a.length);
  [...view.children].find((line) => line.textContent === longest)?.classList.add("asked");
}

function itemView(item) {
  const titles = item.sides.length > 1 ? ["Original", "Variant"] : [item.benchmark];
  const sides = item.sides.map((side, number) =>
    sideView(side, titles[number],
      side.lastQuestion && labelled("Last question", side.lastQuestion),
      side.reference && labelled("Reference answer", side.reference)));
  for (const [number, side] of sides.entries()) {
    addCloseUps(side);
    markQuestion(side, item.sides[number]);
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
  document.querySelector('[data-key="Delete"]').disabled = !item || !isBegun(item);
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
  const [done, withdrawn] = [items.filter(isDone), items.filter(isWithdrawn)];
  const lines = [...done, ...withdrawn].map((item) => {
    const { benchmark, id, key } = item;
    const vote = isDone(item) ? voteOn(item) : { withdrawn: true };
    return `${JSON.stringify({ version: 1, reviewer, task, benchmark, id, key, ...vote })}\n`;
  });
  if (!lines.length) return say("There is nothing to save yet: no item is fully answered.");
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: fileName() }).click();
  hasUnsavedVotes = false;
  const begun = items.filter((item) => isBegun(item) && !isDone(item)).length;
  const leftOut = begun ? ` Left out: ${counted(begun, "half-answered item")}.` : "";
  const withdrawals = withdrawn.length ? ` and ${counted(withdrawn.length, "withdrawal")}` : "";
  say(`Saved ${counted(done.length, "vote")}${withdrawals} as ${fileName()}.${leftOut}`);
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
  if (choice) answerByKey(choice);
  else commands[event.key]();
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.addEventListener("click", button.dataset.key === "=" ? saveOnce : commands[button.dataset.key]);
}
// A clicked button gives up the focus, or Enter would press it again. One reached by Tab keeps it.
byId("work").addEventListener("click", (event) => {
  if (event.detail && event.target.closest("button")) byId("item").focus({ preventScroll: true });
}, { capture: true });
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
