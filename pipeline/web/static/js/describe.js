// An event as a sentence. Types that are not listed here, such as those of users' own rules, get a plain one.

import { h } from "./dom.js";
import { duration, words } from "./format.js";

/** Bookkeeping, which would crowd out what a person watches for. */
export const ROUTINE = new Set(["track", "traffic", "machine_time", "daily"]);

const who = (event) => words(event.label ?? "something");
const lasting = (data, word = "after") =>
  data.duration_s == null ? "" : ` ${word} ${duration(data.duration_s)}`;
const speed = (data) => (data.speed_kmh == null ? "" : ` at ${Math.round(data.speed_kmh)} km/h`);

const SENTENCES = new Map(
  Object.entries({
    crossing: (e, data) => `${who(e)} crossed ${e.rule}, ${data.direction}${speed(data)}`,
    zone_enter: (e) => `${who(e)} entered ${e.rule}`,
    zone_exit: (e, data) => `${who(e)} left ${e.rule}${lasting(data)}`,
    dwell: (e, data) => `${who(e)} stayed in ${e.rule}${lasting(data, "for")}`,
    visit: (e, data) => `${who(e)} visited ${e.rule}${lasting(data, "for")}`,
    track: (e, data) => `${who(e)} was in view for ${duration(data.last_s - data.first_s)}`,
    camera: (_, data) => `Camera ${data.state}${data.reason ? `: ${data.reason}` : ""}`,
    visibility: (_, data) => `Visibility is ${data.band}`,
    activity: (e, data) => `${who(e)} is ${data.state}`,
    machine_time: (e, data) => `${who(e)} was ${data.state}${lasting(data, "for")}`,
    daily: (e) => `The day so far for ${e.label} ${e.track_id}`,
    traffic: (e, data) =>
      `${e.rule}, ${data.direction}: ${data.count} ${e.label ?? "crossings"} in the interval`,
  }),
);

export function sentence(event) {
  const { data } = event;
  if (SENTENCES.has(event.type)) return SENTENCES.get(event.type)(event, data);
  const near = data.distance_m == null ? "" : `${data.distance_m} m from ${data.other_label ?? "a machine"}`;
  const about = [event.label, near, event.rule && `in ${event.rule}`].filter(Boolean).join(" ") + speed(data);
  return `${words(event.type)}${data.state === "end" ? ` ended${lasting(data)}` : ""}${about && `: ${about}`}`;
}

export const GOOD = "good",
  WARN = "warn",
  BAD = "bad";

const TONES = new Map([
  ...["online", "running", "ok", "clear"].map((state) => [state, GOOD]),
  ...["reduced", "poor", "partial", "interrupted", "moved", "blurred", "dark"].map((state) => [state, WARN]),
  ...["offline", "failed", "frozen", "blocked", "severe", "start"].map((state) => [state, BAD]),
]);

export const tone = (state) => TONES.get(state) ?? "";

const SHAPES = new Map(
  Object.entries({
    crossing: "lines",
    zone_enter: "zones",
    zone_exit: "zones",
    dwell: "zones",
    visit: "zones",
  }),
);

export const eventTone = (event) => SHAPES.get(event.type) ?? tone(event.data.band ?? event.data.state);

export const badge = (text, kind = "") => h("span", { class: `badge ${kind}` }, text);
