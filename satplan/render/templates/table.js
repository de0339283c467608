const table = document.getElementById("problems");
const body = table.tBodies[0];
const headings = [...table.tHead.lastElementChild.cells];
const [form, filter, group, onlyDiffering, count, more] =
  ["view", "filter", "group", "only-differing", "count", "more"].map((id) => document.getElementById(id));
const collator = new Intl.Collator("en", { numeric: true });
const textOf = (cell) => cell.textContent.trim();
const lines = [...body.rows].map((row) => ({ row, text: [...row.cells].map(textOf).join(" ").toLowerCase() }));
let sorted = lines;
let order = 0; // the column, counted from 1; negative for descending
let shown = PAGE_SIZE;

function sortBy(newOrder) {
  const [heading, sign] = [headings[Math.abs(newOrder) - 1], Math.sign(newOrder)];
  for (const other of headings) other.ariaSort = null;
  [order, sorted] = [heading ? newOrder : 0, lines];
  if (!heading) return;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = heading.classList.contains("number") ? (a, b) => a - b : collator.compare;
  const entries = lines.map((line) => [textOf(line.row.cells[heading.cellIndex]), line]);
  // Empty cells go last in both directions.
  sorted = entries.sort(([a], [b]) => !a - !b || sign * compare(a, b)).map(([, line]) => line);
}

function show() {
  // "valid" must not find "invalid".
  const has = (text, word) => (word === "valid" ? /\bvalid/.test(text) : text.includes(word));
  const words = filter.value.toLowerCase().split(/\s+/);
  const matching = sorted.filter(({ row, text }) =>
    words.every((word) => has(text, word))
    && (!group?.value || row.dataset.groups.split(" ").includes(group.value))
    && (!onlyDiffering?.checked || row.classList.contains("differs")));
  body.replaceChildren();
  for (const { row } of matching.slice(0, shown)) body.appendChild(row).hidden = false;
  more.hidden = matching.length <= shown;
  count.value = `${matching.length} of ${lines.length}${more.hidden ? "" : `, the first ${shown} shown`}`;
}

// The address holds the view, so that Back, Reload and a shared link show the same lines.
function showAndRemember() {
  show();
  history.replaceState(null, "", `#${new URLSearchParams([...new FormData(form), ["order", order]])}`);
}

function restore() {
  const view = new URLSearchParams(location.hash.slice(1));
  filter.value = view.get("filter") ?? "";
  if (group) group.value = view.get("group") ?? "";
  if (onlyDiffering) onlyDiffering.checked = view.has("differing");
  sortBy(Number(view.get("order")));
  show();
}

headings.forEach((heading, index) => heading.addEventListener("click", () => {
  sortBy(order === index + 1 ? -order : index + 1);
  showAndRemember();
}));
form.addEventListener("input", () => {
  shown = PAGE_SIZE;
  showAndRemember();
});
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  shown *= 2;
  show();
});
addEventListener("hashchange", restore);
restore();
