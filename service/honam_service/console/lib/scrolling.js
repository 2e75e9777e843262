// Back and Forward return to where the person was. The browser would try too early, while the page is still loading.

const positions = new Map(); // by the step of the history
let restoring = null;

/** Marks a step that is new. */
function currentStep() {
  if (!history.state) history.replaceState({ step: Math.random() }, "");
  return history.state.step;
}

let step = currentStep();
history.scrollRestoration = "manual";
addEventListener("scroll", () => restoring || history.state?.step !== step || positions.set(step, scrollY));

function stopRestoring() {
  restoring?.disconnect();
  restoring = null;
}
for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, stopRestoring);

/** Call it once the address has changed. A new page starts at its top, and a new view of a page stays where it is. */
export function scrollOnArrival(isAnotherPage) {
  stopRestoring();
  const isReturn = Boolean(history.state);
  step = currentStep();
  if (isReturn) {
    const top = positions.get(step) ?? 0;
    restoring = new ResizeObserver(() => scrollTo(0, top));
    restoring.observe(document.body);
  } else {
    if (isAnotherPage) scrollTo(0, 0);
    positions.set(step, scrollY);
  }
}
