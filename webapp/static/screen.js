// One screen at a time: showing it, timing it, and reading what the participant did on it.
const main = document.querySelector("main");
const frame = () => new Promise(requestAnimationFrame);

let lastInputAt = 0;
let wasHidden = false;
let pointing = false;

document.addEventListener("visibilitychange", () => {
  wasHidden ||= document.hidden;
});
addEventListener("pointerdown", () => (pointing = true), true);
addEventListener("click", onClick, true);
addEventListener("keydown", onKey, true);
addEventListener("beforeinput", onTyping);
addEventListener("submit", (event) => event.preventDefault());
// The controls begin to float, as trial.css has it, when a phone is turned upright.
matchMedia("(width < 46rem) and (height >= 30rem)").onchange = () => {
  const form = main.querySelector("form");
  if (form) uncoverAdvice(form, false);
};

function onClick(event) {
  // The second half of a double click must not land on the next screen.
  if (event.detail > 1 && event.target.closest("button")) return event.preventDefault();
  if (event.detail > 0) lastInputAt = event.timeStamp;
  // Arrow keys click too, but must stay among the answers.
  if (pointing && event.target.matches(".answers input")) focusAfter(event.target);
}

function onKey(event) {
  const { target } = event;
  pointing = false;
  if (event.ctrlKey || event.altKey || event.metaKey || target.matches("textarea")) return;
  const digit = /^[1-9]$/.exec(event.key)?.[0] ?? /^Digit([1-9])$/.exec(event.code)?.[1];
  const form = main.querySelector("form");
  const picks = digit && form?.matches(".trial");
  if (event.repeat) {
    // A held key counts once.
    if (picks || event.key === "Enter" || target.matches("button")) event.preventDefault();
    return;
  }
  lastInputAt = event.timeStamp;
  if (picks) {
    // On a French keyboard the 4 is an apostrophe, with which Firefox would open its search bar.
    event.preventDefault();
    pick(form, target, digit);
  } else if (event.key === "Enter" && form && !target.matches("a, button, summary")) {
    event.preventDefault();
    form.requestSubmit();
  }
}

// A number field follows the browser's language. One in English would read a typed 1,5 as 15.
function onTyping(event) {
  if (event.target.dataset.mark !== "," || !event.data?.includes(",")) return;
  const pointed = event.data.replaceAll(",", ".");
  if (document.execCommand("insertText", false, pointed)) event.preventDefault();
}

function pick(form, focused, digit) {
  const rating = form.querySelector(".rating:enabled");
  const group = rating?.contains(focused) ? rating : form.querySelector(".answers");
  const radio = group.querySelectorAll("input")[digit - 1];
  if (!radio || radio.disabled) return;
  radio.click();
  focusAfter(radio);
}

// Once an answer is chosen, the next number rates it and does not replace it.
function focusAfter(radio) {
  const rating = radio.form.querySelector(".rating:enabled");
  const next = rating ? rating.querySelector(":checked") ?? rating.elements[0] : radio;
  next.focus({ preventScroll: pointing });
}

addEventListener("keyup", (event) => {
  // A button answers to the space bar's release.
  if (event.key === " ") lastInputAt = event.timeStamp;
}, true);

