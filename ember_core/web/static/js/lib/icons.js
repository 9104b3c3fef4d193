import { svg } from "./dom.js";

const PATHS = {
  home: "M3 11l9-8 9 8M5 9.5V21h5v-6h4v6h5V9.5",
  team: "M5 8a4 4 0 1 0 8 0 4 4 0 0 0-8 0M2 21c0-8 14-8 14 0M16 4a4 4 0 0 1 0 8M19 15c2 1 3 3 3 6",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  memories: "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
  activity: "M3 12h4l3-8 4 16 3-8h4",
  archive: "M3 4h18v5H3zM5 9v11h14V9M10 13h4",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  check: "M5 12.5l4.5 4.5L19 7",
  cross: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  pencil: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  pin: "M9 3h6l-1 7 4 4H6l4-4zM12 14v7",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 0 0-14 0M16 16l5 5",
  branch: "M6 3v12M3 18a3 3 0 1 0 6 0 3 3 0 0 0-6 0M15 6a3 3 0 1 0 6 0 3 3 0 0 0-6 0M18 9c0 6-4 9-9 9",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  folder: "M3 5h7l2 3h9v11H3z",
  theme: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0M12 3v18M12 8l6-2M12 13l8.5-3M12 18l8-3",
  keyboard: "M2 6h20v12H2zM6 10h.01M10 10h.01M14 10h.01M18 10h.01M8 14h8",
  refresh: "M20 11a8 8 0 1 0-2 6.5M20 4v7h-7",
  back: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  moon: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",
  alert: "M12 3l10 18H2zM12 10v5M12 18h.01",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
