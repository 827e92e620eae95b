// Users' text is only ever added as text nodes. The server counts places in code points.

const CANDIDATES = 4;
const ROWS_PER_REQUEST = 12;
// In base64, and with its rewrites beside it, a table must fit the server's limit.
const MOST_TABLE_BYTES = 5_000_000;
const WARM = 3;
const FOR = "240 110 40";
const AGAINST = "70 140 230";
const STATUSES = {
  not_moved: "It may not have reached that style.",
  already_in_style: "It seems to have that style already.",
  neutral: "It has no style to change.",
  skipped: "It was left alone: the model cannot read it, or the strength is 0.",
};

const $ = (id) => document.getElementById(id);
const kept = new Set();
let key = "";
let shown = null;
let rewriting = null;
let upload = null;
let tableJob = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(id, text, isError = false) {
  $(id).textContent = text;
  $(id).classList.toggle("error", isError);
}

function report(id, error) {
  if (error.name === "AbortError") return;
  say(id, error instanceof TypeError ? "The server does not answer." : error.message, true);
}

async function call(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const method = body ? "POST" : "GET";
  for (;;) {
    const response = await fetch(route, { method, headers, signal, body: JSON.stringify(body) });
    if (response.ok) return response;
    if (response.status === 401) {
      $("key-form").hidden = false;
      $("key").focus();
      throw new Error(key ? "That is not the server's key." : "");
    }
    if (response.status !== 429) throw new Error((await response.json()).detail);
    await new Promise((go) => setTimeout(go, 1000 * (response.headers.get("Retry-After") ?? 1)));
  }
}

const ask = async (...request) => (await call(...request)).json();
const percent = (share) => `${Math.round(100 * share)}%`;

function settings() {
  const to = document.querySelector("[name=style]:checked")?.value;
  return { to, strength: $("strength").valueAsNumber };
}

async function loadStyles() {
  try {
    const { styles } = await ask("v1/styles");
    const first = styles.includes("positive") ? "positive" : styles[0];
    const choice = (value) => ({ type: "radio", name: "style", value, checked: value === first });
    $("styles").replaceChildren(
      ...styles.map((style) => element("label", {}, element("input", choice(style)), " ", style)),
    );
    $("key-form").hidden = true;
    say("message", "");
  } catch (error) {
    report("message", error);
  }
}

// One text

async function rewrite(text) {
  rewriting?.abort();
  const { signal } = (rewriting = new AbortController());
  const options = { text, ...settings() };
  if (text !== shown?.result.source) kept.clear();
  say("message", "Rewriting…");
  $("result").ariaBusy = "true";
  try {
    const wishes = { ...options, keep: [...kept], nbest: CANDIDATES };
    const result = await ask("v1/transfer", wishes, signal);
    const isNew = text !== shown?.result.source || options.to !== shown.heatFor;
    shown = { result, picks: result.sentences.map(() => 0), heatFor: isNew ? null : options.to };
    showRewrite();
    showCandidates();
    $("result").hidden = false;
    if (isNew) {
      $("heat").replaceChildren();
      // At strength 0 nothing is rewritten a second time.
      showHeat(await ask("v1/explain", { ...options, strength: 0 }, signal));
      shown.heatFor = options.to;
    }
    say("message", STATUSES[result.status] ?? "");
  } catch (error) {
    report("message", error);
  }
  if (!signal.aborted) $("result").ariaBusy = "false";
}

function showRewrite() {
  const { result, picks } = shown;
  const source = [...result.source];
  const chosen = result.sentences.map((sentence, n) => sentence.rewrites[picks[n]]);
  const nodes = [];
  let done = 0;
  shown.text = "";
  result.sentences.forEach(({ start }, n) => {
    for (const edit of chosen[n].edits) {
      const same = source.slice(done, start + edit.start).join("");
      nodes.push(same);
      if (edit.before) nodes.push(element("del", {}, edit.before));
      if (edit.after) nodes.push(element("ins", {}, edit.after));
      shown.text += same + edit.after;
      done = start + edit.end;
    }
  });
  const rest = source.slice(done).join("");
  shown.text += rest;
  $("marked").replaceChildren(...nodes, rest);
  const isKnown = result.status !== "skipped" && chosen.every(({ confidence }) => confidence !== null);
  const chance = chosen.reduce((product, { confidence }) => product * confidence, 1);
  $("confidence").textContent = isKnown ? `${percent(chance)} likely to be usable` : "";
  $("copy").textContent = "Copy";
}

function showCandidates() {
  const { sentences } = shown.result;
  const groups = sentences.flatMap(({ rewrites }, n) => {
    if (rewrites.length < 2) return [];
    const labels = rewrites.map(({ text, confidence }, pick) => {
      const radio = element("input", { type: "radio", name: `sentence${n}`, checked: !pick });
      radio.onchange = () => {
        shown.picks[n] = pick;
        showRewrite();
      };
      const chance = element("span", { className: "hint" }, confidence === null ? "" : percent(confidence));
      return element("label", {}, radio, element("span", { dir: "auto" }, text), chance);
    });
    const title = sentences.length > 1 ? `Candidates for part ${n + 1}` : "Candidates";
    return element("fieldset", {}, element("legend", { className: "hint" }, title), ...labels);
  });
  $("candidates").replaceChildren(...groups);
}

