import { signal } from "@preact/signals";
import { errorBody, get } from "../api/client";
import { listen, tell } from "../api/live";
import type { ErrorBody, SessionEvent } from "../api/types";
import { attempt } from "../state/toast";
import { appendJoined, isPiece, Timeline } from "./timeline";

const PAGE = 1000;
const MAX_PAGES_SEARCHED = 20;
const PAINT_EVERY_MS = 40;

interface Events {
  events: SessionEvent[];
}

/** One session's events: its end at first, then whatever is new, and older pages on request. */
export class Feed {
  readonly error = signal<ErrorBody | null>(null);
  /** When the agent was last heard from, by this device's clock. */
  heard = Date.now();

  private readonly version = signal(0);
  private folded: Timeline | null = null;
  private events: SessionEvent[] = [];
  private pending: SessionEvent[] = [];
  private last = 0;
  private loading = false;
  private older: Promise<void> | undefined;
  private closed = false;
  private paintTimer: number | undefined;
  private readonly stopListening: () => void;

  constructor(
    private readonly session_id: string,
    private readonly onUserMessage: (id: string) => void,
  ) {
    this.stopListening = listen((message) => {
      if (message.type === "hello") void this.resume();
      if (message.type === "events" && message.session_id === session_id) this.take(message.events);
    });
    void this.resume();
  }

  /** Null until the first page has come. A component that reads it renders again as it changes. */
  get timeline(): Timeline | null {
    this.version.value;
    return this.folded;
  }

  get hasOlder(): boolean {
    return this.first > 1;
  }

  close(): void {
    this.closed = true;
    this.stopListening();
    clearTimeout(this.paintTimer);
    tell({ type: "unsubscribe", session_id: this.session_id });
  }

  async loadOlder(): Promise<void> {
    if (!this.hasOlder) return;
    this.older ??= attempt(this.page(this.first).then((page) => this.prepend(page)));
    await this.older;
    this.older = undefined;
  }

  private get first(): number {
    return this.events[0]?.seq ?? 1;
  }

  private async resume(): Promise<void> {
    if (!this.folded && !this.loading) await this.loadEnd();
    if (this.folded && !this.closed) {
      tell({ type: "subscribe", session_id: this.session_id, after: this.last });
    }
  }

  private async loadEnd(): Promise<void> {
    this.loading = true;
    try {
      const [page, pending] = await Promise.all([
        this.page(),
        get<Events>("/session/pending", { session_id: this.session_id }),
      ]);
      const newest = page.at(-1);
      this.last = newest?.seq ?? 0;
      if (newest) this.heard = Math.min(Date.now(), Date.parse(newest.time));
      this.pending = pending.events;
      this.error.value = null;
      this.prepend(page);
      void this.findMissingMessage();
    } catch (error) {
      this.error.value = errorBody(error);
    }
    this.loading = false;
  }

  /** A message that was queued during a long turn is stored far above its own answer. */
  private async findMissingMessage(): Promise<void> {
    const oldest = this.folded?.missing[0] ?? "";
    for (let pages = 0; pages < MAX_PAGES_SEARCHED; pages++) {
      if (this.closed || !this.folded?.missing.includes(oldest)) return;
      await this.loadOlder();
    }
  }

  private async page(before?: number): Promise<SessionEvent[]> {
    const query = { session_id: this.session_id, before, limit: PAGE };
    const { events } = await get<Events>("/session/transcript", query);
    // The tail of an answer could begin inside a code fence: leave it to the next page.
    const whole = events[0]?.seq === 1 ? 0 : events.findIndex((event) => !isPiece(event));
    return whole > 0 && whole < events.length / 2 ? events.slice(whole) : events;
  }

  private prepend(page: SessionEvent[]): void {
    const events: SessionEvent[] = [];
    for (const event of page.concat(this.events)) this.keep(events, event);
    this.events = events;
    const older = this.pending.filter(({ seq }) => seq < this.first);
    this.folded = new Timeline(events, older);
    this.version.value++;
  }

  private keep(events: SessionEvent[], event: SessionEvent): void {
    appendJoined(events, event);
    if (event.type === "user_message") this.onUserMessage(event.message_id);
  }

  private take(events: SessionEvent[]): void {
    for (const event of events) {
      // Anything but the next event is left over from a subscription that this one replaced.
      if (!this.folded || event.seq !== this.last + 1) continue;
      this.last = event.seq;
      this.heard = Date.now();
      this.keep(this.events, event);
      this.folded.add(event);
    }
    if (this.paintTimer === undefined) this.paint();
  }

  /** The first event shows at once. Those behind it share a render, which leaves time for typing. */
  private paint(): void {
    const painted = this.last;
    this.version.value++;
    this.paintTimer = setTimeout(() => {
      this.paintTimer = undefined;
      if (this.last !== painted) this.paint();
    }, PAINT_EVERY_MS);
  }
}
