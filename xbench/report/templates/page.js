"use strict";
// The page reads without this. Text only ever enters it through textContent.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const data = JSON.parse(byId("data").textContent);
document.documentElement.classList.add("has-script");

// The leaderboard

const order = { column: 0, descending: false };

function fillRow(row, entry) {
  const [rank, , score, gap, p, verdict] = row.cells;
  row.className = entry.verdict ?? "";
  rank.textContent = entry.rank ?? "";
  score.querySelector("a").hash = entry.anchor;
  score.querySelector("span").textContent = entry.value ?? entry.cause;
  score.querySelector("small").textContent =
    (entry.spread ? ` ± ${entry.spread}` : "") + (entry.splits ? ` (${entry.splits})` : "");
  gap.textContent = entry.gap ?? "";
  p.textContent = entry.p ?? "";
  verdict.textContent = data.verdicts[entry.verdict] ?? "";
}

function sortKey(row, kind) {
  const text = row.cells[order.column].textContent.trim();
  if (kind === "name") return text.toLowerCase();
  if (kind === "verdict") return row.className ? ["best", "tied", "behind", "untested"].indexOf(row.className) : NaN;
  if (row.className === "best" && (kind === "gap" || kind === "p")) return kind === "gap" ? 0 : Infinity;
  return text.startsWith("<") ? 0 : parseFloat(text);
}

function sortRows(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  const keys = new Map(rows.map((row) => [row, sortKey(row, headings[order.column].dataset.sort)]));
  rows.sort((first, second) => {
    const [a, b] = [keys.get(first), keys.get(second)];
    if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b); // gaps stay last
    return (typeof a === "string" ? a.localeCompare(b) : (a > b) - (a < b)) * (order.descending ? -1 : 1);
  });
  table.tBodies[0].append(...rows);
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[order.column].setAttribute("aria-sort", order.descending ? "descending" : "ascending");
}

function showBoard() {
  const words = byId("filter").value.toLowerCase().split(",").map((word) => word.trim()).filter(Boolean);
  for (const board of all(".board")) {
    board.hidden = board.dataset.dataset !== byId("dataset").value;
    const entries = data.boards[board.dataset.dataset][byId("metric").value];
    if (board.hidden || !entries) continue;
    const byMethod = new Map(all("tbody tr", board).map((row) => [row.dataset.method, row]));
    const rows = entries.map((entry) => {
      const row = byMethod.get(entry.method);
      const names = `${entry.method} ${row.cells[1].textContent}`.toLowerCase();
      row.hidden = words.length > 0 && !words.some((word) => names.includes(word));
      fillRow(row, entry);
      return row;
    });
    board.querySelector(".metric").textContent = byId("metric").selectedOptions[0].textContent;
    byId("no-match").hidden = rows.some((row) => !row.hidden);
    sortRows(board.querySelector("table"), rows);
    setTabStop(board);
  }
}

for (const heading of all(".board th[data-sort]")) {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    order.descending = order.column === heading.cellIndex ? !order.descending : heading.dataset.sort === "value";
    order.column = heading.cellIndex;
    showBoard();
  });
}
for (const id of ["dataset", "metric", "filter"]) byId(id).addEventListener("input", showBoard);

// A table is one tab stop, and the arrow keys move among its numbers.

function setTabStop(table, stop = table.querySelector("tr:not([hidden]) td a")) {
  for (const link of all("td a", table)) link.tabIndex = link === stop ? 0 : -1;
}

function moveAmongNumbers(event) {
  const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  if (!steps[event.key] || event.altKey || !event.target.matches("td a")) return;
  const [down, right] = steps[event.key];
  const grid = all("tbody tr:not([hidden])", event.currentTarget).map((row) => all("td", row));
  const cell = event.target.closest("td");
  let row = grid.findIndex((cells) => cells.includes(cell));
  let column = grid[row].indexOf(cell);
  while (grid[(row += down)]?.[(column += right)]) {
    const link = grid[row][column].querySelector("a");
    if (!link) continue;
    setTabStop(event.currentTarget, link);
    link.focus();
    return event.preventDefault();
  }
}

for (const table of all(".board table, .table table")) {
  setTabStop(table);
  table.addEventListener("keydown", moveAmongNumbers);
}

// What is behind a number

document.addEventListener("click", (event) => {
  const link = event.target.closest("td a");
  if (event.target === byId("dialog")) byId("dialog").close();
  if (!link) return;
  event.preventDefault();
  const target = byId(link.hash.slice(1));
  const run = target.closest(".run");
  const copy = run.querySelector("div").cloneNode(true);
  if (target.matches("tr")) all(".splits tbody tr", copy).forEach((row) => row.id !== target.id && row.remove());
  [copy, ...all("[id]", copy)].forEach((element) => element.removeAttribute("id"));
  byId("dialog-title").textContent = run.querySelector("summary").textContent;
  byId("dialog-body").replaceChildren(copy);
  byId("dialog").showModal();
});

// Copying

async function copyText(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return "Copied";
  } catch {
    // Some browsers keep the clipboard from a page that is opened as a file.
    source.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(source);
    return document.execCommand("copy") ? "Copied" : "Selected: copy it by hand";
  }
}

for (const button of all("[data-copy]")) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    button.textContent = byId("announcement").textContent = await copyText(byId(button.dataset.copy));
    setTimeout(() => ([button.textContent, byId("announcement").textContent] = [label, ""]), 2000);
  });
}

showBoard();
