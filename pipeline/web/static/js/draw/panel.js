// The list of shapes, and the form for the selected one.

import { field, focusOn, h, refill } from "../dom.js";
import { KINDS, sides } from "./draft.js";

const ARROWS = { down: "↓", up: "↑", left: "←", right: "→" };

export function shapePanel(draft, stage, gridNote, signal) {
  const list = h("ul", { class: "shapes", "aria-label": "Shapes" });
  const form = h("fieldset", { class: "form" });
  let turned = "";

  function item(shape, index) {
    const choose = (event) => {
      draft.use(null);
      draft.select(index);
      if (!event.detail) focusOn(stage.surface, shape.kind === "calibration" ? "corner-0" : "body");
    };
    const what = shape.kind === "calibration" ? `${shape.points.length} points` : KINDS[shape.kind].title;
    const attributes = {
      class: `mark ${shape.kind}`,
      "data-key": index,
      "aria-pressed": `${index === draft.selected}`,
      onclick: choose,
    };
    return (
      shape.points.length > 0 &&
      h("li", null, h("button", attributes, h("span", null, shape.name), h("small", null, what)))
    );
  }

  function render(whole) {
    const items = draft.shapes.map(item).filter(Boolean);
    refill(
      list,
      items.length
        ? items
        : h("li", { class: "muted" }, "Nothing is drawn yet. Choose a tool above the picture."),
    );
    const { shape } = draft;
    const words = shape?.kind === "lines" ? sides(shape)[0].word : "";
    if (whole || words !== turned) refill(form, shape && fields(draft, shape, gridNote));
    [turned, form.hidden, form.disabled] = [words, !shape, Boolean(shape) && draft.isLocked(shape)];
  }

  draft.addEventListener("change", ({ detail }) => render(detail.whole), { signal });
  render(true);
  return [list, form];
}

function fields(draft, shape, gridNote) {
  const input = (key, value, set, attributes = {}) =>
    h("input", {
      "data-key": key,
      value,
      autocomplete: "off",
      ...attributes,
      oninput: ({ target }) => draft.edit(() => set(target.value), key),
    });
  const numeric = (text) => (text === "" ? null : Number(text));
  const deleting = (label, text, corner) => {
    const onclick = () => {
      draft.remove(corner);
      document.querySelector(".surface").focus({ preventScroll: true });
    };
    return h("button", { class: "danger", "aria-label": label, onclick }, text);
  };

  if (shape.kind === "calibration") {
    const metres = (pair, at) =>
      ["X", "Y"].map((axis, side) =>
        input(`${axis}${at}`, pair[side], (text) => (pair[side] = numeric(text)), {
          type: "number",
          step: "any",
          placeholder: `${axis} m`,
          "aria-label": `Point ${at + 1}, ${axis} in metres`,
        }),
      );
    return [
      h(
        "p",
        { class: "muted" },
        "Give each point's place on the ground in metres, from any origin: say X across the road and Y along it.",
      ),
      shape.metres.map((pair, at) =>
        h(
          "div",
          { class: "known" },
          h("b", null, at + 1),
          metres(pair, at),
          deleting(`Delete point ${at + 1}`, "✕", at),
        ),
      ),
      gridNote,
      shape.points.length > 0 && deleting(null, "Delete calibration"),
    ];
  }
  const direction = ({ word }, side) =>
    field(
      `${ARROWS[word]} Name for ${word}`,
      input(`side${side}`, shape.names[side], (text) => (shape.names[side] = text), {
        placeholder: word,
        maxlength: 100,
      }),
    );
  return [
    draft.isLocked(shape) &&
      !draft.sheet.problem &&
      h(
        "p",
        { class: "notice" },
        `--${shape.kind.slice(0, -1)} on the command line gives this one. Change it there.`,
      ),
    field(
      "Name",
      input("name", shape.name, (text) => (shape.name = text), { maxlength: 100, required: true }),
    ),
    shape.kind === "lines" && h("div", { class: "pair" }, sides(shape).map(direction)),
    shape.kind === "zones" &&
      field(
        "Report a stay after, in seconds",
        input("dwell", shape.dwell_s, (text) => (shape.dwell_s = numeric(text)), {
          type: "number",
          min: 0,
          step: "any",
          placeholder: 10,
        }),
      ),
    ["lines", "zones"].includes(shape.kind) && classChoice(draft, shape),
    deleting(null, `Delete ${shape.kind.slice(0, -1)}`),
  ];
}

function classChoice(draft, shape) {
  const summary = h("summary");
  const sum = () => (summary.textContent = `Classes: ${shape.classes.join(", ") || "all"}`);
  const box = (name) => {
    const onchange = ({ target }) => {
      draft.edit(
        () =>
          (shape.classes = target.checked
            ? [...shape.classes, name]
            : shape.classes.filter((other) => other !== name)),
        Symbol(),
      );
      sum();
    };
    return h(
      "label",
      { class: "check" },
      h("input", { type: "checkbox", checked: shape.classes.includes(name), onchange }),
      name,
    );
  };
  sum();
  return h(
    "details",
    null,
    summary,
    h("div", { class: "classes" }, [...new Set([...draft.sheet.classes, ...shape.classes])].map(box)),
  );
}
