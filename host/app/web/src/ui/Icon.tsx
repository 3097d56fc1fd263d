const PATHS = {
  activity: "M3 12h4l3-7 4 14 3-7h4",
  alert: "M12 4 3 20h18zM12 10v4M12 17v.01",
  back: "M15 5l-7 7 7 7",
  check: "M5 12.5l4.5 4.5L19 7",
  chevron: "M9 6l6 6-6 6",
  circle: "M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14z",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  diff: "M5 3h10l4 4v14H5zM12 8v6M9 11h6M9 17h6",
  down: "M12 5v14M6 13l6 6 6-6",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  folder: "M3 6h6l2 2h10v11H3z",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9v.01",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5M12 8v.01",
  more: "M5 11.5v1M12 11.5v1M19 11.5v1",
  plus: "M12 5v14M5 12h14",
  restart: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4v6M9 14v6",
  spark: "M12 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2z",
  stop: "M7 7h10v10H7z",
  terminal: "M5 7l5 5-5 5M13 17h6",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  up: "M12 19V5M6 11l6-6 6 6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

const MARKS = { good: "check", bad: "close", warn: "alert", idle: "circle" } as const;

export type Outcome = keyof typeof MARKS | "busy";

/** How a step went, as a picture with `label` for those who cannot see it. */
export function Mark({ outcome, label }: { outcome: Outcome; label: string }) {
  return (
    <span class={`mark ${outcome}`} role="img" aria-label={label}>
      {outcome === "busy" ? <span class="spinner" /> : <Icon name={MARKS[outcome]} />}
    </span>
  );
}
