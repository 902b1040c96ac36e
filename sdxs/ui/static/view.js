// Draws the HTML that the templates built, and gives it clicks, copying, local times and scrolling.

const drawn = new WeakMap();
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const root = parentElement.querySelector(".sdxs");
  root.classList.toggle("picks", data.picks);
  if (drawn.get(root) !== data.html) {
    drawn.set(root, data.html);
    draw(root, data.html, data.ticked);
  }
  root.onchange = ({ target }) => {
    if (target.name === "all") for (const box of boxes(root)) box.checked = target.checked;
    setStateValue("ticked", ticked(root));
  };
  root.onpointerdown = (event) => drag(event, (stretch) => setTriggerValue("pick", stretch));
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
function draw(root, html, picked) {
  const unfolded = new Set([...root.querySelectorAll("details[open][data-id]")].map((d) => d.dataset.id));
  const chosen = new Set(picked);
  const before = root.querySelector(".scroll");
  const top = before?.scrollTop ?? 0;
  const atEnd = !before || before.scrollHeight - top - before.clientHeight < 60;

  root.innerHTML = html;
  for (const fold of root.querySelectorAll("details[data-id]")) fold.open ||= unfolded.has(fold.dataset.id);
  for (const box of boxes(root)) box.checked = chosen.has(box.value);
  for (const all of root.querySelectorAll("input[name=all]")) all.checked = boxes(root).every((box) => box.checked);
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

// Dragging across a timeline picks the stretch of messages under the pointer.
function drag(down, pick) {
  const first = down.target.closest(".zooms .column");
  if (!first || down.button) return;
  const columns = [...first.parentElement.querySelectorAll(".column")];
  const done = new AbortController();
  const until = { signal: done.signal };
  let chosen = [];
  const mark = () => columns.forEach((one) => one.classList.toggle("dragged", chosen.length > 1 && chosen.includes(one)));
  addEventListener("pointermove", ({ clientX }) => {
    const [left, right] = [Math.min(down.clientX, clientX), Math.max(down.clientX, clientX)];
    const under = (box) => right - left > 8 && box.right > left && box.left < right;
    chosen = columns.filter((one) => under(one.getBoundingClientRect()));
    mark();
  }, until);
  for (const end of ["pointerup", "pointercancel"]) {
    addEventListener(end, () => {
      done.abort();
      if (end === "pointerup" && chosen.length > 1) pick(`${chosen[0].dataset.first}-${chosen.at(-1).dataset.last}`);
      chosen = [];
      mark();
    }, until);
  }
}

function follow(event, link) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(link.href);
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
