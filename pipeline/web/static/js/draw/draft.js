// The shapes being drawn on one source, with undo. Listeners hear "change".

export const KINDS = {
  lines: { title: "Line", hint: "Drag across the traffic, or click its two ends." },
  zones: { title: "Zone", hint: "Click its corners, then the first again." },
  masks: { title: "Mask", hint: "Click the corners of an area to ignore, then the first again." },
  carriageways: {
    title: "Carriageway",
    hint: "Click the corners of one direction of the road, then the first again.",
  },
  calibration: {
    title: "Calibration",
    hint: "Click four or more points on the ground whose distances you know.",
  },
};

/** A line's two sides: the way across to each, as a unit step and as the word that the engine counts it under. */
export function sides({ points: [[x1, y1], [x2, y2]] }) {
  const length = Math.hypot(x2 - x1, y2 - y1) || 1;
  return [1, -1].map((sign) => {
    const [dx, dy] = [(sign * (y1 - y2)) / length, (sign * (x2 - x1)) / length];
    const word =
      Math.abs(x2 - x1) >= Math.abs(y2 - y1) ? (dy > 0 ? "down" : "up") : dx > 0 ? "right" : "left";
    return { dx, dy, word };
  });
}

export class Draft extends EventTarget {
  tool = null;
  /** The corners so far of the shape that the tool is making. */
  begun = [];
  #past = [];
  #future = [];
  #gesture = null;
  #saved;

  constructor(sheet) {
    super();
    this.reset(sheet);
  }

  reset(sheet) {
    const { shapes, calibration, shared } = sheet.drawing;
    const chosen = this.shapes?.[this.selected];
    // Names belong to a line's sides, so that they stay put when it is turned from across to upright.
    this.shapes = shapes.map((shape) => ({
      ...shape,
      names: shape.kind === "lines" ? sides(shape).map(({ word }) => shape.directions[word] ?? "") : [],
    }));
    this.shapes.push({
      kind: "calibration",
      name: "Calibration",
      points: calibration.map((p) => p.pixel),
      metres: calibration.map((p) => p.metres),
    });
    this.selected = this.shapes.findIndex(({ kind, name }) => kind === chosen?.kind && name === chosen?.name);
    [this.sheet, this.shared, this.#saved, this.#past, this.#future] = [
      sheet,
      shared,
      JSON.stringify(this.shapes),
      [],
      [],
    ];
    this.#tell(true);
  }

  get dirty() {
    return JSON.stringify(this.shapes) !== this.#saved;
  }
  get canUndo() {
    return this.#past.length > 0;
  }
  get shape() {
    return this.shapes[this.selected];
  }
  get calibration() {
    return this.shapes.at(-1);
  }

  isLocked(shape) {
    return (
      Boolean(this.sheet.problem) ||
      this.sheet.locked.some(([kind, name]) => kind === shape.kind && name === shape.was)
    );
  }

  /** Changes with the same `gesture`, such as one drag or one run of typing, are undone together. */
  edit(change, gesture = null) {
    if (!gesture || gesture !== this.#gesture) this.#past.push(JSON.stringify([this.shapes, this.selected]));
    [this.#gesture, this.#future] = [gesture, []];
    change();
    this.#tell(!gesture);
  }

  undo(redo = false) {
    const [from, to] = redo ? [this.#future, this.#past] : [this.#past, this.#future];
    if (!from.length) return;
    to.push(JSON.stringify([this.shapes, this.selected]));
    [[this.shapes, this.selected], this.#gesture] = [JSON.parse(from.pop()), null];
    this.#tell(true);
  }

  select(index) {
    if (index === this.selected) return;
    [this.selected, this.#gesture] = [index, null];
    this.#tell(true);
  }

  use(tool) {
    [this.tool, this.begun] = [tool, []];
    if (tool) this.selected = tool === "calibration" ? this.shapes.length - 1 : -1;
    this.#tell(true);
  }

  add(kind, points) {
    [this.tool, this.begun] = [kind === "calibration" ? this.tool : null, []];
    this.edit(() => {
      this.selected = this.shapes.length - 1;
      if (kind === "calibration") {
        this.calibration.points.push(...points);
        this.calibration.metres.push(...points.map(() => [null, null]));
        return;
      }
      let count = 1;
      while (this.shapes.some(({ name }) => name === `${kind.slice(0, -1)} ${count}`)) count++;
      this.shapes.splice(-1, 0, {
        kind,
        name: `${kind.slice(0, -1)} ${count}`,
        was: null,
        points,
        names: ["", ""],
        classes: [],
        dwell_s: null,
      });
    });
  }

  /** The selected shape, or one corner of it if enough would be left. */
  remove(corner = null) {
    const { shape } = this;
    if (!shape || this.isLocked(shape)) return;
    const known = shape.kind === "calibration";
    this.edit(() => {
      if (corner != null && (known || shape.points.length > 3))
        [shape.points, shape.metres].forEach((list) => list?.splice(corner, 1));
      else if (known) Object.assign(shape, { points: [], metres: [] });
      else this.shapes.splice(this.selected, 1);
      if (shape !== this.shape || !shape.points.length) this.selected = -1;
    });
  }

  within([x, y]) {
    return [
      Math.round(Math.min(Math.max(x, 0), this.sheet.width)),
      Math.round(Math.min(Math.max(y, 0), this.sheet.height)),
    ];
  }

  /** As the API takes them. */
  get knownPoints() {
    return this.calibration.points.map((pixel, index) => ({ pixel, metres: this.calibration.metres[index] }));
  }

  get drawing() {
    const shapes = this.shapes.slice(0, -1).map(({ names, ...shape }) => {
      const named =
        shape.kind === "lines" ? sides(shape).map(({ word }, side) => [word, names[side].trim()]) : [];
      return { ...shape, directions: Object.fromEntries(named.filter(([, name]) => name)) };
    });
    return {
      version: this.sheet.drawing.version,
      shapes,
      calibration: this.knownPoints,
      shared: this.shared,
    };
  }

  /** `whole` is false for the steps of a gesture, during which the form must stay as it is. */
  #tell(whole) {
    this.dispatchEvent(new CustomEvent("change", { detail: { whole } }));
  }
}
