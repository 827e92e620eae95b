// Reviewing a text or a document, a part at a time. The server counts places in code points.

import { $, ask, call, element, model, percent, report, save, say, settings } from "./common.js";

const CANDIDATES = 4;
// A longer text would take too long to explain.
const MOST_HEAT_CHARACTERS = 1000;
const WARM = 3;
const FOR = "240 110 40";
const AGAINST = "70 140 230";
const REASONS = {
  not_moved: "Left as typed: no rewrite reached that style.",
  already_in_style: "Left as typed: it has that style already.",
  neutral: "Left as typed: it has no style to change.",
  skipped: "Left as typed: it is a name or a label, the model cannot read it, or the strength is 0.",
};

const kept = new Set();
let upload = null;
let shown = null;
let job = null;

// A result belongs to these, and is out of date as soon as one differs.
const inputs = () => ({ ...settings(), source: upload ?? $("text").value, encoding: upload && $("encoding").value });
const isCurrent = () => shown && Object.entries(inputs()).every(([name, value]) => shown.inputs[name] === value);
const chosen = (part) => part.result?.rewrites[part.pick];
const accepted = (part) => (chosen(part)?.edits ?? []).filter((_, n) => !part.rejected.has(n));

function applied(characters, edits) {
  let done = 0;
  const pieces = edits.flatMap(({ start, end, after }) => [characters.slice(done, start).join(""), ((done = end), after)]);
  return pieces.join("") + characters.slice(done).join("");
}

function allEdits() {
  return shown.parts.flatMap((part) =>
    accepted(part).map(({ start, end, after }) => ({ start: part.start + start, end: part.start + end, after })),
  );
}

export function refresh() {
  const isOld = !isCurrent();
  if (isOld) job?.abort();
  if (!shown) return;
  const left = shown.parts.filter((part) => part.isDue).length;
  $("result").classList.toggle("stale", isOld);
  $("review").inert = isOld;
  $("copy").disabled = $("save").disabled = isOld || left > 0;
  $("copy").textContent = "Copy";
  $("rewrite").textContent = !isOld && left && !job ? "Go on" : "Rewrite";
  Object.assign($("parts-done"), { max: shown.parts.length || 1, value: shown.parts.length - left, hidden: isOld || !left });
  const chances = shown.parts.filter((part) => accepted(part).length).map((part) => chosen(part).confidence);
  const least = Math.min(...chances.filter((chance) => chance !== null));
  const lowest = chances.length > 1 ? "The least sure part is " : "";
  $("confidence").textContent = isOld ? "Out of date" : least <= 1 ? `${lowest}${percent(least)} likely to be usable` : "";
}

export function useDocument(given) {
  upload = given;
  $("typed").hidden = $("text").disabled = Boolean(given);
  $("document").hidden = !given;
  $("document-name").textContent = given?.name ?? "";
  refresh();
}

export const hasDocument = () => Boolean(upload);
export const followsSettings = () => shown && !upload && $("text").value.trim();

async function working(work) {
  job?.abort();
  const own = (job = new AbortController());
  $("result").ariaBusy = "true";
  $("halt").hidden = false;
  say("message", "Rewriting…");
  try {
    await work(own.signal);
    const held = shown.parts.filter((part) => part.result?.status === "unsure").length;
    say("message", held ? `Held back ${held} of ${shown.parts.length} parts. Each says why.` : "");
  } catch (error) {
    if (job === own) say("message", "Stopped. What was done is kept.");
    report("message", error);
  }
  if (job !== own) return;
  job = null;
  $("result").ariaBusy = "false";
  $("halt").hidden = true;
  refresh();
}

export const stop = () => job?.abort();

export function rewrite() {
  return working(async (signal) => {
    if (!isCurrent()) await open(signal);
    await rewriteDue(signal);
    await showHeat(signal);
  });
}

