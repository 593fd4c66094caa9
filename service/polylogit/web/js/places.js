// The page's addresses: #/train, #/train/chips, #/models/chips and #/models/chips:3/versions.

let news = null;

export const trainPlace = (name) => `#/train/${name}`;

export const modelPlace = (id, tab = "") => `#/models/${id}${tab && `/${tab}`}`;

export const here = () => location.hash.split("/").slice(1).map(decoded);

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // A stray % is part of no name.
  }
}

/** Go to a place, or load this one again, with a line on what has just been done. */
export function go(place, text = null) {
  news = text;
  if (place === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = place;
}

/** Build this view anew where it stands, because what it shows has changed. */
export function refresh(text) {
  dispatchEvent(new CustomEvent("refresh", { detail: text }));
}

export function takeNews() {
  const text = news;
  news = null;
  return text;
}
