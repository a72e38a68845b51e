// Takes a finisher back to the recruiter, after long enough to see the code or to stay.
const WAIT_MS = 5000;
const stay = document.querySelector(".stay");
const returning = document.querySelector(".returning");

// Someone who reloads or comes back wants to read the code.
const arrival = performance.getEntriesByType("navigation")[0]?.type;
if (stay && !["reload", "back_forward"].includes(arrival)) {
  const timer = setTimeout(() => location.assign(document.querySelector(".return").href), WAIT_MS);
  const cancel = () => {
    clearTimeout(timer);
    stay.hidden = returning.hidden = true;
  };
  stay.hidden = returning.hidden = false;
  stay.addEventListener("click", cancel);
  addEventListener("pagehide", cancel);
}
