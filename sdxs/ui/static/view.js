// Draws the HTML that the templates built, and gives it clicks, copying, local times and scrolling.

const drawn = new WeakMap();
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const root = parentElement.querySelector(".sdxs");
  root.classList.toggle("picks", data.picks);
  if (drawn.get(root) !== data.html) {
    drawn.set(root, data.html);
    draw(root, data.html);
  }
  root.onchange = ({ target }) => {
    if (target.name === "all") for (const box of boxes(root)) box.checked = target.checked;
    setStateValue("ticked", ticked(root));
  };
  root.onclick = (event) => {
    const target = event.target.closest("[data-copy], [data-pick], a[href^='./']");
    if (!target) return;
    if ("copy" in target.dataset) copy(target);
    else if (!("pick" in target.dataset)) follow(event, target);
    else if (data.picks) {
      globalThis.sdxsPicked = target.dataset.pick;
      setTriggerValue("pick", target.dataset.pick);
    }
  };
}

const boxes = (root) => [...root.querySelectorAll("input[name=row]")];
const ticked = (root) => boxes(root).filter((box) => box.checked).map((box) => box.value);

// A redraw keeps what the reader unfolded and ticked, and moves only when the message in focus changes.
function draw(root, html) {
  const unfolded = new Set([...root.querySelectorAll("details[open][data-id]")].map((d) => d.dataset.id));
  const chosen = new Set(ticked(root));
  const before = root.querySelector(".scroll");
  const top = before?.scrollTop ?? 0;
  const atEnd = !before || before.scrollHeight - top - before.clientHeight < 60;

  root.innerHTML = html;
  for (const fold of root.querySelectorAll("details[data-id]")) fold.open ||= unfolded.has(fold.dataset.id);
  for (const box of boxes(root)) box.checked = chosen.has(box.value);
  for (const time of root.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));

  const box = root.querySelector(".scroll");
  if (!box) return;
  box.scrollTop = top;
  const current = box.querySelector(".current");
  if (current && before?.dataset.current === box.dataset.current) return;
  requestAnimationFrame(() => {
    if (current) box.scrollTop = current.offsetTop - Math.max(8, (box.clientHeight - current.offsetHeight) * 0.7);
    else if (atEnd) box.scrollTop = box.scrollHeight;
    // A message that was clicked for, anywhere on the page, is brought onto the screen.
    if (globalThis.sdxsPicked === box.dataset.current) current?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    globalThis.sdxsPicked = null;
  });
}

// Streamlit follows the browser's history, so a link to another page needs no reload.
function follow(event, link) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
}

async function copy(button) {
  const text = button.dataset.copy;
  let copied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Over plain HTTP, a browser offers no clipboard API.
    const field = Object.assign(document.createElement("textarea"), { value: text });
    document.body.append(field);
    field.select();
    copied = document.execCommand("copy");
    field.remove();
  }
  if (!copied) return void prompt("Copy this:", text);
  button.parentElement.classList.add("copied");
  setTimeout(() => button.parentElement.classList.remove("copied"), button.nextElementSibling ? 8000 : 2000);
}
