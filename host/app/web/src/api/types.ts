/** The parts of the host's API that the app uses. `/openapi.json` has all of it. */

export type Mode = "ask" | "accept_edits" | "plan" | "full_access";
export type AuthState = "authenticated" | "auth_required" | "unknown";
export type Decision = "allow" | "allow_always" | "deny";
export type SessionState = "starting" | "idle" | "working" | "waiting" | "stopped" | "failed";

export interface Session {
  session_id: string;
  name: string;
  provider: string;
  cwd: string;
  model: string | null;
  effort: string | null;
  mode: Mode | null;
  state: SessionState;
  auth_state: AuthState;
  held: string[];
  room: { kind: "local" | "matrix"; id: string };
  created_at: string;
  updated_at: string;
}

export interface SessionList {
  sessions: Session[];
  snippets?: Record<string, string>;
}

export interface Command {
  name: string;
  description: string;
}

export interface Offer {
  models: { id: string; name: string }[];
  efforts: string[];
  modes: Mode[];
  commands: Command[];
}

export interface Provider extends Offer {
  name: string;
  kind: string;
  available: boolean;
  problem: string | null;
  auth_state: AuthState;
  login: string | null;
}

export interface Providers {
  providers: Provider[];
  aliases: Record<string, { candidates: { provider: string; model: string | null }[] }>;
  default_provider: string;
  default_mode: Mode;
}

export interface Conversation {
  conversation_id: string;
  cwd: string;
  title: string;
  updated_at: string | null;
}

export interface ErrorBody {
  code: string;
  message: string;
  hint?: string | null;
  trace_id?: string | null;
  provider?: string | null;
  stage?: string | null;
  provider_message?: string | null;
  stderr_tail?: string | null;

  log_path?: string | null;
  log_query?: string | null;
  display?: string | null;
}

export interface Stage {
  attempt_id: string;
  request_id: string | null;
  session_id: string;
  provider: string;
  name: string;
  status: "running" | "passed" | "failed";
  duration_ms: number | null;
}

export interface TraceAttempt {
  provider: string;
  model: string | null;
  stages: { name: string; duration_ms: number }[];
  standby: boolean;
  error: ErrorBody | null;
}

export interface Trace {
  trace_id: string;
  kind: "start" | "resume" | "restart" | "turn";
  time: string;
  session_id: string | null;
  attempts: TraceAttempt[];
  diagnostic?: ErrorBody | null;
}

export interface Image {
  mime_type: string;
  data: string;
}

export interface FileDiff {
  path: string;
  diff: string;
}

export interface QuestionItem {
  id: string;
  text: string;
  options: { label: string; description: string | null }[];
  multiple: boolean;
  free_text: boolean;
  secret: boolean;
}

interface EventFields {
  state: { state: SessionState; message_id: string | null };
  user_message: { message_id: string; text: string; images: number };
  delivery: { message_ids: string[]; status: "queued" | "held" | "withdrawn" | "steered" };
  text: { text: string };
  thought: { text: string };
  tool: {
    tool_id: string;
    title: string;
    status: "pending" | "running" | "completed" | "failed";
    kind: string | null;
    input: unknown;
    output: string | null;
    diff: FileDiff[] | null;
  };
  approval: {
    approval_id: string;
    title: string;
    options: { option_id: string; label: string; decision: Decision }[];
    tool_id: string | null;
    detail: string | null;
    diff: FileDiff[] | null;
  };
  approval_resolved: {
    approval_id: string;
    decision: Decision | "expired";
    option_id: string | null;
  };
  question: { question_id: string; questions: QuestionItem[]; blocking: boolean };
  question_resolved: {
    question_id: string;
    status: "answered" | "skipped" | "expired";
    answers: Record<string, string[]>;
  };
  plan: { steps: { text: string; status: "pending" | "in_progress" | "completed" }[] };
  usage: {
    input_tokens: number | null;
    output_tokens: number | null;
    context_used: number | null;
    context_size: number | null;
  };
  notice: { kind: string; text: string };
  error: { error: ErrorBody };
  turn_end: { message_id: string; status: "completed" | "interrupted" | "failed" };
}

export type EventOf<T extends keyof EventFields> = {
  [K in T]: { seq: number; time: string; type: K } & EventFields[K];
}[T];

export type SessionEvent = EventOf<keyof EventFields>;

export type LiveMessage =
  | { type: "hello"; version: string; sessions: Session[] }
  | { type: "session"; session: Session }
  | { type: "session_deleted"; session_id: string }
  | ({ type: "stage" } & Stage)
  | { type: "events"; session_id: string; events: SessionEvent[] }
  | { type: "error"; error: ErrorBody }
  | { type: "heartbeat" };
