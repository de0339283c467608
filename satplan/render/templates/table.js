const table = document.getElementById("problems");
const body = table.tBodies[0];
const headings = [...table.tHead.lastElementChild.cells];
const collator = new Intl.Collator("en", { numeric: true });

for (const heading of headings) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = heading.classList.contains("number") ? (a, b) => a - b : collator.compare;
    const entries = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent.trim(), row]);
    // Empty cells go last in both directions.
    entries.sort(([a], [b]) => !a - !b || sign * compare(a, b));
    body.replaceChildren();
    for (const [, row] of entries) body.append(row);
  });
}

document.addEventListener("input", () => {
  const wanted = document.getElementById("filter").value.toLowerCase();
  const onlyDiffering = document.getElementById("only-differing")?.checked;
  for (const row of body.rows) {
    const matches = row.textContent.toLowerCase().includes(wanted);
    row.hidden = !matches || (onlyDiffering && !row.classList.contains("differs"));
  }
});
