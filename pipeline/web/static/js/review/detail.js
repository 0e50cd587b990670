// One event in a dialog: its pictures, and its data as a table.

import { sentence } from "../describe.js";
import { fill, h, refill } from "../dom.js";
import { clock, duration, when, words } from "../format.js";
import { viewsOf } from "./views.js";

const SHOWN_AS_PICTURES = ["snapshot", "clip", "clip_offset_s"];

/** With a `list`, the arrow keys step through it. */
export function openEvent(first, list = []) {
  const dialog = h("dialog", { "aria-labelledby": "event-title", onclose: () => dialog.remove() });
  let event;

  function step(by) {
    const other = list[list.indexOf(event) + by];
    if (other) show(other);
  }

  async function show(chosen) {
    event = chosen;
    const [screen, tabs] = [
      h("div", { class: "screen" }),
      h("div", { class: "views", role: "group", "aria-label": "Views" }),
    ];
    const button = (key, text, onclick, off) =>
      h("button", { "data-key": key, "aria-label": key, "aria-disabled": off && "true", onclick }, text);
    const stepping = list.length > 1 && [
      button("Newer event", "←", () => step(-1), event === list[0]),
      button("Older event", "→", () => step(1), event === list.at(-1)),
    ];
    const heading = h(
      "div",
      null,
      h("h2", { id: "event-title" }, sentence(event)),
      h("p", { class: "muted" }, `${event.source} · ${when(event, true)}`),
    );
    refill(
      dialog,
      h(
        "header",
        null,
        heading,
        stepping,
        button("Close", "✕", () => dialog.close()),
      ),
      screen,
      tabs,
      facts(event),
    );
    if (dialog.open && !dialog.contains(document.activeElement)) dialog.querySelector("button").focus();

    const views = await viewsOf(chosen);
    const open = (index) => {
      fill(screen, views[index].make());
      refill(
        tabs,
        views.map(
          ({ name }, at) =>
            views.length > 1 &&
            h(
              "button",
              { "data-key": name, "aria-pressed": `${at === index}`, onclick: () => open(at) },
              name,
            ),
        ),
      );
    };
    if (screen.isConnected) open(0);
  }

  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("keydown", ({ key, target }) => {
    if (target.tagName !== "VIDEO" && (key === "ArrowLeft" || key === "ArrowRight"))
      step(key === "ArrowLeft" ? -1 : 1);
  });
  document.body.append(dialog);
  show(first);
  dialog.showModal();
}

function facts(event) {
  const own = {
    type: words(event.type),
    class: event.label,
    "line or zone": event.rule,
    track: event.track_id,
  };
  const entries = [
    ...Object.entries(own),
    ["into the footage", event.media_s == null ? null : clock(event.media_s)],
    ...Object.entries(event.data),
  ];
  const pairs = entries.filter(([key, value]) => value != null && !SHOWN_AS_PICTURES.includes(key));
  return h(
    "dl",
    null,
    pairs
      .map(([key, value]) => fact(key, value))
      .map(([term, text]) => h("div", null, h("dt", null, words(term)), h("dd", null, text))),
  );
}

function fact(key, value) {
  if (typeof value === "boolean") return [key, value ? "Yes" : "No"];
  if (typeof value !== "number") return [key, typeof value === "string" ? value : JSON.stringify(value)];
  const [, name, unit] = key.match(/^(.+?)(?:_(s|m|kmh))?$/s) ?? [key, key];
  if (unit === "s")
    return [
      name,
      /^(crossed|first|last|since|start|end|arrival|departure|least_at)$/.test(name)
        ? `at ${clock(value)}`
        : duration(value),
    ];
  return [name, `${value}${{ m: " m", kmh: " km/h" }[unit] ?? ""}`];
}
