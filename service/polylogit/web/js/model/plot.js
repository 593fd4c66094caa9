// The training parts and the boundary, over two features of the user's choice.

import { modelPath, query, send } from "../api.js";
import { field, outlet, panel, select } from "../controls.js";
import { html } from "../dom.js";
import { blobAddress } from "../files.js";
import { recall, remember } from "../memory.js";

const NARROW = matchMedia("(width < 30rem)");

export function plotPanel({ id, name, features }) {
  const plot = outlet(html.div({ class: "plot" }));
  const choices = [["", "Most influential"], ...features.map((feature) => [feature, feature])];
  const key = `axes:${name}`;
  const picker = (axis, other) =>
    select(choices, recall(key)?.[axis], {
      onchange() {
        // Choosing the other axis's feature swaps the two.
        if (axes[axis].value && axes[axis].value === axes[other].value) axes[other].value = recall(key)[axis];
        draw();
      },
    });
  const axes = { x: picker("x", "y"), y: picker("y", "x") };

  function draw() {
    const chosen = remember(key, { x: axes.x.value, y: axes.y.value });
    plot.show("Drawing…", async () => {
      const path = modelPath(id, `/plot${query({ ...chosen, narrow: NARROW.matches || null })}`);
      const image = await (await send("GET", path)).blob();
      const alt = `The training parts of ${id}, and the region in which it accepts`;
      return html.img({ src: blobAddress("plot", image), alt });
    });
  }
  draw();
  const pickers =
    features.length > 2 && html.div({ class: "fields wide" }, field("Across", axes.x), field("Up", axes.y));
  return panel("Where it accepts", pickers, plot.element);
}
