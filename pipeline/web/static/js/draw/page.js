// Draw: lines, zones, masks and calibration points on a still.

import { get, repeat, send, sourceUrl } from "../api.js";
import { empty, field, fill, focusOn, h, link, options, say } from "../dom.js";
import { Draft, KINDS } from "./draft.js";
import { attachGestures } from "./gestures.js";
import { shapePanel } from "./panel.js";
import { saveBar } from "./saving.js";
import { Stage } from "./stage.js";

const KEYS = " With the keyboard, arrows move, Shift moves finely, + adds a corner and Delete removes.";
const TOUCH = matchMedia("(pointer: coarse)").matches;
const HINT = `Drag a shape or its points.${TOUCH ? "" : KEYS}`;
/** By source, so that a look at another page loses nothing. */
const drafts = new Map();

addEventListener(
  "beforeunload",
  (event) => [...drafts.values()].some((draft) => draft.dirty) && event.preventDefault(),
);

export async function drawPage(main, query, signal) {
  const { sources } = await get("/api/sources?limit=1000", signal);
  const name = query.get("source") ?? (sources.find((source) => source.width) ?? sources[0])?.name;
  if (name == null) return fill(main, empty("No sources", "There is nothing to draw on yet."));
  const names = [...new Set([...sources.map((source) => source.name), name])].map((known) => [known, known]);
  const onchange = ({ target }) => (location.hash = link("draw", { source: target.value }));
  const chooser = field("Source", h("select", { onchange, "data-key": "source" }, options(names, name)));

  try {
    if (!drafts.get(name)?.dirty) drafts.set(name, new Draft(await get(sourceUrl(name, "/drawing"), signal)));
  } catch (error) {
    if (error.status !== 422) throw error;
    const again = h("button", { onclick: () => dispatchEvent(new Event("hashchange")) }, "Try again");
    return fill(
      main,
      h("section", { class: "card" }, empty("Nothing to draw on", error.message, h("br"), again)),
      h("aside", { class: "card panel" }, chooser),
    );
  }
  const draft = drafts.get(name);
  const stage = new Stage(draft, signal);
  const gridNote = h("p", { class: "notice", role: "status", hidden: true });
  const saving = saveBar(name, draft, signal);
  const panel = h(
    "aside",
    { class: "card panel" },
    chooser,
    shapePanel(draft, stage, gridNote, signal),
    saving.element,
  );
  const gestures = attachGestures(stage, draft, () => {
    if (TOUCH) return; // A phone's keyboard would cover the picture.
    focusOn(panel, "name");
    document.activeElement.select?.();
  });

  const [tools, hint] = toolbar(draft, gestures, signal);
  fill(
    main,
    h(
      "section",
      null,
      tools,
      stage.element,
      h("div", { class: "under" }, hint, backdrop(name, draft, stage, signal)),
    ),
    panel,
  );
  keepGrid(draft, stage, gridNote, signal);
  addEventListener(
    "keydown",
    (event) => {
      const key = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key?.toLowerCase();
      if (key === "escape") draft.tool ? draft.use(null) : draft.select(-1);
      else if (key === "ctrl+s") saving.save();
      else if (key === "ctrl+z" && event.target.tagName !== "INPUT") draft.undo(event.shiftKey);
      else return;
      event.preventDefault();
    },
    { signal },
  );
}

function toolbar(draft, { drop, finish }, signal) {
  const buttons = Object.entries(KINDS).map(([kind, { title }]) => {
    const onclick = (event) => (event.detail ? draft.use(draft.tool === kind ? null : kind) : drop(kind));
    return h(
      "button",
      { class: `mark ${kind}`, value: kind, "aria-label": `Add ${title.toLowerCase()}`, onclick },
      title,
    );
  });
  const undo = h("button", { class: "undo", onclick: () => draft.undo() }, "Undo");
  const done = h(
    "button",
    { class: "primary", onclick: () => (finish(), draft.tool && draft.use(null)) },
    "Done",
  );
  const hint = h("p", { class: "muted", role: "status" });
  const render = () => {
    for (const button of buttons)
      Object.assign(button, {
        ariaPressed: button.value === draft.tool,
        disabled: Boolean(draft.sheet.problem),
      });
    [undo.ariaDisabled, done.hidden] = [!draft.canUndo, !draft.tool];
    say(hint, draft.tool ? KINDS[draft.tool].hint : HINT);
  };
  draft.addEventListener("change", render, { signal });
  render();
  return [h("div", { class: "tools", role: "group", "aria-label": "Tools" }, buttons, undo), [hint, done]];
}

/** The still and the recent tracks, with their controls. */
function backdrop(name, draft, stage, signal) {
  const live = !draft.sheet.replay;
  const newPicture = () => (stage.image.src = sourceUrl(name, `/still.jpg?taken=${Date.now()}`));
  const loadTracks = async () => stage.showTracks(await get(sourceUrl(name, "/tracks"), signal));
  const onchange = ({ target }) => stage.tracks.classList.toggle("off", !target.checked);
  stage.image.onerror = stage.image.onload = ({ type }) =>
    stage.element.classList.toggle("blank", type === "error");
  newPicture();
  repeat(loadTracks, live ? 3000 : 60_000, signal);
  return [
    h(
      "label",
      { class: "check" },
      h("input", { type: "checkbox", checked: true, onchange }),
      "Recent tracks",
    ),
    live && h("button", { onclick: newPicture }, "New picture"),
  ];
}

function keepGrid(draft, stage, note, signal) {
  let [asked, timer] = [null, null];

  async function lay(points) {
    const complete = points.length >= 4 && points.every(({ metres }) => !metres.includes(null));
    const grid = complete && (await send("POST", "/api/grid", points).catch((error) => error));
    if (JSON.stringify(points) !== asked) return;
    stage.showGrid(grid?.lines ?? []);
    note.className = `notice ${grid instanceof Error ? "bad" : ""}`;
    const fitting = `The grid's squares are ${grid.step_m} m. Its lines should run with the ground's own.`;
    say(note, !grid ? "A grid appears once four points have their metres." : (grid.message ?? fitting));
  }

  function render() {
    stage.grid.classList.toggle("off", draft.shape?.kind !== "calibration");
    const points = JSON.stringify(draft.knownPoints);
    if (points === asked) return;
    asked = points;
    timer ??= setTimeout(() => ((timer = null), lay(JSON.parse(asked))), 80);
  }

  draft.addEventListener("change", render, { signal });
  render();
}
