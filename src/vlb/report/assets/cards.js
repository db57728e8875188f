"use strict";
// Strings only ever become text nodes, so markup in a question or a reply stays text.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const addressOf = (number) => byId(`picture-${number}`).textContent;

function framed(part, alt) {
  const boxes = part.boxes.map((box) => {
    const mark = element("span", { className: "box" });
    const [left, top, width, height] = box.map((share) => `${share}%`);
    Object.assign(mark.style, { left, top, width, height });
    return mark;
  });
  const frame = element("span", { className: "frame" }, element("img", { src: addressOf(part.picture), alt }), boxes);
  frame.style.setProperty("--aspect", part.size[0] / part.size[1]);
  return frame;
}

function picture(part, title) {
  const button = element("button", { type: "button", className: "picture", title: "Enlarge" }, framed(part, `${title}: its image`));
  button.shown = { part, title };
  button.addEventListener("click", () => enlarge(button));
  return button;
}

// The picture that was clicked, with the one at the same place on the card's other side.
function counterparts(button) {
  const sides = [...(button.closest(".sides")?.children ?? [button.parentElement])];
  const pictures = sides.map((side) => [...side.querySelectorAll(".picture")]);
  const place = Math.max(...pictures.map((row) => row.indexOf(button)));
  return pictures.map((row) => row[place]?.shown).filter(Boolean);
}

function enlargedSide({ part, title }) {
  const closeUps = part.closeUps.map((closeUp) =>
    element("figure", { className: "close-up" },
      framed(closeUp, `${title}: a close-up of the edited place`),
      element("figcaption", { className: "soft" }, `Close-up of ${closeUp.edit.join(" × ")} px`)));
  return element("div", {},
    element("h4", {}, `${title} · ${part.size.join(" × ")} px`),
    framed(part, `${title}: its image, enlarged`),
    element("div", { className: "close-ups" }, closeUps));
}

function enlarge(button) {
  const shown = counterparts(button);
  const checked = !button.closest(".plain");
  const boxes = element("input", { type: "checkbox", checked, onchange: () => view.classList.toggle("plain") });
  const view = element("dialog", { className: checked ? "large" : "large plain", ariaLabel: "Large view" },
    element("p", { className: "bar" },
      shown.some(({ part }) => part.boxes.length) && element("label", {}, boxes, " Show the box"),
      element("button", { type: "button", autofocus: true, onclick: () => view.close() }, "Close")),
    element("div", { className: "sides" }, shown.map(enlargedSide)));
  // The page behind must not take these keys for its own, such as for votes.
  view.addEventListener("keydown", (event) => event.stopPropagation());
  view.addEventListener("click", (event) => event.target === view && view.close());
  view.addEventListener("close", () => view.remove());
  document.body.append(view);
  view.showModal();
  view.querySelectorAll(".sides > div > .frame")[shown.indexOf(button.shown)].scrollIntoView({ block: "nearest" });
}

function labelled(label, ...content) {
  return element("p", {}, element("span", { className: "soft" }, `${label}: `), ...content);
}

function sideView(side, title, ...more) {
  const parts = side.parts.map((part) =>
    part.words
      ? element("p", {}, part.words.map(([run, changed]) => (changed ? element("mark", {}, run) : run)))
      : picture(part, title));
  const talk = (side.talk || []).flatMap(([question, reply], turn) => [
    turn > 0 && element("p", {}, question),
    labelled("Reply", reply || "(empty)"),
  ]);
  return element("div", {},
    element("h4", {}, title),
    side.hint && labelled("Hint", side.hint),
    parts,
    side.options.map((option) => element("p", {}, option)),
    talk,
    side.answer && labelled("Answer", element("b", {}, side.answer)),
    ...more);
}
