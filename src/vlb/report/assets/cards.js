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

function picture(part, title) {
  const boxes = part.boxes.map((box) => {
    const mark = element("div", { className: "box" });
    const [left, top, width, height] = box.map((share) => `${share}%`);
    Object.assign(mark.style, { left, top, width, height });
    return mark;
  });
  const image = element("img", { src: addressOf(part.picture), alt: `${title}: its image` });
  return element("div", { className: "frame" }, image, boxes);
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
