// Making and moving shapes with a mouse, a finger or the keyboard.

import { focusOn } from "../dom.js";

const NEAR = 12;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function attachGestures(stage, draft, onmade) {
  const { surface } = stage;
  const near = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) * stage.scale < NEAR;
  let drag = null;

  function finish() {
    if (draft.begun.length < (draft.tool === "lines" ? 2 : 3)) return;
    draft.add(draft.tool, draft.begun);
    onmade();
  }

  function place(point) {
    const { tool, begun } = draft;
    if (tool === "calibration") return draft.add(tool, [point]);
    const closes = begun.length > 0 && (near(point, begun[0]) || near(point, begun.at(-1)));
    if (!closes) begun.push(point);
    if (closes || tool === "lines") finish();
    stage.render();
  }

  /** One corner, or the whole shape as far as it stays in the picture. */
  function move(from, corner, [dx, dy], gesture) {
    const room = (axis, size, wanted) => {
      const values = from.map((point) => point[axis]);
      return Math.min(
        Math.max(wanted, Math.min(0, -Math.min(...values))),
        Math.max(0, size - Math.max(...values)),
      );
    };
    if (corner == null) [dx, dy] = [room(0, draft.sheet.width, dx), room(1, draft.sheet.height, dy)];
    const moved = ([x, y], at) =>
      corner == null
        ? [Math.round(x + dx), Math.round(y + dy)]
        : at === corner
          ? draft.within([x + dx, y + dy])
          : [x, y];
    draft.edit(() => (draft.shape.points = from.map(moved)), gesture);
  }

  function split(corner, gesture) {
    const { points } = draft.shape;
    const [[x1, y1], [x2, y2]] = [points[corner], points[(corner + 1) % points.length]];
    draft.edit(() => points.splice(corner + 1, 0, draft.within([(x1 + x2) / 2, (y1 + y2) / 2])), gesture);
    return corner + 1;
  }

  const numberAt = (target, key) => {
    const found = target.closest(`[data-${key}]`);
    return found ? Number(found.dataset[key]) : null;
  };

  surface.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    const start = stage.pointAt(event);
    let [index, corner, after] = ["shape", "corner", "after"].map((key) => numberAt(event.target, key));
    surface.setPointerCapture(event.pointerId);
    surface.focus({ preventScroll: true });
    const onKnownPoint = draft.tool === "calibration" && index === draft.selected && corner != null;
    if (draft.tool && !onKnownPoint) return place(draft.within(start));
    draft.select(index ?? -1);
    if (!draft.shape || draft.isLocked(draft.shape)) return;
    const gesture = Symbol();
    if (after != null) corner = split(after, gesture);
    drag = { start, corner, gesture, from: structuredClone(draft.shape.points), moved: false };
    focusOn(surface, corner == null ? "body" : `corner-${corner}`);
  });
  surface.addEventListener("mousedown", (event) => event.preventDefault()); // It would move the focus.

  surface.addEventListener("pointermove", (event) => {
    const point = stage.pointAt(event);
    if (drag && draft.shape) {
      const step = [point[0] - drag.start[0], point[1] - drag.start[1]];
      drag.moved ||= Math.hypot(...step) * stage.scale > 3;
      if (drag.moved) move(drag.from, drag.corner, step, drag.gesture);
    } else if (draft.begun.length) {
      stage.pointer = draft.within(point);
      stage.render();
    }
  });

  surface.addEventListener("pointerup", (event) => {
    if (draft.tool === "lines" && draft.begun.length) place(draft.within(stage.pointAt(event)));
    drag = stage.pointer = null;
  });
  surface.addEventListener("pointercancel", () => (drag = null));

  surface.addEventListener("keydown", (event) => {
    const corner = numberAt(event.target, "corner");
    if (event.key === "Enter") return finish();
    if (!draft.shape || draft.isLocked(draft.shape) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (Object.hasOwn(STEPS, event.key)) {
      const reach = event.shiftKey ? 1 : Math.ceil(draft.sheet.width / 128);
      move(
        draft.shape.points,
        corner,
        STEPS[event.key].map((step) => step * reach),
        `keys ${corner}`,
      );
    } else if (event.key === "Delete" || event.key === "Backspace") {
      draft.remove(corner);
      if (!surface.contains(document.activeElement)) surface.focus();
    } else if (event.key === "+" && corner != null && !["lines", "calibration"].includes(draft.shape.kind)) {
      focusOn(surface, `corner-${split(corner)}`);
    } else return;
    event.preventDefault();
  });

  /** Without a pointer, a shape starts in the middle of the picture, to be moved from there. */
  function drop(kind) {
    const { width, height } = draft.sheet;
    const box = [
      [0.35, 0.75],
      [0.65, 0.75],
      [0.65, 0.45],
      [0.35, 0.45],
    ];
    const usual =
      kind === "lines"
        ? [
            [0.1, 0.5],
            [0.9, 0.5],
          ]
        : kind === "calibration" && draft.calibration.points.length
          ? [[0.5, 0.6]]
          : box;
    draft.use(null);
    draft.add(
      kind,
      usual.map(([x, y]) => draft.within([x * width, y * height])),
    );
    focusOn(surface, kind === "calibration" ? `corner-${draft.shape.points.length - usual.length}` : "body");
  }

  return { finish, drop };
}