async function open(signal) {
  const given = inputs();
  const { text, parts } = upload
    ? await ask("page/document/read", { ...upload, encoding: given.encoding }, signal)
    : await ask("page/text/read", { text: given.source }, signal);
  if (Object.entries(inputs()).some(([name, value]) => given[name] !== value)) throw new DOMException("", "AbortError");
  shown = { inputs: given, characters: [...text], parts, hasHeat: false };
  let done = 0;
  $("marked").replaceChildren();
  for (const part of parts) {
    const nodes = { node: element("span", { className: "part" }), row: element("li", {}) };
    Object.assign(part, nodes, { isDue: true, pick: 0, rejected: new Set() });
    $("marked").append(shown.characters.slice(done, part.start).join(""), part.node);
    done = part.start + [...part.text].length;
  }
  $("marked").append(shown.characters.slice(done).join(""));
  $("parts").replaceChildren(...parts.map((part) => part.row));
  parts.forEach(show);
  $("heat").replaceChildren();
  $("explained").hidden = true;
  $("save").hidden = !upload;
  $("copy").hidden = Boolean(upload) && /\.docx$/i.test(upload.name);
  $("tracking").hidden = !$("copy").hidden;
  $("result").hidden = false;
  refresh();
}

async function rewriteDue(signal) {
  for (const part of shown.parts.filter(({ isDue }) => isDue)) {
    const earlier = part.earlier.map((n) => shown.parts[n]).map((other) => {
      const isExample = accepted(other).length || other.result?.status === "already_in_style";
      return [other.text, isExample ? applied([...other.text], accepted(other)) : ""];
    });
    const { text, is_whole_text, role } = part;
    const { to, strength } = shown.inputs;
    const nbest = part.wantsMore || !model.is_slow ? CANDIDATES : 1;
    const body = { to, strength, nbest, keep: [...kept], passages: [{ text, is_whole_text, role, earlier }] };
    [part.result] = await ask("page/rewrite", body, signal);
    part.isDue = false;
    pick(part, 0, part.result.status !== "unsure");
  }
}

function pick(part, number, isAccepted) {
  part.pick = number;
  part.rejected = new Set(isAccepted ? [] : chosen(part).edits.keys());
  show(part);
  refresh();
}

function change(part, edit, number) {
  const isAccepted = !part.rejected.has(number);
  const words = [edit.before && element("del", {}, edit.before), edit.after && element("ins", {}, edit.after)];
  const node = element("span", { className: "change", tabIndex: 0, role: "switch" }, ...words.filter(Boolean));
  node.ariaChecked = String(isAccepted);
  node.title = isAccepted ? "Reject this change" : "Accept this change";
  node.onclick = () => {
    if (!getSelection().isCollapsed) return;
    if (!part.rejected.delete(number)) part.rejected.add(number);
    show(part);
    refresh();
    part.node.querySelectorAll(".change")[number]?.focus();
  };
  node.onkeydown = (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    getSelection().removeAllRanges();
    node.click();
  };
  return node;
}

function objection({ problems }) {
  const described = problems.map(({ kind, before, after }) => {
    const words = [...new Set([before, after])].filter(Boolean).map((text) => `“${text}”`);
    return `${model.problems[kind]}${words.length ? ` (${words.join(" → ")})` : ""}`;
  });
  return described.length ? `It ${described.join(", and ")}.` : "";
}

function show(part) {
  const characters = [...part.text];
  const isHeld = part.result?.status === "unsure" && !accepted(part).length;
  const edits = isHeld ? [] : (chosen(part)?.edits ?? []);
  let done = 0;
  const nodes = edits.flatMap((edit, n) => [characters.slice(done, edit.start).join(""), ((done = edit.end), change(part, edit, n))]);
  part.node.replaceChildren(...nodes, characters.slice(done).join(""));
  part.node.classList.toggle("due", part.isDue);
  part.node.classList.toggle("held", isHeld);
  const hadFocus = part.row.contains(document.activeElement);
  part.row.replaceChildren(...(part.result ? [choices(part)] : []));
  if (hadFocus) part.row.querySelector(":checked")?.focus();
}

