// The sample browser. A view is a URLSearchParams of the filters, or of one `sample`.
const FIRST = 6;
const MORE = 24;
const GROUPS = ["benchmark", "recipe", "status", "subset", "kind"];
const NAMES = {
  fallback: "rejected, so the original was scored", not_applicable: "did not apply",
  cut_off: "cut off", failed: "request failed", yes_no: "yes or no",
};
const filters = byId("filters");

const nameOf = (value) => (Object.hasOwn(NAMES, value) ? NAMES[value] : value);
const valuesOf = (numbers) => numbers.map((number) => data.values[number]);
const replyOf = ([model, status, isRight, reading, remark, text]) => ({ model, status, isRight, reading, remark, text });
const decoded = [];
const repliesOf = (numbers) => numbers.map((number) => (decoded[number] ??= replyOf(data.values[number])));

const samples = data.rows.map(([id, group, sides, about, replies, onOriginal, lost]) => {
  const [benchmark, recipe, status, seed, subset, kind] = data.values[group];
  return { id, benchmark, recipe, status, seed, subset, kind, sides, about, replies: repliesOf(replies), onOriginal, lost: data.values[lost] };
});
const keyOf = ({ benchmark, recipe, seed, id }) => [benchmark, recipe, seed, id].filter((part) => part !== null).join("/");

function replyView({ model, status, isRight, reading, remark, text }) {
  const verdict = isRight ? "right" : "wrong";
  const mark = isRight !== null && element("span", { className: verdict }, `${isRight ? "✓" : "✗"} ${verdict} `);
  const remarks = [status !== "read" && nameOf(status), remark].filter(Boolean).join(", ");
  const isOnlyTheReading = reading && text.trim().replace(/\.$/, "").toLowerCase() === reading.toLowerCase();
  return labelled(model, mark, reading && element("b", {}, reading), remarks && ` (${remarks})`,
    text && !isOnlyTheReading && element("span", { className: "reply" }, text));
}

function cardView(sample, view) {
  const models = view.get("model") && [view.get("model"), view.get("against")];
  const shown = (replies) => replies.filter(({ model }) => !models || models.includes(model)).map(replyView);
  const [original, variant] = valuesOf(sample.sides);
  const [changes, reasons] = data.values[sample.about];
  const sides = sample.status === "accepted"
    ? [sideView(original, "Original", shown(repliesOf(sample.onOriginal))), sideView(variant, "Variant", shown(sample.replies))]
    : [sideView(original, "Original", shown(sample.replies)), variant && sideView(variant, "Last rejected attempt, not scored")];
  const recipe = data.recipes[sample.recipe];
  const status = ` · ${nameOf(sample.status)} · seed ${sample.seed}`;
  const href = `#samples?${new URLSearchParams({ sample: keyOf(sample) })}`;
  return element("article", { tabIndex: -1 },
    sample.seed !== null && element("p", {}, element("b", {}, recipe), status, changes && !recipe.includes(changes) && ` · ${changes}`),
    element("small", {}, `${sample.benchmark} · `, element("a", { href, title: "Link to this sample" }, sample.id)),
    element("div", { className: "sides" }, sides),
    reasons.map(([who, what]) => element("p", { className: "soft reason" }, element("b", {}, who), what && `: ${what}`)));
}

function searchedText(sample) {
  const sides = valuesOf(sample.sides).map((side) => [
    side.hint, side.answer, side.options, side.parts.map((part) => part.words?.map(([run]) => run).join("")),
  ]);
  return [keyOf(sample), data.values[sample.about], sides, sample.replies.map(({ text }) => text)].flat(4).join("\n").toLowerCase();
}

