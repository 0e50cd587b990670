// Review: filters, charts and a table of events.

import { ask, fileUrl, get } from "../api.js";
import { eventTone, sentence } from "../describe.js";
import { empty, fill, h, link, say } from "../dom.js";
import { when, words } from "../format.js";
import { openEvent } from "./detail.js";
import { filterBar } from "./filters.js";

export async function reviewPage(main, query, signal) {
  const [choices, sources] = await Promise.all([
    get("/api/events/choices", signal),
    get("/api/sources?limit=1000", signal),
  ]);
  const charts = h("div");
  const chartCard = h(
    "details",
    { class: "card charts", open: true, hidden: true },
    h("summary", null, "Charts"),
    charts,
  );
  const rows = h("tbody");
  const heads = ["Time", "Event", "Source", "Type", "Evidence"].map((text) =>
    h("th", { scope: "col" }, text),
  );
  const table = h("table", { "aria-label": "Events" }, h("thead", null, h("tr", null, heads)), rows);
  const more = h("button", { class: "more", onclick: () => load(true) }, "Show older events");
  const results = h("section", { class: "card results" });
  const problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  const csv = h("a", { class: "button", download: true }, "Download CSV");
  const refresh = h("button", { type: "button", onclick: () => filter(query) }, "Refresh");
  let [events, next, current] = [[], null, new AbortController()];

  async function load(older) {
    const stop = current.signal;
    try {
      const page = await get(`/api/events?${query}${older ? `&before=${next}` : ""}`, stop);
      if (older && page.next === next) return;
      if (!older) [events, rows.textContent] = [[], ""];
      const added = page.events.map((event) => row(event, events));
      events.push(...page.events);
      rows.append(...added);
      if (older) added[0]?.querySelector("button").focus();
      next = page.next;
      more.hidden = next == null;
      if (!older) fill(results, events.length ? [table, more] : nothing(query));
      say(problem, null);
    } catch (error) {
      if (!stop.aborted) say(problem, error.message);
    }
    if (!older) results.hidden = !problem.hidden;
  }

  async function chart() {
    const zone = new URLSearchParams({ timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
    const stop = current.signal;
    chartCard.ariaBusy = true;
    const markup = await ask(`/api/events/charts?${query}&${zone}`, { signal: stop })
      .then((answer) => answer.text())
      .catch(() => "");
    if (stop.aborted) return;
    // The only markup that the page takes from the server, which escapes every name in it.
    fill(charts, [...new DOMParser().parseFromString(markup, "text/html").body.children]);
    Object.assign(chartCard, { hidden: !charts.children.length, ariaBusy: false });
  }

  function filter(chosen) {
    current.abort();
    [query, current] = [chosen, new AbortController()];
    history.replaceState(null, "", link("review", query));
    csv.href = `/api/events.csv?${query}`;
    load(false).then(chart);
  }

  fill(main, filterBar(query, choices, sources, filter, [refresh, csv]), problem, chartCard, results);
  signal.addEventListener("abort", () => current.abort());
  filter(query);
}

function row(event, events) {
  const { snapshot, clip } = event.data;
  const picture =
    typeof snapshot === "string" &&
    h("img", { src: fileUrl(snapshot), alt: "Snapshot", loading: "lazy", onerror: () => picture.remove() });
  return h(
    "tr",
    { onclick: () => openEvent(event, events) },
    h("td", { class: "time" }, when(event, true)),
    h("td", { class: "what" }, h("button", { class: `mark ${eventTone(event)}` }, sentence(event))),
    h("td", { class: "source" }, event.source),
    h("td", { class: "type" }, words(event.type)),
    h("td", { class: "evidence" }, picture, clip && h("span", { class: "badge" }, "▶ Clip")),
  );
}

function nothing(query) {
  if (!query.size)
    return empty("No events yet", "They are listed here once something is tracked, counted or reported.");
  const timed = query.has("since") || query.has("until");
  return empty(
    "No events match",
    timed ? "Try a longer time. Events of files whose start is unknown have no time." : "Try fewer filters.",
  );
}
