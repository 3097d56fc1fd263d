/** The scrolling part of a chat. However long the session, only a window of rows is in the page. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../ui/Button";
import type { Feed } from "./feed";
import { RowView } from "./RowView";
import type { Row } from "./timeline";

const WINDOW = 120;
const STEP = 20;
const NEAR_EDGE_PX = 600;
const AT_END_PX = 24;

interface Props {
  feed: Feed;
  rows: Row[];
  session: string;
  /** Each change of it returns the view to the end. */
  jumps: number;
  /** What follows the last row. */
  children: ComponentChildren;
}

const toEnd = (box: HTMLElement) => box.scrollHeight - box.scrollTop - box.clientHeight;
const rowsIn = (box: HTMLElement) => [...box.querySelectorAll<HTMLElement>("[data-seq]")];
const bottom = (element: HTMLElement) => element.getBoundingClientRect().bottom;

/** Notes where the topmost visible row is. The function that it returns puts it there again. */
function holdPlace(box: HTMLElement): () => void {
  const { top } = box.getBoundingClientRect();
  const row = rowsIn(box).find((element) => bottom(element) > top);
  if (!row) return () => {};
  const [seq, place] = [Number(row.dataset.seq), bottom(row)];
  return () => {
    // An older page can extend a row at its top, so go by what contains it and by its bottom.
    const same = rowsIn(box).findLast((element) => Number(element.dataset.seq) <= seq);
    const moved = same ? bottom(same) - place : 0;
    if (Math.abs(moved) >= 1) box.scrollTop += moved;
  };
}

export function Scroller({ feed, rows, session, jumps, children }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  // The seq at which the window begins, or null while the view follows the end.
  const [from, setFrom] = useState<number | null>(null);
  const view = useRef({ following: true, top: 0, first: 0 }).current;

  const lastStart = Math.max(0, rows.length - WINDOW);
  const wanted = from === null ? lastStart : rows.findLastIndex(({ seq }) => seq <= from);
  const start = Math.max(0, Math.min(wanted, lastStart));
  const shown = rows.slice(start, start + WINDOW);
  const first = shown[0]?.seq ?? 0;
  const reachesEnd = start === lastStart;
  const restore = box.current && !view.following && first !== view.first && holdPlace(box.current);

  const moveWindow = (by: number) => setFrom(rows[Math.max(0, start + by)]?.seq ?? first);

  function follow() {
    view.following = true;
    setFrom(null);
    pin();
  }

  function pin() {
    const element = box.current;
    if (!element || !view.following) return;
    element.scrollTop = element.scrollHeight;
    view.top = element.scrollTop;
  }

  /** Reacts to wherever the user has scrolled since it last looked. */
  function look() {
    const element = box.current;
    if (!element) return;
    const moved = element.scrollTop - view.top;
    view.top = element.scrollTop;
    if (reachesEnd && toEnd(element) <= (moved < 0 ? 1 : AT_END_PX)) {
      if (!view.following) follow();
    } else if (view.following && moved < 0) {
      view.following = false;
      setFrom(first);
    }
    if (moved > 0 && !reachesEnd && toEnd(element) < NEAR_EDGE_PX) moveWindow(STEP);
    else if (moved <= 0 && element.scrollTop < NEAR_EDGE_PX) {
      if (start < 2 * STEP) void feed.loadOlder();
      if (start > 0 && !view.following) moveWindow(-STEP);
    }
  }

  // A scroll event comes a frame late. Without this, a render in between would undo the scroll.
  if (box.current && view.following && box.current.scrollTop < view.top) look();

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    view.first = first;
    if (restore) {
      restore();
      view.top = element.scrollTop;
    }
    pin();
    if (element.scrollTop < NEAR_EDGE_PX && reachesEnd === view.following) look();
  });

  useLayoutEffect(follow, [jumps]);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      // A chat that fits on the screen never scrolls, yet it is at its end.
      if (box.current && box.current.scrollHeight <= box.current.clientHeight) follow();
      else pin();
    });
    for (const element of [box.current, content.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  /** What the user opens should stay where it is, not be pushed up by following the end. */
  function release(event: MouseEvent) {
    if (!(event.target as Element).closest("details:not([open]) > summary")) return;
    view.following = false;
    setFrom(first);
  }

  return (
    <div class="scroller">
      <div
        class="scroll"
        ref={box}
        onScroll={look}
        onClickCapture={release}
        tabIndex={0}
        role="log"
        aria-live="off"
        aria-label="Conversation"
      >
        <div class="rows" ref={content}>
          {(start > 0 || feed.hasOlder) && <p class="loading">Loading earlier messages…</p>}
          {shown.map((row) => (
            <RowView key={row.seq} row={row} session={session} />
          ))}
          {reachesEnd && children}
        </div>
      </div>
      {from !== null && <Button class="jump" icon="down" label="Jump to latest" onClick={follow} />}
    </div>
  );
}
