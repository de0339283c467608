const byId = (id) => document.getElementById(id);
const last = walk.changes.length;
const MOST_FACTS = 1000; // more make each step slow, and the filter finds the rest
let position = 0;
// A long repeat is one stop, so a step's number need not be its position.
const stopOf = (step) => walk.stops.findLastIndex((stop) => stop < step) + 1;

function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function showFacts() {
  const state = new Set(walk.start);
  for (const [added, removed] of walk.changes.slice(0, position)) {
    for (const fact of removed) state.delete(fact);
    for (const fact of added) state.add(fact);
  }
  const size = `${state.size} fact${state.size === 1 ? "" : "s"}`;
  const [added, removed] = walk.changes[position - 1] ?? [[], []];
  for (const fact of added) state.delete(fact);
  const isOff = (fact) => fact.endsWith(" = false");
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const matching = Object.entries({ added, removed, kept: [...state].sort().sort((a, b) => isOff(a) - isOff(b)) })
    .flatMap(([kind, facts]) => facts.map((fact) => [fact, kind]))
    .filter(([fact]) => words.every((word) => fact.toLowerCase().includes(word)));
  const shown = matching.slice(0, MOST_FACTS);
  const chip = ([fact, kind]) => Object.assign(element("code", fact, kind), { role: "listitem" });
  byId("state").replaceChildren(...shown.map(chip));
  byId("more-facts").hidden = byId("state").scrollHeight <= byId("state").clientHeight;
  const isPart = words.some(Boolean) || shown.length < matching.length;
  const holding = shown.filter(([, kind]) => kind !== "removed").length;
  const count = isPart ? `${holding} of ${size} shown` : size;
  if (byId("fact-count").textContent !== count) byId("fact-count").textContent = count;
}

// What the last step changed comes first, then what is not met, so that a long goal hides neither.
const goalParts = [...(byId("goal")?.children ?? [])];
function showGoal() {
  const met = [...walk.met];
  for (const [, , parts] of walk.changes.slice(0, position)) for (const part of parts) met[part] = !met[part];
  const changed = new Set(walk.changes[position - 1]?.[2]);
  const isLong = met.length > 8;
  goalParts.forEach((item, part) => {
    const text = (met[part] ? ["met", "now met"] : ["not met", "undone"])[+changed.has(part)];
    if (item.firstChild.textContent !== text) item.firstChild.textContent = text;
    item.firstChild.className = met[part] ? "met" : "missed";
    item.style.order = !isLong || changed.has(part) ? 0 : 1 + met[part];
  });
  byId("goal-count").textContent = met.length ? `${met.filter(Boolean).length} of ${met.length} met` : "empty";
}

// The blocks keep their elements, so that a change of place is seen as a movement.
function makeTowers(frames) {
  let columns = 1;
  let levels = 1;
  for (const [, [column, level]] of frames.flat()) {
    columns = Math.max(columns, column + 1);
    levels = Math.max(levels, level + 1);
  }
  const height = Math.max(14, Math.min(40, 320 / levels));
  const letters = frames[0].reduce((most, [name]) => Math.max(most, name.length), 1);
  const blocks = new Map(frames[0].map(([name], index) => {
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
    const places = new Map(frames.slice(0, position + 1).flat());
    const towers = [];
    for (const [name, [column, level]] of places) {
      const block = blocks.get(name);
      block.style.left = `${(100 * (column + 0.5)) / columns}%`;
      block.style.bottom = `${level * height}px`;
      block.classList.toggle("moved", position > 0 && frames[position][0][0] === name);
      (towers[column] ??= [])[level] = name;
    }
    byId("table").ariaLabel = `Towers, from the table up: ${towers.filter(Boolean).map((tower) => tower.join(" ")).join("; ")}`;
  };
}

// A character keeps its colour throughout, and the cells that the last move changed are outlined.
function showBoard() {
  const [before, rows] = [Math.max(0, position - 1), position].map((at) => walk.boards[at].map((row) => [...row]));
  const columns = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const board = byId("board");
  board.ariaLabel = `The board, by rows: ${walk.boards[position].join(", ")}`;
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

const showTowers = walk.blocks.length && makeTowers(walk.blocks);

// Each list is one stop of the Tab key, at its current entry. The arrow keys move within it.
const lists = [...document.querySelectorAll("#plan, .timeline")].map((list) => {
  const buttons = [...list.querySelectorAll("button")];
  let entry;
  return () => {
    if (!buttons.length) return;
    if (entry) Object.assign(entry, { tabIndex: -1, ariaCurrent: null });
    entry = buttons.find((button) => button.dataset.go >= walk.stops[position]) ?? buttons[0];
    Object.assign(entry, { tabIndex: 0, ariaCurrent: position ? "true" : null });
    if (list.contains(document.activeElement)) entry.focus({ preventScroll: true });
    list.scrollTo(entry.offsetLeft - list.clientWidth / 3, entry.offsetTop - list.clientHeight / 2);
  };
});

// The address holds the step, for a reload or a link. Browsers refuse changes that come too fast.
let retry;
function remember() {
  const hash = position ? `#${walk.stops[position]}` : "";
  clearTimeout(retry);
  try {
    if (location.hash !== hash) history.replaceState(null, "", location.href.split("#")[0] + hash);
  } catch {}
  if (location.hash !== hash) retry = setTimeout(remember, 1000);
}

function goTo(wanted) {
  position = Math.max(0, Math.min(last, wanted));
  showFacts();
  if (byId("goal")) showGoal();
  if (showTowers) showTowers();
  if (walk.boards.length) showBoard();
  if (!last) return;
  const [heading, ...reasons] = byId("stops").children[position].content.cloneNode(true).children;
  byId("where").replaceChildren(heading);
  if (byId("why").contains(document.activeElement)) byId("where").focus({ preventScroll: true });
  byId("why").replaceChildren(...reasons);
  Object.assign(byId("position"), { value: position, ariaValueText: heading.textContent });
  byId("back").ariaDisabled = position === 0; // a disabled button would drop the focus
  byId("next").ariaDisabled = position === last;
  for (const showEntry of lists) showEntry();
  remember();
}

function goToAddress() {
  goTo(stopOf(parseInt(location.hash.slice(1)) || 0));
}

byId("filter").oninput = showFacts;
if (last) {
  byId("back").onclick = () => goTo(position - 1);
  byId("next").onclick = () => goTo(position + 1);
  byId("position").oninput = (event) => goTo(+event.target.value);
  addEventListener("hashchange", goToAddress);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-go]");
    if (!link) return;
    goTo(stopOf(+link.dataset.go));
    const { top, bottom } = byId("where").getBoundingClientRect();
    if (top < byId("next").offsetHeight || bottom > innerHeight / 2) byId("where").scrollIntoView();
  });
  document.addEventListener("keydown", (event) => {
    const inList = event.target.closest?.("#plan, .timeline") && { ArrowUp: -1, ArrowDown: 1, Home: -last, End: last };
    const stride = { ArrowLeft: -1, ArrowRight: 1, ...inList }[event.key];
    if (!stride || event.altKey || event.metaKey || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    goTo(position + stride);
  });
}
goToAddress();
