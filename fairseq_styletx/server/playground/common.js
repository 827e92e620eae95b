// What the page's parts share. Users' text is only ever added as text nodes.

// In base64, and with its rewrites beside it, a file must fit the server's limit.
const MOST_FILE_BYTES = 5_000_000;

export const $ = (id) => document.getElementById(id);
export const model = { key: "", is_slow: true, problems: {} };
export const percent = (share) => `${Math.round(100 * share)}%`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(id, text, isError = false) {
  $(id).textContent = text;
  $(id).classList.toggle("error", isError);
}

export function report(id, error) {
  if (error.name === "AbortError") return;
  say(id, error instanceof TypeError ? "The server does not answer." : error.message, true);
}

export async function call(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  if (model.key) headers.Authorization = `Bearer ${model.key}`;
  const method = body ? "POST" : "GET";
  for (;;) {
    const response = await fetch(route, { method, headers, signal, body: JSON.stringify(body) });
    if (response.ok) return response;
    if (response.status === 401) {
      $("key-form").hidden = false;
      $("key").focus();
      throw new Error(model.key ? "That is not the server's key." : "");
    }
    if (response.status !== 429) throw new Error((await parsed(response)).detail ?? unexpected(response));
    await new Promise((go) => setTimeout(go, 1000 * (Number(response.headers.get("Retry-After")) || 1)));
  }
}

const unexpected = ({ status }) => `The server, or something before it, answered ${status} with no result. Try again.`;

async function parsed(response) {
  const text = await response.text();
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(unexpected(response));
  }
}

export const ask = async (...request) => parsed(await call(...request));

export function settings() {
  const to = $("description").value.trim() || document.querySelector("[name=style]:checked")?.value;
  return { to, strength: $("strength").valueAsNumber };
}

export function uploadOf(file) {
  return new Promise((resolve, reject) => {
    if (file.size > MOST_FILE_BYTES) {
      throw new Error(`${file.name} is over 5 MB, which is too much for this page. Give it in parts.`);
    }
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export function save(blob, name, style) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name.replace(/(\.[^.]*)?$/, (end) => `.${style.replace(/[^\p{L}\d]+/gu, "-").slice(0, 40)}${end}`) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
