// Puts a canvas with buttons in the place of each GIF. Where scripts may not run, the GIF simply plays.
for (const image of document.querySelectorAll("img[data-gym-dp-frames]")) {
  const frames = JSON.parse(image.dataset.gymDpFrames);
  const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  const stops = frames.flatMap((frame, number) => (frame.stop ? [number] : []));
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const canvas = make("canvas", { width: image.getAttribute("width"), height: image.getAttribute("height") });
  const hidden = make("canvas", { width: canvas.width, height: canvas.height });
  const slider = make("input", { type: "range", max: stops.length - 1, value: 0, ariaLabel: "Position" });
  const box = make("div", { className: "gym-dp-player" });
  const bar = make("div");
  const count = make("span");
  let [wanted, drawn, drawing, playing, timer] = [0, -1, false, true, null];

  // A frame holds only what changed, so going back means drawing again from the first.
  async function draw() {
    if (drawing) return;
    drawing = true;
    while (drawn !== wanted) {
      drawn = drawn < wanted ? drawn + 1 : 0;
      const parts = [bytes.subarray(0, HEADER_BYTES), bytes.subarray(...frames[drawn].bytes), ";"];
      const picture = await createImageBitmap(new Blob(parts, { type: "image/gif" }));
      hidden.getContext("2d").drawImage(picture, 0, 0);
      picture.close();
    }
    canvas.getContext("2d").drawImage(hidden, 0, 0);
    drawing = false;
  }

  function show(number, play) {
    [wanted, playing] = [number, play];
    slider.value = stops.findLastIndex((stop) => stop <= wanted);
    count.textContent = `${Number(slider.value) + 1} of ${stops.length}`;
    toggle.textContent = playing ? "Pause" : "Play";
    clearTimeout(timer);
    const next = () => show((wanted + 1) % frames.length, box.isConnected);
    if (playing) timer = setTimeout(next, frames[wanted].seconds * 1000);
    draw();
  }

  const button = (textContent, onclick) => make("button", { textContent, onclick, style: "min-width: 4.5em" });
  const toggle = button("Pause", () => show(wanted, !playing));
  const back = button("Back", () => show(stops.findLast((stop) => stop < wanted) ?? 0, false));
  const step = button("Step", () => show(stops.find((stop) => stop > wanted) ?? wanted, false));
  slider.oninput = () => show(stops[slider.value], false);
  slider.style = "flex: 1";
  count.style = "min-width: 5.5em; text-align: right";
  Object.assign(canvas, { role: "img", ariaLabel: image.alt, style: "max-width: 100%" });
  bar.style = `display: flex; gap: 6px; align-items: center; max-width: ${canvas.width}px`;
  bar.append(back, toggle, step, slider, count);
  box.append(canvas, bar);
  image.replaceWith(box);
  show(0, true);
}
