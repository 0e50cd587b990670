// Values in words.

export const number = (value) => value.toLocaleString();

export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** In the viewer's time zone, or as time into the footage where the clock is unknown. */
export function when(event, withDate = false) {
  if (!event.time) return event.media_s == null ? "" : `${clock(event.media_s)} in`;
  const moment = new Date(event.time);
  return (withDate || moment.toDateString() !== new Date().toDateString() ? DATE : TIME).format(moment);
}
