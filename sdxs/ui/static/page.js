// What every page needs once: typed text that outlives its field, and the sign-in form for a member cut off.

const KEPT = "[class*='st-key-typed_']";
const restored = new WeakMap();

export default function () {
  if (globalThis.sdxsKeeps) return;
  globalThis.sdxsKeeps = true;
  addEventListener("input", ({ target }) => place(target) && sessionStorage.setItem(place(target), target.value), true);
  addEventListener("click", ({ target }) => target.closest(SENDS) && forget(target), true);
  addEventListener("keydown", (event) => sends(event) && forget(event.target), true);
  addEventListener("focusout", ({ target }) => target.closest?.(KEPT)?.querySelector(SENDS) || forget(target), true);
  const changes = { childList: true, subtree: true, attributeFilter: ["class", CONNECTION] };
  new MutationObserver((records) => {
    restore();
    if (records.some((record) => record.attributeName === CONNECTION)) checkAccess();
  }).observe(document.body, changes);
  restore();
  if (!document.querySelector(`[${CONNECTION}=CONNECTED]`)) checkAccess(); // cut off before this had loaded
}

const sends = ({ key, shiftKey, ctrlKey, metaKey, target }) =>
  key === "Enter" && !shiftKey && (ctrlKey || metaKey || target.matches(`input, ${CHAT_INPUT} *`));

function place(field) {
  const box = field.matches?.(FIELDS) && field.closest(KEPT);
  return box && `${box.className.match(/typed_\w+/)[0]} ${[...box.querySelectorAll(FIELDS)].indexOf(field)}`;
}

function forget(element) {
  for (const field of element.closest?.(KEPT)?.querySelectorAll(FIELDS) ?? []) sessionStorage.removeItem(place(field));
}

function restore() {
  for (const field of document.querySelectorAll(`${KEPT} :is(${FIELDS})`)) {
    if (restored.get(field) === place(field)) continue;
    restored.set(field, place(field));
    const text = sessionStorage.getItem(place(field));
    if (text !== null && text !== field.value) fill(field, text);
  }
}

async function checkAccess() {
  const reply = await fetch(HOST_CONFIG).catch(() => null);
  if (reply?.status === 401) location.reload();
}