const isRight = (reply) => reply.isRight === true;
const isWrong = (reply) => reply.isRight === false;
// `own` and `others` are the replies of the two chosen models. Where none is chosen, they are all replies.
const OUTCOMES = new Map(Object.entries({
  wrong: ({ own }) => own.some(isWrong),
  all_wrong: ({ sample }) => sample.replies.every(isWrong),
  disagree: ({ own, others }) => (own.some(isWrong) && others.some(isRight)) || (own.some(isRight) && others.some(isWrong)),
  behind: ({ own, others }) => own.some(isWrong) && others.some(isRight),
  lost: ({ sample, own }) => own.some(({ model }) => sample.lost.includes(model)),
}));

function matching(view) {
  if (view.has("sample")) return samples.filter((sample) => keyOf(sample) === view.get("sample"));
  const wanted = Object.fromEntries(view);
  const groups = GROUPS.filter((key) => wanted[key]);
  const statuses = wanted.reply === "no_answer" ? ["unreadable", "cut_off", "refused"] : [wanted.reply];
  const words = (wanted.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const found = samples.filter((sample) => {
    if (groups.some((key) => sample[key] !== wanted[key])) return false;
    const [own, others] = [wanted.model, wanted.against].map((name) => sample.replies.filter(({ model }) => !name || model === name));
    return own.some(({ status }) => !wanted.reply || statuses.includes(status))
      && (!wanted.outcome || OUTCOMES.get(wanted.outcome)({ sample, own, others }))
      && words.every((word) => (sample.searched ??= searchedText(sample)).includes(word));
  });
  const isSought = (sample) => sample.id === wanted.search?.trim();
  return [...found.filter(isSought), ...found.filter((sample) => !isSought(sample))];
}

// A table's count is a mean over the seeds, so that count comes first here too.
function countText(view, found) {
  if (view.has("sample")) return found.length ? "One sample, from its link." : "This report has no sample of that link.";
  if (!found.length) return "No sample matches these filters.";
  const written = (count) => `${count.toLocaleString("en", { maximumFractionDigits: 1 })} sample${count === 1 ? "" : "s"}`;
  const { benchmark, recipe } = found[0];
  const isAlike = (sample) => sample.benchmark === benchmark && sample.recipe === recipe;
  const seeds = found.every(isAlike) ? new Set(samples.filter(isAlike).map(({ seed }) => seed)).size : 1;
  if (seeds === 1) return `${written(found.length)}.`;
  return `${written(found.length / seeds)} per seed: ${found.length.toLocaleString("en")} over ${seeds} seeds.`;
}

function showSamples(view) {
  const found = matching(view);
  const shown = found.slice(0, Math.max(FIRST, Number(view.get("shown")) || 0));
  byId("examples").replaceChildren(...shown.map((sample) => cardView(sample, view)));
  byId("count").textContent = countText(view, found);
  byId("more").hidden = shown.length === found.length;
  byId("clear").disabled = !String(view);
}

// Returns the view without any filter that this page does not offer, as an older link may have.
function setFilters(view) {
  for (const field of filters.querySelectorAll("[name]")) {
    field.value = view.get(field.name) ?? "";
    if (!field.value) {
      field.value = "";
      view.delete(field.name);
    }
  }
  return view;
}

const viewOfFilters = () => new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));

// A filter with nothing to choose between is hidden.
function offer(name, values, textOf = (value) => value) {
  const choices = [...new Set(values)].sort(new Intl.Collator("en", { numeric: true }).compare);
  for (const value of choices.filter(Boolean)) filters.elements[name].append(element("option", { value }, textOf(value)));
  filters.elements[name].parentElement.hidden = choices.length < 2;
}

const TEXTS = { recipe: (recipe) => data.recipes[recipe], status: nameOf, kind: nameOf };
for (const key of GROUPS) offer(key, samples.map((sample) => sample[key]), TEXTS[key]);
for (const key of ["model", "against"]) offer(key, decoded.filter(Boolean).map(({ model }) => model));
for (const image of document.querySelectorAll("img[data-picture]")) image.src = addressOf(image.dataset.picture);
for (const card of document.querySelectorAll("[data-example]")) {
  const side = JSON.parse(card.dataset.example);
  card.append(sideView(side, side.title));
}
