// The still with everything drawn over it, in screen pixels so that handles and names keep their size.

import { fill, h, refill, svg } from "../dom.js";
import { KINDS, sides } from "./draft.js";

const ARROW = 30;

export class Stage {
  /** Where the pointer is while a shape is being made. */
  pointer = null;

  constructor(draft, signal) {
    this.draft = draft;
    const { width, height } = draft.sheet;
    this.image = h("img", { alt: "", draggable: "false" });
    [this.tracks, this.grid] = [svg("g", { class: "tracks" }), svg("g", { class: "metres" })];
    this.surface = svg("svg", {
      class: "surface",
      role: "group",
      "aria-label": "Shapes on the picture",
      tabindex: -1,
    });
    const under = svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
      this.tracks,
      this.grid,
    );
    this.element = h("div", { class: "stage" }, this.image, under, this.surface);
    this.element.style.setProperty("--aspect", width / height);
    const resizes = new ResizeObserver(() => this.render());
    resizes.observe(this.element);
    signal.addEventListener("abort", () => resizes.disconnect());
    draft.addEventListener("change", () => this.render(), { signal });
  }

  get scale() {
    return this.element.clientWidth / this.draft.sheet.width;
  }

  pointAt({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [(clientX - left) / this.scale, (clientY - top) / this.scale];
  }

  showTracks(tracks) {
    fill(
      this.tracks,
      tracks.map(({ points }) => svg("polyline", { points: points.join(" ") })),
    );
  }

  showGrid(lines) {
    fill(
      this.grid,
      lines.map(([x1, y1, x2, y2]) => svg("line", { x1, y1, x2, y2 })),
    );
  }

  render() {
    const { shapes, selected, tool, begun } = this.draft;
    const onScreen = (points) => points.map(([x, y]) => [x * this.scale, y * this.scale]);
    // Lines lie over areas, and the selected shape over all, so that each can be picked up.
    const height = (index) =>
      index === selected ? 2 : Number(["lines", "calibration"].includes(shapes[index].kind));
    const order = [...shapes.keys()].sort((a, b) => height(a) - height(b));
    const sketch = onScreen(begun.length && this.pointer ? [...begun, this.pointer] : begun);
    this.element.classList.toggle("making", Boolean(tool));
    refill(
      this.surface,
      order.map((index) => this.#shape(shapes[index], index, onScreen(shapes[index].points))),
      tool &&
        svg(
          "g",
          { class: `shape ${tool} sketch` },
          svg("polyline", { class: "outline", points: sketch.join(" ") }),
          onScreen(begun).map(([cx, cy]) => svg("circle", { class: "dot", cx, cy, r: 5 })),
        ),
    );
  }

  #shape(shape, index, points) {
    if (!points.length) return null;
    const { kind } = shape;
    const [chosen, locked] = [index === this.draft.selected, this.draft.isLocked(shape)];
    const title = `${KINDS[kind].title} ${kind === "calibration" ? "" : shape.name}`.trim();
    const stop = (key, label) => ({ tabindex: 0, role: "button", "data-key": key, "aria-label": label });
    const outline = { points: points.join(" ") };
    const tag = kind === "lines" ? "polyline" : "polygon";
    const [left, top] = points.reduce((best, point) =>
      point[0] + point[1] < best[0] + best[1] ? point : best,
    );
    const handle = ([cx, cy], attributes, r) =>
      svg(
        "g",
        attributes,
        svg("circle", { class: "reach", cx, cy, r: 15 }),
        svg("circle", { class: "dot", cx, cy, r }),
      );
    const corners = points.map((point, corner) => {
      const focusable =
        chosen &&
        stop(
          `corner-${corner}`,
          `${title}, point ${corner + 1}, at ${shape.points[corner].map(Math.round).join(", ")}`,
        );
      return handle(point, { class: "handle", "data-corner": corner, ...focusable }, chosen ? 7 : 4);
    });
    const middles =
      tag === "polygon" &&
      kind !== "calibration" &&
      points.map(([x, y], corner) => {
        const [nextX, nextY] = points[(corner + 1) % points.length];
        return (
          Math.hypot(nextX - x, nextY - y) > 50 &&
          handle([(x + nextX) / 2, (y + nextY) / 2], { class: "handle middle", "data-after": corner }, 4)
        );
      });
    return svg(
      "g",
      { class: `shape ${kind}${chosen ? " chosen" : ""}${locked ? " locked" : ""}`, "data-shape": index },
      kind !== "calibration" &&
        svg(
          "g",
          { class: "body", ...(chosen && stop("body", title)) },
          svg(tag, { class: "reach", ...outline }),
          svg(tag, { class: "outline", ...outline }),
        ),
      kind === "lines" && this.#arrows(shape, points),
      kind === "calibration"
        ? points.map(([x, y], at) => this.#label(x + 11, y - 9, at + 1))
        : this.#label(left + 10, top - 10, shape.name),
      chosen && !locked && middles,
      !locked && corners,
    );
  }

  #arrows(shape, [[x1, y1], [x2, y2]]) {
    const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
    return sides(shape).map(({ dx, dy, word }, side) => {
      const at = (along, across) => [x + dx * along - dy * across, y + dy * along + dx * across];
      const [textX, textY] = at(ARROW + 10, 0);
      const anchor = Math.abs(dx) < 0.5 ? "middle" : dx > 0 ? "start" : "end";
      const path = `M${at(6, 0)}L${at(ARROW, 0)}M${at(ARROW - 7, 6)}L${at(ARROW, 0)}L${at(ARROW - 7, -6)}`;
      return [
        svg("path", { class: "arrow", d: path }),
        this.#label(textX, textY + 4, shape.names[side].trim() || word, anchor),
      ];
    });
  }

  #label(x, y, text, anchor = "start") {
    const { clientWidth, clientHeight } = this.element;
    const room = anchor === "start" ? 8 * String(text).length : 0;
    return svg(
      "text",
      {
        x: Math.max(4, Math.min(x, clientWidth - room)),
        y: Math.min(Math.max(y, 16), clientHeight - 5),
        "text-anchor": anchor,
      },
      text,
    );
  }
}
