// Live: a tile for each source, and events as they happen.

import { get, repeat, sourceUrl } from "../api.js";
import { empty, fill, h, link, say } from "../dom.js";
import { number } from "../format.js";
import { eventFeed } from "./feed.js";
import { playFrames } from "./frames.js";
import { Tile } from "./tile.js";

const MOST_TILES = 64;

export async function livePage(main, query, signal) {
  const only = query.get("source");
  const tiles = new Map();
  const grid = h("div", { class: "tiles" });
  const note = h("p", { class: "muted", hidden: true });
  const search = h("input", {
    type: "search",
    placeholder: "Find a source",
    "aria-label": "Find a source",
    hidden: true,
    oninput: () => refresh().catch(() => {}),
  });

  async function refresh() {
    const { sources, total } = only
      ? { sources: [await get(sourceUrl(only), signal)], total: 1 }
      : await get(`/api/sources?${new URLSearchParams({ limit: MOST_TILES, search: search.value })}`, signal);
    for (const name of tiles.keys()) if (!sources.some((source) => source.name === name)) tiles.delete(name);
    const elements = sources.map((source) => {
      if (!tiles.has(source.name)) tiles.set(source.name, new Tile(source.name, Boolean(only)));
      return tiles.get(source.name).update(source);
    });
    if (!elements.length)
      fill(
        grid,
        empty("No sources", search.value ? "None has that in its name." : "None has been found yet."),
      );
    else if (
      elements.length !== grid.children.length ||
      elements.some((tile, at) => grid.children[at] !== tile)
    )
      fill(grid, elements);
    grid.dataset.count = elements.length;
    search.hidden &&= total <= 12;
    say(
      note,
      total > sources.length &&
        `Showing ${sources.length} of ${number(total)} sources. Search for the others.`,
    );
  }

  await refresh();
  const back = only && h("a", { href: link("live"), class: "back" }, "← All sources");
  fill(main, h("section", { "aria-label": "Sources" }, back, search, grid, note), eventFeed(only, signal));
  repeat(refresh, 1000, signal);
  playFrames(tiles, tiles.size === 1, signal);
  if (only)
    addEventListener(
      "keydown",
      (event) => event.key === "Escape" && !document.querySelector("dialog") && back.click(),
      { signal },
    );
}
