// All the tiles' pictures over one connection, since browsers allow only six to a host.

import { ask, pause, repeat } from "../api.js";

export function playFrames(tiles, large, signal) {
  let after = 0;

  async function next() {
    const watched = [...tiles.values()].filter((tile) => tile.wantsFrames);
    if (!watched.length) return pause(200);
    const query = new URLSearchParams([...watched.map((tile) => ["source", tile.name]), ["after", after]]);
    if (large && watched[0].width > 700) query.set("large", true);
    const response = await ask(`/api/frames?${query}`, { signal });
    if (response.status === 204) return;
    after = response.headers.get("x-after");
    const parts = [...(await response.formData())];
    await Promise.all(parts.map(async ([place, jpeg]) => watched[place].show(await createImageBitmap(jpeg))));
  }

  repeat(next, 0, signal);
}
