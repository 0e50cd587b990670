// The newest events, kept current by the server's stream.

import { get, pause } from "../api.js";
import { ROUTINE, eventTone, sentence } from "../describe.js";
import { h, say } from "../dom.js";
import { when } from "../format.js";
import { openEvent } from "../review/detail.js";

const MOST = 50;

export function eventFeed(source, signal) {
  // Rows hold still under a moving pointer, so that the one that is aimed at is the one that opens.
  let heldUntil = 0;
  const list = h("ol", {
    onpointermove: () => (heldUntil = Date.now() + 2000),
    onpointerleave: () => (heldUntil = 0),
  });
  const note = h("p", { class: "muted", hidden: true });
  const routine = h("input", { type: "checkbox", onchange: start });
  let current = new AbortController();

  function add(events) {
    list.prepend(...events.slice(0, MOST).map(row));
    while (list.children.length > MOST && !list.lastChild.contains(document.activeElement))
      list.lastChild.remove();
    say(note, !list.children.length && "No events yet. They appear here as they happen.");
  }

  async function follow(stop) {
    const query = new URLSearchParams(source ? { source } : {});
    const wanted = (type) => routine.checked || !ROUTINE.has(type);
    const types = (await get("/api/events/choices", stop)).types.filter(wanted).slice(0, 100);
    const first = new URLSearchParams([...query, ...types.map((type) => ["type", type]), ["limit", MOST]]);
    const { events, position } = await get(`/api/events?${first}`, stop);
    list.replaceChildren();
    add(events.filter((event) => wanted(event.type)));

    // Files can give thousands of events a second, so they are shown in batches.
    const [listed, waiting] = [new Set(events.map((event) => event.id)), []];
    const stream = new EventSource(`/api/events/stream?${query}&after=${position}`);
    stream.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (wanted(event.type) && !listed.has(event.id)) waiting.push(event);
    };
    stop.addEventListener("abort", () => stream.close());
    while (stream.readyState !== EventSource.CLOSED) {
      await pause(200);
      if (waiting.length && !stop.aborted && Date.now() > heldUntil) add(waiting.splice(0).reverse());
    }
  }

  /** A hidden tab gives its connection back. */
  async function start() {
    current.abort();
    const stop = AbortSignal.any([signal, (current = new AbortController()).signal]);
    while (!stop.aborted && !document.hidden)
      await follow(stop)
        .catch(() => {})
        .then(() => pause(2000));
  }

  document.addEventListener("visibilitychange", start, { signal });
  start();
  const heading = h(
    "header",
    null,
    h("h2", null, "Events"),
    h("label", { class: "check" }, routine, "Tracks and totals too"),
  );
  return h("aside", { class: "card feed", "aria-label": "Events" }, heading, note, list);
}

function row(event) {
  const what = h("span", { class: "what" }, sentence(event));
  const where = h("small", null, h("span", null, event.source), h("time", null, when(event)));
  return h(
    "li",
    null,
    h("button", { class: `mark ${eventTone(event)}`, onclick: () => openEvent(event) }, what, where),
  );
}
