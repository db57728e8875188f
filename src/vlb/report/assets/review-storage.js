// A drawer holds one reviewer's votes on one task, so they carry over to a page that is drawn again.
// Each read and write goes to the browser's storage, which other tabs change too.
const DRAWERS = "vlb-review-1/";
// What the browser would not store lasts as long as this page is open.
const unstored = new Map();

function read(area, key) {
  try {
    return unstored.get(`${area}/${key}`) ?? JSON.parse(window[area].getItem(key));
  } catch {
    return null;
  }
}

function write(area, key, value) {
  try {
    window[area].setItem(key, JSON.stringify(value));
    unstored.delete(`${area}/${key}`);
  } catch {
    unstored.set(`${area}/${key}`, value);
    byId("warning").hidden = false;
  }
}

function allDrawers() {
  const keys = [...unstored.keys()].map((key) => key.replace("localStorage/", ""));
  try {
    keys.push(...Object.keys(localStorage));
  } catch {
    byId("warning").hidden = false;
  }
  return [...new Set(keys)].filter((key) => key.startsWith(DRAWERS)).sort().map((key) => {
    const [task, ...name] = key.slice(DRAWERS.length).split("/");
    return { key, task, name: name.join("/"), votes: read("localStorage", key) ?? {} };
  });
}

const folded = (name) => name.normalize("NFC").trim().toUpperCase().toLowerCase();
const fullestLast = (a, b) => Object.keys(a.votes).length - Object.keys(b.votes).length;

// One spelling of each name: that under which the most votes were cast.
function knownNames() {
  const byFolded = new Map(allDrawers().sort(fullestLast).map(({ name }) => [folded(name), name]));
  return [...byFolded.values()].sort((a, b) => a.localeCompare(b));
}

// Earlier pages kept a drawer for each spelling of a name.
function drawersOf(reviewer) {
  const isTheirs = ({ task, name }) => task === data.task && folded(name) === folded(reviewer);
  const drawers = allDrawers().filter(isTheirs).sort(fullestLast);
  return drawers.length ? drawers : [{ key: `${DRAWERS}${data.task}/${reviewer}`, votes: {} }];
}

function votesOf(reviewer) {
  const votes = {};
  for (const drawer of drawersOf(reviewer)) {
    for (const [item, vote] of Object.entries(drawer.votes)) votes[item] = { ...votes[item], ...vote };
  }
  return votes;
}

// Without a vote, the item's entry is removed.
function keepVote(reviewer, item, vote) {
  for (const { key, votes } of drawersOf(reviewer)) {
    if (vote) votes[item] = vote;
    else delete votes[item];
    write("localStorage", key, votes);
  }
}

// A tab has its own reviewer and place. A new tab starts where that reviewer was last.
const TAB = `vlb-review-tab-1/${data.name}`;
const placeKey = (reviewer) => `vlb-review-place-1/${data.name}/${folded(reviewer)}`;
const thisTab = () => read("sessionStorage", TAB);
const lastPlaceOf = (reviewer) => read("localStorage", placeKey(reviewer));
const leaveTab = () => write("sessionStorage", TAB, null);

function keepPlace(reviewer, place) {
  write("sessionStorage", TAB, { reviewer, place });
  write("localStorage", placeKey(reviewer), place);
}
