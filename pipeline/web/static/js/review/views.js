// The ways to look at an event: its snapshot, its clip, the annotated video, or the bare frame.

import { fileUrl, get, sourceUrl } from "../api.js";
import { h, svg } from "../dom.js";

const LEAD_S = 2;
const note = (...text) => h("p", { class: "cover" }, h("span", null, text));

export async function viewsOf(event) {
  const { snapshot, clip, clip_offset_s: offset } = event.data;
  const [source, moment] = await Promise.all(
    ["", `/video?at=${event.media_s ?? 0}`].map((rest) =>
      get(sourceUrl(event.source, rest)).catch(() => null),
    ),
  );
  const views = [
    typeof snapshot === "string" && {
      name: "Snapshot",
      make: () => picture(fileUrl(snapshot), "The snapshot is not in the results any more."),
    },
    typeof clip === "string" && { name: "Clip", make: () => video(clip, offset ?? 0) },
    moment && { name: "Annotated video", make: () => video(moment.path, moment.at_s) },
    !snapshot &&
      source?.kind === "file" && { name: "Frame", make: () => frame(event, source, `at=${event.media_s}`) },
  ].filter(Boolean);
  return views.length ? views : [{ make: () => withoutEvidence(event, source) }];
}

function picture(src, missing) {
  const image = h("img", {
    src,
    alt: "The picture of the event",
    onerror: () => image.parentNode?.replaceChildren(note(missing)),
  });
  return image;
}

function frame(event, { name, width, height }, query) {
  const [left, top, right, bottom] = event.box ?? [];
  const box = event.box && svg("rect", { x: left, y: top, width: right - left, height: bottom - top });
  const image = picture(
    sourceUrl(name, `/still.jpg?${query}`),
    "There is no picture. Frames are read only from a single file that is still in its place, unchanged.",
  );
  return [image, svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, box)];
}

function withoutEvidence(event, source) {
  const advice = [
    "No picture of this event was kept. For one, add ",
    h("code", null, `evidence: {snapshots: [${event.type}]}`),
    " to the config.",
  ];
  if (!event.box || !source?.width) return note(advice);
  return [
    frame(event, source, "size=1280"),
    note("The box shows where it was, on a picture from another time. ", advice),
  ];
}

function video(path, at) {
  const player = h("video", {
    src: `${fileUrl(path)}#t=${Math.max(0, at - LEAD_S)}`,
    controls: true,
    autoplay: true,
    playsinline: true,
  });
  player.muted = true;
  player.onerror = () =>
    player.replaceWith(
      note(
        "This video is still being written, has been removed, or is in a form that this browser cannot play. ",
        h("a", { href: fileUrl(path), download: true }, "Download it"),
      ),
    );
  return player;
}
