// Wiring the page's controls to the review of a text, and to a table.

import { $, ask, element, model, report, say, uploadOf } from "./common.js";
import * as review from "./review.js";
import * as tables from "./tables.js";

const TABLE = /\.(csv|tsv|tab|json|jsonl|ndjson|xlsx|parquet)$/i;

async function loadModel() {
  try {
    const { styles } = Object.assign(model, await ask("page/model"));
    const first = styles.includes("positive") ? "positive" : styles[0];
    const choice = (value) => ({ type: "radio", name: "style", value, checked: value === first });
    $("styles").replaceChildren(
      ...styles.map((style) => element("label", {}, element("input", choice(style)), " ", style)),
    );
    $("describing").hidden = !model.takes_any_style;
    $("strength").disabled = model.is_chat;
    $("key-form").hidden = true;
    say("message", "");
  } catch (error) {
    report("message", error);
  }
}

async function openFile(file) {
  if (!file) return;
  const isTable = TABLE.test(file.name);
  tables.useTable(null);
  review.useDocument(null);
  try {
    const upload = await uploadOf(file);
    if (isTable) return await tables.useTable(upload);
    review.useDocument(upload);
    $("rewrite").focus();
  } catch (error) {
    report("table-message", error);
  }
}

function settingsChanged() {
  $("strength-value").value = $("strength").value;
  review.refresh();
  tables.settingsChanged();
}

$("key-form").onsubmit = (event) => {
  event.preventDefault();
  model.key = $("key").value.trim();
  loadModel();
};
$("form").onsubmit = (event) => {
  event.preventDefault();
  review.rewrite();
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
};
$("text").oninput = () => {
  $("text").style.height = "auto";
  $("text").style.height = `${$("text").scrollHeight + 2}px`;
  review.refresh();
};
$("strength").oninput = $("description").oninput = settingsChanged;
$("styles").onclick = ({ target }) => {
  if (!target.matches("input")) return;
  $("description").value = "";
  settingsChanged();
};
$("strength").onchange = $("styles").onchange = () => review.followsSettings() && review.rewrite();
$("halt").onclick = review.stop;
$("close").onclick = () => review.useDocument(null);
$("copy").onclick = () => review.copy().catch(() => say("message", "The browser refused to copy.", true));
$("save").onclick = () => review.download().catch((error) => report("message", error));
$("file").onchange = () => {
  const [file] = $("file").files;
  // Or choosing a corrected file of the same name would be no change.
  $("file").value = "";
  openFile(file);
};
$("encoding").onchange = () => (review.hasDocument() ? review.refresh() : tables.read({}));
$("separator").onchange = $("quotes").onchange = $("sheet").onchange = () => tables.read({});
$("has-header").onchange = () => tables.read({ has_header: $("has-header").checked });
$("column").onchange = () => tables.read({ has_header: $("has-header").checked, column: $("column").value });
$("start").onclick = tables.rewrite;
$("stop").onclick = tables.stop;
$("download").onclick = () => tables.download().catch((error) => report("table-message", error));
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
  openFile(event.dataTransfer.files[0]);
};
loadModel();
