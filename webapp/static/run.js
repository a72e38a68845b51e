// Takes a participant through their plan. Only a step that unlocks something waits for the server.
import { Outbox } from "./outbox.js";
import {
  chosen, filledIn, lock, painted, put, response, say, showTimeLeft, uncoverAdvice,
} from "./screen.js";

const PICTURES_AHEAD = 6;
const byId = (id) => document.getElementById(id);
const never = new Promise(() => {});

const plan = JSON.parse(byId("plan").textContent);
const stepAt = (number) => plan.steps[number - plan.next_step];
const total = plan.next_step + plan.steps.length;
const outbox = new Outbox(plan.answers_url, plan.next_step, (trouble) => {
  byId("offline").hidden = !trouble;
});

// The history survives a reload even where storage is blocked.
const seenBefore = history.state?.seen ?? -1;
let resumed = plan.next_step > 0;
let elsewhere = false;
let form;

addEventListener("pageshow", (event) => event.persisted && location.reload());
giveWayToNewerTabs();
takeStudy();

async function takeStudy() {
  let number = plan.next_step;
  let receipt;
  while (number < total) {
    const answer = keptAnswer(number) ?? (await ask(number));
    const step = stepAt(answer.step);
    receipt = send(answer);
    number = answer.step + 1;
    if (step.kind === "first_answer" || step.kind === "request") {
      unlock(stepAt(number), await waitFor(receipt), step.kind === "request" ? answer : {});
    } else if (step.kind === "comprehension") {
      number = (await waitFor(receipt)).next_step;
    } else if (form && (step.has_feedback || step.timedOut) && !elsewhere) {
      await showOutcome(step, receipt);
    }
  }
  showProgress(total);
  await put(byId("saving"));
  await receipt;
  await reload();
}

// An answer without the advice passes over the request for it.
function keptAnswer(number) {
  const passed = stepAt(number).kind === "request" ? outbox.kept(number + 1) : null;
  const answer = outbox.kept(number) ?? passed;
  if (answer) [resumed, form] = [true, undefined];
  return answer;
}

async function ask(number) {
  if (elsewhere) await never;
  const step = stepAt(number);
  const before = form;
  form = await put(step.template ?? byId(`step-${number}`));
  showProgress(number);
  if (step.note) say(form, step.note);
  if (step.requested) carryChoices(before);
  const spent = step.spent_ms ?? 0;
  const limit = step.limit_ms && step.limit_ms - spent;
  // The clock takes room too, so it is there before anything is measured.
  if (step.limit_ms) showTimeLeft(form, limit);
  uncoverAdvice(form, Boolean(step.template));
  const reloaded = resumed || number <= seenBefore || Boolean(step.requested?.reloaded);
  resumed = false;
  const paintedAt = await painted();
  remember(number);
  fetchPictures(number);
  const { how, ms, hidden } = await response(form, paintedAt, limit);
  const answer = {
    step: number,
    rt_ms: Math.round((spent + ms) * 10) / 10,
    hidden: hidden || Boolean(step.requested?.hidden),
    reloaded,
  };
  if (how === "request") return answer;
  if (step.kind === "request") answer.step++;
  if (how === "timeout") timeOut(stepAt(answer.step));
  return { ...answer, ...filledIn(form) };
}

function timeOut(step) {
  step.timedOut = true;
  say(form, form.querySelector(".clock").dataset.out, "bad");
}

// Resolves once the answer is stored. If this page is out of step with the server, it starts afresh.
async function send(answer) {
  const receipt = await outbox.send(answer);
  const overtaken = receipt.result === "repeated" && receipt.next_step > answer.step + 1;
  const held = receipt.result === "stored" || receipt.result === "repeated";
  if (!held || overtaken || receipt.status === "screened_out") await reload();
  return receipt;
}

async function waitFor(receipt) {
  if (form) {
    lock(form);
    form.setAttribute("aria-busy", "true");
  } else {
    await put(byId("saving"));
  }
  const reply = await receipt;
  form?.removeAttribute("aria-busy");
  return reply;
}

function unlock(step, receipt, request) {
  step.template = document.createElement("template");
  step.template.innerHTML = receipt.screen;
  step.note = receipt.note;
  if (request.rt_ms !== undefined) [step.requested, step.spent_ms] = [request, request.rt_ms];
}

// Asking for the advice does not undo a choice that was already made.
function carryChoices(before) {
  for (const name of ["answer", "confidence"]) {
    const radio = before && chosen(before, name);
    if (radio) form.elements[name].value = radio.value;
  }
}

// Someone who ran out of time also waits here, so that trials cannot run by while they are away.
async function showOutcome(step, receipt) {
  lock(form);
  if (step.has_feedback) {
    const { feedback, correct } = await waitFor(receipt);
    const late = step.timedOut ? `${form.querySelector(".clock").dataset.out} ` : "";
    say(form, late + feedback, correct ? "good" : "bad");
  }
  await response(form, await painted());
}

function showProgress(number) {
  byId("count").textContent = stepAt(number)?.count ?? "";
  document.querySelector("progress").value = number / total;
  document.querySelector("main").dataset.step = number;
}

function remember(number) {
  try {
    history.replaceState({ seen: Math.max(number, seenBefore) }, "");
  } catch {
    // Safari limits how often this may be done.
  }
}

function fetchPictures(number) {
  for (let ahead = 1; ahead <= PICTURES_AHEAD; ahead++) {
    const step = stepAt(number + ahead);
    if (step?.picture) step.image ??= Object.assign(new Image(), { src: step.picture });
  }
}

function reload() {
  if (!elsewhere) location.reload();
  return never;
}

function giveWayToNewerTabs() {
  try {
    const tabs = new BroadcastChannel(plan.answers_url);
    tabs.postMessage("opened");
    tabs.onmessage = async () => {
      elsewhere = true;
      (await put(byId("elsewhere"))).addEventListener("submit", () => location.reload());
    };
  } catch {
    // Blocked along with storage. The server still keeps only the first answer to each step.
  }
}
