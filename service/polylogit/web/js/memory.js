// What the user has typed or been answered. It outlasts a reload, and goes when the tab closes.

const held = new Map();
const item = (key) => `polylogit:${key}`;

export const recall = (key) => held.get(key) ?? JSON.parse(sessionStorage.getItem(item(key)));

export function remember(key, value) {
  held.set(key, value);
  try {
    sessionStorage.setItem(item(key), JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(item(key)); // There is no room, and an older value must not come back.
  }
  return value;
}
