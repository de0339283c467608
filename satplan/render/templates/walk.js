const byId = (id) => document.getElementById(id);
const last = walk.changes.length;
let position = 0;
// A long repeat is one stop, so a step's number need not be its position.
const stopOf = (step) => walk.stops.findLastIndex((stop) => stop < step) + 1;

function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function showFacts() {
  const state = new Set(walk.initial);
  for (const [added, removed] of walk.changes.slice(0, position)) {
    for (const fact of removed) state.delete(fact);
    for (const fact of added) state.add(fact);
  }
  const [added, removed] = walk.changes[position - 1] ?? [[], []];
  for (const fact of added) state.delete(fact);
  byId("state").replaceChildren();
  for (const [facts, kind] of [[added, "added"], [removed, "removed"], [[...state].sort(), "kept"]]) {
    for (const fact of facts) byId("state").append(element("code", fact, kind));
  }
}

// The blocks keep their elements, so that a change of place is seen as a movement.
function makeTowers(frames) {
  let columns = 1;
  let levels = 1;
  for (const [column, level] of frames.flatMap(Object.values)) {
    columns = Math.max(columns, column + 1);
    levels = Math.max(levels, level + 1);
  }
  const height = Math.max(14, Math.min(40, 320 / levels));
  const letters = Object.keys(frames[0]).reduce((most, name) => Math.max(most, name.length), 1);
  const blocks = new Map(Object.keys(frames[0]).map((name, index) => {
    const block = element("div", name, "block");
    block.style.cssText = `--hue: ${index * 137.5}; height: ${height}px;
      width: min(${92 / columns}%, ${Math.max(4, letters)}rem);
      font-size: min(${Math.min(15, height - 3)}px, ${115 / columns / letters}cqw)`;
    byId("table").append(block);
    return [name, block];
  }));
  byId("table").style.height = `${levels * height + 5}px`;
  byId("table").style.minWidth = `${columns * letters * 7}px`; // scroll once names would be unreadable
  return () => {
    const places = new Map(frames.slice(0, position + 1).flatMap(Object.entries));
    for (const [name, [column, level]] of places) {
      const block = blocks.get(name);
      block.style.left = `${(100 * (column + 0.5)) / columns}%`;
      block.style.bottom = `${level * height}px`;
      block.classList.toggle("moved", position > 0 && Object.hasOwn(frames[position], name));
    }
  };
}

// A character keeps its colour throughout, and the cells that the last move changed are outlined.
function showBoard() {
  const [before, rows] = [Math.max(0, position - 1), position].map((at) => walk.boards[at].map((row) => [...row]));
  const columns = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const board = byId("board");
  board.style.setProperty("--columns", columns + 1);
  board.replaceChildren(element("span", "", "label"));
  for (let column = 1; column <= columns; column++) board.append(element("span", `c${column}`, "label"));
  rows.forEach((row, at) => {
    board.append(element("span", `r${at + 1}`, "label"));
    for (let column = 0; column < columns; column++) {
      const char = row[column] ?? " ";
      const cell = element("span", char, { " ": "blank", ".": "floor", "#": "wall" }[char] ?? "thing");
      cell.style.setProperty("--hue", char.codePointAt(0) * 137.5);
      cell.classList.toggle("moved", char !== (before[at][column] ?? " "));
      board.append(cell);
    }
  });
}

const showTowers = walk.blocks && makeTowers(walk.blocks);

function goTo(wanted) {
  position = Math.max(0, Math.min(last, wanted));
  showFacts();
  showTowers?.();
  if (walk.boards) showBoard();
  if (!last) return;
  for (const part of document.querySelectorAll("[data-at]")) part.hidden = +part.dataset.at !== position;
  for (const link of document.querySelectorAll("[data-go]")) link.ariaCurrent = +link.dataset.go === walk.stops[position];
  byId("position").value = position;
  byId("back").disabled = position === 0;
  byId("next").disabled = position === last;
  const list = byId("plan");
  list.scrollTop = position && list.children[position - 1].offsetTop - list.clientHeight / 2;
  const timeline = document.querySelector(".timeline");
  timeline?.scrollTo((timeline.querySelector("[aria-current=true]")?.offsetLeft ?? 0) - timeline.clientWidth / 3, 0);
}

if (last) {
  byId("back").onclick = () => goTo(position - 1);
  byId("next").onclick = () => goTo(position + 1);
  byId("position").oninput = (event) => goTo(+event.target.value);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-go]");
    if (link) goTo(stopOf(+link.dataset.go));
  });
  document.addEventListener("keydown", (event) => {
    const stride = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (stride && !event.altKey && event.target !== byId("position")) goTo(position + stride);
  });
}
goTo(stopOf(parseInt(location.hash.slice(1)) || 0));