// A trial without its picture would be a guess, so it waits for the connection to come back.
async function loaded(picture) {
  const notice = document.getElementById("offline");
  const address = picture.src;
  let failures = 0;
  while (!(await picture.decode().then(() => true, () => false))) {
    if (failures++) {
      notice.hidden = false;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    // Safari never asks again for an address that has failed.
    picture.src = `${address}?again=${Date.now()}`;
  }
  if (failures > 1) notice.hidden = true;
}

// Puts a template's content on the page and returns its element.
export async function put(template) {
  const element = document.importNode(template.content.firstElementChild, true);
  // The clock must not run while a picture loads.
  await Promise.all([...element.querySelectorAll(".item img")].map(loaded));
  main.replaceChildren(element);
  scrollTo(0, 0);
  element.querySelector("h1").focus({ preventScroll: true });
  for (const panel of element.querySelectorAll(".panel")) {
    if (panel.scrollHeight > panel.clientHeight) panel.tabIndex = 0;
  }
  return element;
}

// On a phone the controls float over the page, and could be used with the advice unseen below them.
// Advice that has just come is scrolled to. Otherwise, if it is covered, the controls go after it.
export function uncoverAdvice(form, justCame) {
  const advice = form.matches(".trial") && form.querySelector(".verdict, .request");
  if (!advice) return;
  const box = (element) => element.getBoundingClientRect();
  const hiddenFrom = () => Math.min(box(form.querySelector(".status")).top, innerHeight);
  form.classList.remove("unpinned");
  const panel = box(advice.closest(".panel"));
  if (justCame) scrollBy(0, Math.max(0, Math.min(panel.top, panel.bottom - hiddenFrom())));
  form.classList.toggle("unpinned", box(advice).bottom > hiddenFrom());
}

// Resolves to the time at which what was just put reached the screen: the start of the frame after
// the one that drew it. A hidden tab draws no frames, so its clock waits.
export async function painted() {
  wasHidden = document.hidden;
  await frame();
  return frame();
}

export function say(form, text, tone = "") {
  const message = form.querySelector(".message");
  message.textContent = text;
  message.className = `message ${tone}`;
}

export function lock(form) {
  for (const control of form.querySelectorAll("input, .request")) control.disabled = true;
  form.querySelector(".next")?.focus({ preventScroll: true });
}

export function chosen(form, name) {
  return form.querySelector(`[name="${name}"]:checked`);
}

// Resolves to what ended the screen (`next`, `request` or `timeout`) and how long that took.
export function response(form, paintedAt, limitMs) {
  return new Promise((resolve) => {
    const listening = new AbortController();
    const on = (element, type, act) => element?.addEventListener(type, act, listening);
    const end = (how, ms) => {
      listening.abort();
      delete form.dataset.ready;
      resolve({ how, ms: Math.max(0, Math.min(ms, limitMs ?? ms)), hidden: wasHidden });
    };
    // Assistive tools can submit with no click or key of their own.
    const since = (event) => (lastInputAt > paintedAt ? lastInputAt : event.timeStamp) - paintedAt;
    on(form, "submit", (event) => isComplete(form) && end("next", since(event)));
    on(form.querySelector(".request"), "click", (event) => end("request", since(event)));
    on(form, "input", (event) => clearProblem(form, event.target));
    if (limitMs !== undefined) {
      countDown(form, paintedAt + limitMs, listening.signal, () => end("timeout", limitMs));
    }
    form.dataset.ready = "";
  });
}

export function showTimeLeft(form, ms) {
  const clock = form.querySelector(".clock");
  clock.textContent = ms > 0 ? clock.dataset.left.replace("{seconds}", Math.ceil(ms / 1000)) : "";
}

function countDown(form, deadline, stopped, timeOut) {
  if (stopped.aborted) return;
  const left = deadline - performance.now();
  showTimeLeft(form, left);
  if (left <= 0) return timeOut();
  setTimeout(countDown, left % 1000 || 1000, form, deadline, stopped, timeOut);
}

function isComplete(form) {
  if (form.matches(".trial")) {
    const gap = form.querySelector("fieldset:invalid");
    if (gap) say(form, gap.dataset.problem, "bad");
    return !gap;
  }
  const gaps = [...form.querySelectorAll(".question")].filter(isUnanswered);
  for (const question of gaps) {
    const problem = question.querySelector(".problem");
    problem.textContent = problem.dataset.problem;
  }
  gaps[0]?.querySelector("input, textarea").focus();
  return gaps.length === 0;
}

function isUnanswered(question) {
  const control = question.querySelector("input, textarea");
  return !control.validity.valid || (control.required && !control.value.trim());
}

function clearProblem(form, control) {
  const problem = control.closest(".question")?.querySelector(".problem");
  if (problem) problem.textContent = "";
  if (form.querySelector(".message.bad")) say(form, "");
}

// Returns what is filled in, as the fields of an answer.
export function filledIn(form) {
  if (form.matches(".trial")) {
    const rating = chosen(form, "confidence");
    const value = chosen(form, "answer")?.value ?? null;
    return { value, confidence: rating && value !== null ? Number(rating.value) : null };
  }
  const replies = [...form.querySelectorAll(".question")].map((question) => {
    const { name, kind } = question.dataset;
    const text = question.querySelector(":checked, [type=number], textarea")?.value ?? "";
    if (!text.trim()) return [name, null];
    // Half an emoji is not text, and the server would refuse the whole page.
    if (kind === "text") return [name, text.replace(/\p{Surrogate}/gu, "\ufffd")];
    return [name, kind === "choice" ? text : Number(text)];
  });
  return { value: replies.length ? Object.fromEntries(replies) : null };
}
