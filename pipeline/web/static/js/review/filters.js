// The filters, which are kept as the query that the API takes.

import { field, h, options } from "../dom.js";
import { words } from "../format.js";

const RANGES = [
  ["", "Any time"],
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["custom", "Between…"],
];

export function filterBar(query, choices, { sources, total }, onchange, actions) {
  const select = (name, all, values, text = (value) => value) => {
    const listed = [...new Set([...values, ...query.getAll(name)])].map((value) => [value, text(value)]);
    return h("select", { name }, options([["", all], ...listed], query.get(name)));
  };
  const since = query.get("since") ?? "";
  const custom = query.has("until") || !RANGES.some(([value]) => value === since);
  const range = h("select", null, options(RANGES, custom ? "custom" : since));
  const moment = (name) =>
    h("input", { name, type: "datetime-local", value: custom && local(query.get(name)) });
  const ends = [field("From", moment("since")), field("Until", moment("until"))];
  const names = sources.map((source) => source.name);
  const source =
    total > names.length
      ? h("input", { name: "source", placeholder: "A source's name", value: query.get("source") })
      : select("source", "All sources", names);

  const showEnds = () => ends.forEach((end) => (end.hidden = range.value !== "custom"));
  function changed(event) {
    event.preventDefault();
    showEnds();
    const chosen = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    for (const end of ["since", "until"]) {
      if (range.value === "custom" && chosen.has(end))
        chosen.set(end, new Date(chosen.get(end)).toISOString());
      else chosen.delete(end);
    }
    if (range.value && range.value !== "custom") chosen.set("since", range.value);
    onchange(chosen);
  }

  const form = h(
    "form",
    { class: "filters", "aria-label": "Filters", onchange: changed, onsubmit: changed },
    field("Source", source),
    field("Type", select("type", "All types", choices.types, words)),
    field("Class", select("label", "All classes", choices.labels)),
    field("Line or zone", select("rule", "Any", choices.rules)),
    field("Time", range),
    ends,
    h("div", { class: "actions" }, actions),
  );
  showEnds();
  return form;
}

function local(text) {
  const moment = new Date(text ?? NaN);
  return !isNaN(moment) && new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