function showKept() {
  for (const button of $("heat").querySelectorAll("button")) {
    button.ariaPressed = String(kept.has(button.textContent.toLowerCase()));
  }
}

function heatedWord({ text, relevance }) {
  const canBeKept = /[\p{L}\p{N}]/u.test(text);
  const word = element(canBeKept ? "button" : "span", { className: "word" }, text);
  word.title = `Relevance ${relevance.toFixed(1)}`;
  const heat = Math.tanh(Math.abs(relevance) / WARM);
  word.style.background = `rgb(${relevance > 0 ? FOR : AGAINST} / ${0.8 * heat})`;
  if (canBeKept) {
    word.onclick = () => {
      if (!kept.delete(text.toLowerCase())) kept.add(text.toLowerCase());
      showKept();
      rewrite(shown.result.source);
    };
  }
  return word;
}

function showHeat({ sentences }) {
  const lines = sentences.map(({ source }) => {
    const characters = [...source.text];
    const line = element("p", { className: "prose", dir: "auto" });
    let done = 0;
    for (const word of source.words) {
      line.append(characters.slice(done, word.start).join(""), heatedWord(word));
      done = word.start + [...word.text].length;
    }
    line.append(characters.slice(done).join(""));
    return line;
  });
  $("heat").replaceChildren(...lines);
  showKept();
}

async function copy() {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(shown.text);
  } else {
    // A page from another machine over plain HTTP has no clipboard object.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", shown.text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
  }
  $("copy").textContent = "Copied";
}

// A table

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

async function openTable(file) {
  if (!file) return;
  tableJob?.abort();
  $("table").hidden = $("download").hidden = $("progress").hidden = true;
  try {
    if (file.size > MOST_TABLE_BYTES) {
      throw new Error(`${file.name} is over 5 MB; rewrite it with styletx transfer.`);
    }
    upload = { name: file.name, content: await base64Of(file) };
    const columns = (await ask("table/read", upload)).columns.filter((name) => name.trim());
    $("column").replaceChildren(
      ...columns.map((name) => new Option(name, name, false, name.toLowerCase() === "text")),
    );
    $("table").hidden = false;
    await preview();
  } catch (error) {
    report("table-message", error);
  }
}

async function preview() {
  const { texts } = await ask("table/read", { ...upload, column: $("column").value });
  const first = texts.length ? `, starting with “${texts[0].slice(0, 100)}”` : "";
  say("table-message", `${texts.length} rows${first}. They get the style and strength set above.`);
}

async function rewriteTable() {
  const { signal } = (tableJob = new AbortController());
  const table = { ...upload, column: $("column").value };
  const options = settings();
  $("start").disabled = $("download").hidden = true;
  $("stop").hidden = $("progress").hidden = false;
  $("stop").focus();
  try {
    const { texts } = await ask("table/read", table, signal);
    const rows = [];
    do {
      Object.assign($("progress"), { max: texts.length || 1, value: rows.length });
      say("table-message", `${rows.length} of ${texts.length} rows made ${options.to}…`);
      const text = texts.slice(rows.length, rows.length + ROWS_PER_REQUEST);
      const results = await ask("v1/transfer", { text, ...options }, signal);
      rows.push(...results.map(({ text, status, confidence }) => ({ text, status, confidence })));
    } while (rows.length < texts.length);
    const file = await (await call("table/write", { ...table, rows }, signal)).blob();
    URL.revokeObjectURL($("download").href);
    $("download").href = URL.createObjectURL(file);
    $("download").download = table.name.replace(/\.[^.]*$/, (end) => `.${options.to}${end}`);
    $("download").hidden = false;
    $("progress").value = $("progress").max;
    say("table-message", `All ${rows.length} rows are done.`);
  } catch (error) {
    report("table-message", error);
  }
  $("start").disabled = false;
  if (document.activeElement === $("stop")) $($("download").hidden ? "start" : "download").focus();
  $("stop").hidden = true;
}

$("key-form").onsubmit = (event) => {
  event.preventDefault();
  key = $("key").value.trim();
  loadStyles();
};
$("form").onsubmit = (event) => {
  event.preventDefault();
  rewrite($("text").value);
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
};
$("strength").oninput = () => ($("strength-value").value = $("strength").value);
$("strength").onchange = $("styles").onchange = () => rewriting && $("form").requestSubmit();
$("copy").onclick = () => copy().catch(() => say("message", "The browser refused to copy.", true));
$("file").onchange = () => openTable($("file").files[0]);
$("column").onchange = () => preview().catch((error) => report("table-message", error));
$("start").onclick = rewriteTable;
$("stop").onclick = () => {
  tableJob.abort();
  say("table-message", "Stopped.");
};
// Anywhere on the page, since a file that missed would be opened in the page's place.
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("drop").classList.add("over");
};
document.ondragleave = () => $("drop").classList.remove("over");
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("drop").classList.remove("over");
  openTable(event.dataTransfer.files[0]);
};
loadStyles();
