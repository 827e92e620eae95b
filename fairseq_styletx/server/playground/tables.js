// Rewriting a column of a table. Finished rows are kept for as long as their inputs are.

import { $, ask, call, model, report, save, say, settings } from "./common.js";

const FAST_ROWS = 25;
const MOST_REQUEST_CHARACTERS = 100_000;

let upload = null;
// What the server read, with the options that it was read by.
let table = null;
let reading = null;
let job = null;
// By the settings and a row's text, so that no row is ever rewritten twice.
const done = new Map();

const keyOf = (text) => JSON.stringify([settings(), text]);
const rowsDone = () => table.texts.filter((text) => done.has(keyOf(text))).length;

export function refresh() {
  const count = table ? rowsDone() : 0;
  const isWhole = table && count === table.texts.length;
  $("start").disabled = !table || Boolean(job) || isWhole;
  $("start").textContent = count && !isWhole ? "Go on" : "Rewrite column";
  $("stop").hidden = !job;
  $("download").hidden = !count || Boolean(job);
  $("download").textContent = isWhole ? "Download" : `Download, with ${count} rows done`;
  Object.assign($("progress"), { max: table?.texts.length || 1, value: count, hidden: !count && !job });
}

export function settingsChanged() {
  job?.abort();
  if (table) describe();
  refresh();
}

function describe() {
  const { texts } = table;
  const first = texts.length ? `, starting with “${texts[0].slice(0, 100)}”` : "";
  say("table-message", `${texts.length} rows${first}. They get the style and strength set above.`);
}

export function useTable(given) {
  upload = given;
  $("table").hidden = !given;
  done.clear();
  return read({});
}

// What `chosen` leaves out, the server guesses.
export async function read(chosen) {
  job?.abort();
  reading?.abort();
  const { signal } = (reading = new AbortController());
  table = null;
  say("table-message", "");
  refresh();
  if (!upload) return;
  const [separator, sheet] = [$("separator").value || null, $("sheet").value.trim() || null];
  const options = { ...upload, encoding: $("encoding").value, quotes: $("quotes").value, separator, sheet, ...chosen };
  try {
    const { columns, column, has_header, texts } = await ask("page/table/read", options, signal);
    table = { texts, options: { ...options, column, has_header } };
    $("column").replaceChildren(...columns.map((name) => new Option(name.slice(0, 60), name, false, name === column)));
    $("has-header").checked = has_header;
    describe();
  } catch (error) {
    report("table-message", error);
  }
  refresh();
}

function nextTexts(texts) {
  const batch = new Set();
  let length = 0;
  for (const text of texts) {
    if (done.has(keyOf(text))) continue;
    length += text.length;
    if (batch.size && (model.is_slow || batch.size === FAST_ROWS || length > MOST_REQUEST_CHARACTERS)) break;
    batch.add(text);
  }
  return [...batch];
}

export async function rewrite() {
  const { signal } = (job = new AbortController());
  const { texts } = table;
  const options = settings();
  refresh();
  $("stop").focus();
  try {
    for (let text; (text = nextTexts(texts)).length; refresh()) {
      say("table-message", `${rowsDone()} of ${texts.length} rows made ${options.to}…`);
      const keys = text.map(keyOf);
      const results = await ask("v1/transfer", { text, ...options }, signal);
      results.forEach(({ text, status, confidence }, n) => done.set(keys[n], { text, status, confidence }));
    }
    const held = texts.filter((text) => done.get(keyOf(text)).status === "unsure").length;
    say("table-message", `All ${texts.length} rows are done.${held ? ` Held back, as typed: ${held}.` : ""}`);
  } catch (error) {
    report("table-message", error);
  }
  const hadFocus = document.activeElement === $("stop");
  job = null;
  refresh();
  if (hadFocus) $($("start").disabled ? "download" : "start").focus();
}

export function stop() {
  job?.abort();
  say("table-message", "Stopped. The finished rows are kept.");
}

export async function download() {
  const rows = table.texts.map((text) => done.get(keyOf(text)) ?? { text: "", status: "", confidence: null });
  const [name, { to }] = [upload.name, settings()];
  save(await (await call("page/table/write", { ...table.options, rows })).blob(), name, to);
}
