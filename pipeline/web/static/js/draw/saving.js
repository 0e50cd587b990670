// Saving a draft, and saying what came of it.

import { get, send, sourceUrl } from "../api.js";
import { fill, h, link } from "../dom.js";

export function saveBar(name, draft, signal) {
  const url = sourceUrl(name, "/drawing");
  const outcome = h("div", { role: "status" });
  const tell = (kind, ...message) => fill(outcome, h("div", { class: `notice ${kind}` }, message));
  const saveButton = h("button", { class: "primary", onclick: save }, "Save");
  const discardButton = h("button", { onclick: discard }, "Discard");
  const shared = h("input", { type: "checkbox", onchange: () => (draft.shared = shared.checked) });
  let busy = false;

  async function save() {
    if (busy || !draft.dirty) return;
    const unnamed = draft.shapes.findIndex((shape) => !shape.name.trim());
    const unplaced = draft.calibration.metres.findIndex((pair) => pair.includes(null));
    if (unnamed >= 0 || unplaced >= 0) {
      draft.select(unnamed >= 0 ? unnamed : draft.shapes.length - 1);
      return tell(
        "bad",
        unnamed >= 0 ? "This shape needs a name." : `Calibration point ${unplaced + 1} needs its metres.`,
      );
    }
    busy = true;
    try {
      draft.use(null);
      draft.reset(await send("PUT", url, draft.drawing));
      const { replay, new_masks: masked, config } = draft.sheet;
      if (replay && masked)
        tell(
          "good",
          "Saved. Masks change the tracks, so run the footage again, with a new --out and ",
          h("code", null, `-c ${config}`),
        );
      else if (replay)
        tell(
          "good",
          "Saved. Results are never changed, so to count with these shapes, run ",
          h("code", null, replay),
        );
      else
        tell(
          "good",
          "Saved, and in use. ",
          h("a", { href: link("live", { source: name }) }, "Watch it count"),
        );
    } catch (error) {
      tell(
        "bad",
        `Not saved. ${error.message} `,
        error.status === 409 && h("button", { onclick: discard }, "Reload the shapes"),
      );
    }
    busy = false;
  }

  async function discard() {
    await get(url).then(
      (sheet) => draft.reset(sheet),
      (error) => tell("bad", error.message),
    );
  }

  function render({ detail } = {}) {
    saveButton.ariaDisabled = discardButton.ariaDisabled = !draft.dirty;
    shared.checked = draft.shared;
    if (draft.sheet.problem)
      tell(
        "bad",
        `Nothing can be drawn until the config is mended. ${draft.sheet.problem} `,
        h("button", { onclick: discard }, "Try again"),
      );
    else if (detail) fill(outcome);
  }

  draft.addEventListener("change", render, { signal });
  render();
  const { alone, config, group } = draft.sheet;
  const element = h(
    "div",
    { class: "saving" },
    !alone && h("label", { class: "check" }, shared, "Use these changes for every source"),
    outcome,
    h("div", { class: "pair" }, saveButton, discardButton),
    h("small", null, "Saves to ", h("code", null, config), group && ` for all the files of ${group}`),
  );
  return { element, save };
}
