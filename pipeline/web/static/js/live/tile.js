// One source: its picture, state, rates and counts.

import { sourceUrl } from "../api.js";
import { WARN, badge, tone } from "../describe.js";
import { fill, h, link, say } from "../dom.js";
import { clock, number, total, words } from "../format.js";

const WITHOUT_FRAMES = ["connecting", "offline", "waiting", "ok", "partial", "failed", "interrupted"];
const ARROWS = new Map(Object.entries({ down: "↓ ", up: "↑ ", left: "← ", right: "→ " }));
let made = 0;

export class Tile {
  #playing = false;
  #known = "";

  constructor(name, large) {
    this.name = name;
    this.large = large;
    this.canvas = h("canvas", { hidden: true });
    this.still = h("img", {
      alt: "",
      loading: "lazy",
      hidden: true,
      onerror: () => (this.still.hidden = true),
    });
    this.cover = h("span", { class: "cover", id: `cover-${++made}` });
    this.badges = h("span", { class: "badges" });
    this.facts = h("span", { class: "muted facts" });
    this.problem = h("p", { class: "problem", hidden: true });
    this.counts = h("div", { class: "counts" });
    const opens = large
      ? {}
      : {
          href: link("live", { source: name }),
          "aria-label": `Enlarge ${name}`,
          "aria-describedby": this.cover.id,
        };
    this.screen = h(large ? "div" : "a", { class: "screen", ...opens }, this.still, this.canvas, this.cover);
    const to = (page, text, label) =>
      h("a", { href: link(page, { source: name }), "aria-label": label }, text);
    this.title = h("h2", null, name);
    this.element = h(
      "article",
      { class: "card tile", "aria-label": name },
      this.screen,
      h("header", null, this.title, this.badges),
      this.problem,
      this.counts,
      h(
        "footer",
        null,
        this.facts,
        to("draw", "Draw", `Draw on ${name}`),
        to("review", "Events", `Events of ${name}`),
      ),
    );
  }

  get width() {
    return this.screen.clientWidth * devicePixelRatio;
  }

  /** The server draws only what is in view. */
  get wantsFrames() {
    const { top, bottom } = this.screen.getBoundingClientRect();
    return this.#playing && bottom > 0 && top < innerHeight;
  }

  show(bitmap) {
    Object.assign(this.canvas, { width: bitmap.width, height: bitmap.height, hidden: false });
    this.canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
    if (this.#playing) say(this.cover, null);
  }

  update(source) {
    const { state, visibility } = source;
    this.#playing = !WITHOUT_FRAMES.includes(state);
    const elsewhere = this.#playing && source.kind === "camera" && source.frames_per_s == null;
    if ((!this.#playing || elsewhere || source.kind === "file") && source.width && !this.still.src) {
      Object.assign(this.still, {
        src: sourceUrl(this.name, `/still.jpg?size=${this.large ? 1280 : 640}`),
        hidden: false,
      });
    }
    const pictured = !this.canvas.hidden || !this.still.hidden;
    const waits = {
      connecting: "Connecting…",
      offline: "Offline",
      waiting: "Waiting its turn",
      failed: "Failed",
    };
    const error = source.error && source.error.charAt(0).toUpperCase() + source.error.slice(1);
    const down = state === "offline" || state === "failed";
    say(
      this.cover,
      (down && error) ||
        (elsewhere && !waits[state] && "For the live picture, start the run with --web") ||
        (waits[state] ?? (pictured ? null : this.#playing ? "Starting the picture…" : "No picture")),
    );
    say(this.facts, facts(source));
    say(this.problem, !down && error);
    this.title.title = source.input;
    const sees = this.#playing && visibility.band !== "unknown";
    fill(
      this.badges,
      source.camera?.overloaded && this.#playing && badge("Overloaded", WARN),
      sees &&
        badge(`Visibility ${visibility.band}`, visibility.band === "clear" ? "" : tone(visibility.band)),
      badge(state === "ok" ? "Finished" : words(state), tone(state)),
    );
    const known = JSON.stringify([
      source.counts,
      source.zones,
      source.occupancy,
      source.retired,
      source.width,
      this.#playing,
    ]);
    if (known !== this.#known) fill(this.counts, countRows(source, this.#playing));
    this.#known = known;
    return this.element;
  }
}

function facts(source) {
  if (source.frames_per_s == null)
    return `${clock(source.duration_s)} of footage · ${number(source.frames)} frame${source.frames === 1 ? "" : "s"}`;
  const dropped = source.dropped_frames ? ` · ${number(source.dropped_frames)} dropped` : "";
  return `${Math.round(source.frames_per_s)} frames/s · ${source.detections_per_s} detections/s${dropped}`;
}

function countRows({ counts, zones, occupancy, retired, width }, playing) {
  const figure = (caption, count, labels = {}) => {
    const classes = Object.entries(labels)
      .sort((a, b) => b[1] - a[1])
      .map(([label, n]) => `${number(n)} ${label}`);
    return h(
      "div",
      { class: "figure" },
      h("b", null, number(count)),
      " ",
      caption,
      h("small", { title: classes.join(", ") }, classes.join(", ")),
    );
  };
  const row = (kind, name, figures) =>
    !retired[kind].includes(name) &&
    h(
      "div",
      { class: `rule ${kind}`, role: "group", "aria-label": name },
      h("span", { class: "name" }, name),
      figures,
    );
  const rows = [
    ...Object.entries(counts).map(([line, ways]) =>
      row(
        "lines",
        line,
        Object.entries(ways).map(([way, labels]) =>
          figure((ARROWS.get(way) ?? "") + way, total(labels), labels),
        ),
      ),
    ),
    ...Object.entries(zones).map(([zone, { entries, peak_occupancy }]) =>
      row("zones", zone, [
        figure("entered", total(entries), entries),
        playing
          ? figure("inside", new Map(Object.entries(occupancy)).get(zone) ?? 0)
          : figure("at most", peak_occupancy),
      ]),
    ),
  ].filter(Boolean);
  return rows.length || !width
    ? rows
    : h("p", { class: "muted" }, "Nothing is counted. Draw a line or a zone.");
}
