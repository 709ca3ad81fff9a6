// What outlasts a reload. Who and where you are is in the address, so Back works too; the rest is in the tab's storage.

const START = { user: "UALICE", place: "channel", thread: "", at: "" };
const CHOICES = { user: ["UALICE", "UBOB"], place: ["channel", "direct", "home"] };

export function readPlace(search = location.search) {
  const here = { ...START };
  for (const [name, value] of new URLSearchParams(search)) {
    if (name in START && (CHOICES[name]?.includes(value) ?? true)) here[name] = value;
  }
  return here;
}

export function writePlace(here) {
  const search = `?${new URLSearchParams(Object.entries(here).filter(([, value]) => value))}`;
  if (search !== location.search) history.pushState(null, "", search + location.hash);
}

// The token is part of each key, since the next demo on this port is another workspace.
const stored = (key) => [location.hash, ...key].join(" ");
export const recall = (key) => sessionStorage.getItem(stored(key)) ?? "";
export const remember = (key, value) => sessionStorage.setItem(stored(key), value);
