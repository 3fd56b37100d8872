// Line icons on a 20 by 20 grid. They are decoration: the text beside them, or a label, carries the meaning.

const SVG = "http://www.w3.org/2000/svg";
const RING = "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 1 0 0-15";
const LENS = "M9 3a6 6 0 1 0 0 12A6 6 0 1 0 9 3M13.5 13.5L17 17";
const PATHS = {
  subjects: "M3 3.5h5.5v5.5H3zM11.5 3.5H17v5.5h-5.5zM3 12h5.5v5H3zM11.5 12H17v5h-5.5z",
  review: "M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4",
  health: "M2 10.5h3.5L8 4l4 12l2.5-5.5H18",
  quality: "M4 17v-6M10 17V3M16 17V7",
  verification: "M10 2.5l6.5 2.5v5c0 4-3 6.3-6.5 7.5C6.5 16.3 3.5 14 3.5 10V5zM7.2 10l2 2l3.6-4",
  erasure: "M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5L6 17h8l1-11.5M8.5 9v5M11.5 9v5",
  ask: "M3 4h14v9.5H9L5.5 17v-3.5H3z",
  undo: "M7 4L3.5 7.5L7 11M3.5 7.5H12a4.5 4.5 0 0 1 0 9H8",
  dossier: "M5 2.5h7l3.5 3.5v11.5H5zM8 10h4.5M8 13.5h4.5",
  policy: "M3 6h7M14 6h3M3 14h3M10 14h7M12 4v4M8 12v4",
  keys: "M7 9a4 4 0 1 0 0 8a4 4 0 1 0 0-8M10 10l7-7M14 6l2.5 2.5",
  add: "M10 4v12M4 10h12",
  search: LENS,
  closer: `${LENS}M6.5 9h5M9 6.5v5`,
  farther: `${LENS}M6.5 9h5`,
  theme: `${RING}v15M10 6l4.5-2M10 10l7-3M10 14l7.3-3`,
  keyboard: "M2 5h16v10H2zM5.5 8.3h.01M8.5 8.3h.01M11.5 8.3h.01M14.5 8.3h.01M6.5 12h7",
  leave: "M8 3.5H3.5v13H8M8 10h9M13.5 6.5L17 10l-3.5 3.5",
  lock: "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3",
  clock: `${RING}M10 6v4.3l2.8 1.7`,
  alert: `${RING}M10 6.2v4.6M10 13.7h.01`,
  done: `${RING}M6.7 10.2l2.3 2.3l4.3-4.8`,
  change: "M3.5 10H16M11.5 5.5L16 10l-4.5 4.5",
  correct: "M3.5 16.5l1-4l9-9l3 3l-9 9zM11.5 5.5l3 3",
  expire: "M3 10h10M9.5 6.5L13 10l-3.5 3.5M16.5 4v12",
  derive: "M5 3v5a4 4 0 0 0 4 4h7M12.5 8.5L16 12l-3.5 3.5",
  flag: "M5 17.5V3M5 3.5h10.5L13 7.3l2.5 3.7H5",
  close: "M5 5l10 10M15 5L5 15",
  left: "M12 5l-5 5l5 5",
  right: "M8 5l5 5l-5 5",
  previous: "M14 5l-5 5l5 5M5.5 5v10",
  next: "M6 5l5 5l-5 5M14.5 5v10",
  fit: "M3 5v10M17 5v10M6 10h8M8 8l-2 2l2 2M12 8l2 2l-2 2",
  download: "M10 3v10M6 9l4 4l4-4M4 16.5h12",
  outside: "M8.5 4.5H4V16h11.5v-4.5M12 3.5h4.5V8M16.5 3.5L9.5 10.5",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