function choices(part) {
  const number = shown.parts.indexOf(part) + 1;
  const { status, rewrites } = part.result;
  const option = (text, note, checked, onchange) => {
    const radio = element("input", { type: "radio", name: `part${number}`, checked, onchange });
    return element("label", {}, radio, element("span", { dir: "auto" }, text), element("span", { className: "hint" }, note));
  };
  const isTyped = !accepted(part).length;
  const options = rewrites.flatMap((rewrite, n) => {
    if (!rewrite.edits.length) return [];
    const note = [rewrite.confidence === null ? "" : percent(rewrite.confidence), objection(rewrite)];
    return option(rewrite.text, note.filter(Boolean).join(" · "), !isTyped && n === part.pick, () => pick(part, n, true));
  });
  const typed = option(part.text, "Leave as typed", isTyped, () => pick(part, part.pick, false));
  const reason = status === "unsure" ? `Held back. ${objection(rewrites[0])}` : (REASONS[status] ?? "");
  const legend = element("legend", { className: "hint" }, `Part ${number}`, reason && `: ${reason}`);
  const group = element("fieldset", {}, legend, ...options, typed);
  if (model.is_slow && !part.wantsMore && part.role !== "courtesy" && status !== "skipped") {
    const onclick = () => again([Object.assign(part, { wantsMore: true })]);
    group.append(element("button", { type: "button", onclick }, "Try others"));
  }
  return group;
}

// The other parts, and what was chosen for them, stay as they are.
function again(parts) {
  for (const part of parts) show(Object.assign(part, { isDue: true }));
  refresh();
  rewrite();
}

function showKept() {
  for (const button of $("heat").querySelectorAll("button")) {
    button.ariaPressed = String(kept.has(button.textContent.toLowerCase()));
  }
}

function heatedWord({ text, relevance }) {
  const canBeKept = /[\p{L}\p{N}]/u.test(text) && text.length <= 200;
  const word = element(canBeKept ? "button" : "span", { className: "word" }, text);
  word.title = `Relevance ${relevance.toFixed(1)}`;
  const heat = Math.tanh(Math.abs(relevance) / WARM);
  word.style.background = `rgb(${relevance > 0 ? FOR : AGAINST} / ${0.7 * heat})`;
  if (canBeKept) {
    word.onclick = () => {
      if (!isCurrent()) return;
      const own = text.toLowerCase();
      if (!kept.delete(own)) kept.add(own);
      showKept();
      again(shown.parts.filter((part) => part.text.toLowerCase().includes(own)));
    };
  }
  return word;
}

async function showHeat(signal) {
  const { to, source: text } = shown.inputs;
  if (shown.hasHeat || model.is_chat || upload || text.length > MOST_HEAT_CHARACTERS) return;
  // At strength 0 nothing is rewritten a second time.
  const { sentences } = await ask("v1/explain", { text, to, strength: 0 }, signal);
  const lines = sentences.map(({ source }) => {
    const characters = [...source.text];
    const line = element("p", { className: "prose", dir: "auto" });
    // Relevance is to the style that the sentence seems to have, which may be the wanted one.
    const sign = source.style === to ? -1 : 1;
    let done = 0;
    for (const word of source.words) {
      line.append(characters.slice(done, word.start).join(""), heatedWord({ ...word, relevance: sign * word.relevance }));
      done = word.start + [...word.text].length;
    }
    line.append(characters.slice(done).join(""));
    return line;
  });
  $("legend").textContent = `Orange words speak against “${to}”, and blue ones for it. Click a word to keep it.`;
  $("heat").replaceChildren(...lines);
  $("explained").hidden = false;
  shown.hasHeat = true;
  showKept();
}

export async function copy() {
  const text = applied(shown.characters, allEdits());
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // A page from another machine over plain HTTP has no clipboard object.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
  }
  $("copy").textContent = "Copied";
}

export async function download() {
  const { source, encoding, to } = shown.inputs;
  const body = { ...source, encoding, edits: allEdits(), track_changes: !$("tracking").hidden && $("track").checked };
  save(await (await call("page/document/write", body)).blob(), source.name, to);
}
