// The device check. A browser that lacks what the player needs never shows the ball.

const form = document.getElementById("check");

if ("PointerEvent" in window && "AbortController" in window && CSS.supports("height", "1dvh")) {
  form.hidden = false;
  document.getElementById("unsuitable").hidden = true;
  form.addEventListener("pointerdown", ({ pointerType }) => {
    form.elements.pointer.value = pointerType === "mouse" ? "mouse" : "touch";
  });
  form.addEventListener("submit", () => {
    form.elements.width.value = innerWidth;
    form.elements.height.value = innerHeight;
  });
}
