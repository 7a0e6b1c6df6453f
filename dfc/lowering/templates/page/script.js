// Pointing at a task or a stage dims all that does not touch it, in every view. A click keeps that choice.
const marked = [...document.querySelectorAll("[data-stage]")];
let kept = null;

function show(chosen) {
  const lists = (item, key) => item.dataset[key].split(" ");
  for (const item of marked) {
    const key = chosen?.dataset.part && item.dataset.part ? "part" : "stage";
    item.classList.toggle("dim", !!chosen && !lists(item, key).some((value) => lists(chosen, key).includes(value)));
  }
}

addEventListener("mouseover", (event) => show(event.target.closest?.("[data-stage]") ?? kept));
addEventListener("click", (event) => {
  const factor = event.target.dataset.zoom;
  if (factor) return zoom(Number(factor));
  const chosen = event.target.closest("[data-stage]");
  show((kept = chosen === kept ? null : chosen));
});

function zoom(factor) {
  const frame = document.querySelector("#floorplan .scroll"), plan = frame.firstElementChild;
  const before = plan.clientWidth, natural = plan.viewBox.baseVal.width;
  const middle = (frame.scrollLeft + frame.clientWidth / 2) / before;
  const width = Math.max(Math.min(before * factor, 1.5 * natural), frame.clientWidth);
  plan.style.width = `${width}px`;
  plan.classList.toggle("far", width < 0.72 * natural);
  frame.scrollLeft = middle * width - frame.clientWidth / 2;
}
