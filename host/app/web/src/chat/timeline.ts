/** Folds a session's events into the rows of its chat. No I/O. */

import type { EventOf, SessionEvent } from "../api/types";

export type Message = EventOf<"user_message"> & { steered?: boolean };
export type ToolCall = EventOf<"tool"> & { abandoned?: boolean };
export type Approval = EventOf<"approval"> & { outcome?: EventOf<"approval_resolved"> };
export type Question = EventOf<"question"> & { outcome?: EventOf<"question_resolved"> };
export type TurnEnd = EventOf<"turn_end"> & { began?: string | undefined };

/** Rows are in order of `seq`. One that changes is replaced, so the others need no new render. */
export type Row =
  | Message
  | ToolCall
  | Approval
  | Question
  | TurnEnd
  | EventOf<"text" | "thought" | "plan" | "notice" | "error">;

export const isPiece = (event: SessionEvent): event is EventOf<"text" | "thought"> =>
  event.type === "text" || event.type === "thought";

/** Appends an event, as part of the last one if it continues that text. */
export function appendJoined<T extends SessionEvent>(list: T[], event: T): void {
  const last = list.at(-1);
  if (last && isPiece(last) && isPiece(event) && last.type === event.type) {
    list[list.length - 1] = { ...last, text: last.text + event.text };
  } else list.push(event);
}

export class Timeline {
  readonly rows: Row[] = [];
  /** Messages whose turn has not opened, by id. They join the rows when it does. */
  readonly waiting = new Map<string, Message>();
  /** Ids of messages whose turn is here, but which were queued before the loaded events. */
  readonly missing: string[] = [];
  /** Approvals and questions that have no answer yet, by id. */
  readonly open = new Map<string, Approval | Question>();
  usage: EventOf<"usage"> | undefined;
  /** When the running turn began. */
  began: string | undefined;
  /** The running turn's checklist. */
  plan: EventOf<"plan"> | undefined;

  private readonly tools = new Map<string, number>();
  private turnStart = 0;

  /** `older` events precede the loaded ones, and count only as something still pending. */
  constructor(events: SessionEvent[] = [], older: SessionEvent[] = []) {
    for (const event of older) this.add(event);
    for (const event of events) this.add(event);
  }

  tool(id: string | null): ToolCall | undefined {
    return this.rows[this.tools.get(id ?? "") ?? -1] as ToolCall | undefined;
  }

  add(event: SessionEvent): void {
    switch (event.type) {
      case "text":
      case "thought":
        appendJoined(this.rows, event);
        break;
      case "notice":
      case "error":
        this.rows.push(event);
        break;
      case "user_message":
        this.waiting.set(event.message_id, event);
        break;
      case "state":
        if (event.state !== "working" || !event.message_id) break;
        this.began = event.time;
        this.turnStart = this.rows.length;
        this.tools.clear(); // An agent may number its tool calls afresh.
        if (!this.waiting.has(event.message_id)) this.missing.push(event.message_id);
        this.deliver(event.message_id, event.seq, false);
        break;
      case "delivery":
        event.message_ids.forEach((id, index, { length }) => {
          if (event.status === "withdrawn") this.waiting.delete(id);
          if (event.status === "steered") this.deliver(id, event.seq + index / length, true);
        });
        break;
      case "tool":
        this.updateTool(event);
        break;
      case "approval":
        this.open.set(event.approval_id, event);
        break;
      case "question":
        this.open.set(event.question_id, event);
        break;
      case "approval_resolved":
        this.resolve(event.approval_id, event);
        break;
      case "question_resolved":
        this.resolve(event.question_id, event);
        break;
      case "plan":
        this.updatePlan(event);
        break;
      case "usage":
        this.usage = merged(this.usage, event);
        break;
      case "turn_end":
        this.endTurn(event);
        break;
    }
  }

  private deliver(id: string, seq: number, steered: boolean): void {
    const message = this.waiting.get(id);
    this.waiting.delete(id);
    if (message) this.rows.push({ ...message, seq, steered });
  }

  private updateTool(event: ToolCall): void {
    const index = this.tools.get(event.tool_id) ?? this.rows.length;
    this.rows[index] = merged(this.tool(event.tool_id), event);
    this.tools.set(event.tool_id, index);
  }

  private updatePlan(event: EventOf<"plan">): void {
    const index = this.plan ? this.rows.lastIndexOf(this.plan) : this.rows.length;
    this.plan = merged(this.plan, event);
    this.rows[index] = this.plan;
  }

  private resolve(id: string, outcome: EventOf<"approval_resolved" | "question_resolved">): void {
    const request = this.open.get(id);
    this.open.delete(id);
    if (request) this.rows.push({ ...request, seq: outcome.seq, outcome } as Row);
  }

  private endTurn(event: EventOf<"turn_end">): void {
    for (let index = this.turnStart; index < this.rows.length; index++) {
      const row = this.rows[index];
      if (row?.type === "tool") this.rows[index] = { ...row, abandoned: true };
    }
    this.deliver(event.message_id, event.seq - 0.5, false); // Its turn may never have opened.
    this.rows.push({ ...event, began: this.began });
    this.turnStart = this.rows.length;
    this.began = this.plan = undefined;
  }
}

/** An update's nulls mean "unchanged", and the row keeps its place. */
function merged<T extends SessionEvent>(old: T | undefined, update: T): T {
  if (!old) return update;
  const given = Object.entries(update).filter(([, value]) => value !== null && value !== "");
  return { ...old, ...Object.fromEntries(given), seq: old.seq };
}
