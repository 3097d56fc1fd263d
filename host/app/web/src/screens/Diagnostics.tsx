import type { Trace, TraceAttempt } from "../api/types";
import { sessions, stages } from "../state/sessions";
import { Button, CopyButton, Link } from "../ui/Button";
import { Await, Failure } from "../ui/Failure";
import { ago, dateTime, milliseconds } from "../ui/format";
import { useFetch, useNow, useSettled } from "../ui/hooks";
import { Mark } from "../ui/Icon";
import { Empty, Fold, Page, Prose, TopBar } from "../ui/parts";

interface Report {
  ok: boolean;
  checks: {
    name: string;
    status: "pass" | "warn" | "fail";
    message: string;
    hint: string | null;
  }[];
}

const OUTCOMES = { pass: "good", warn: "warn", fail: "bad" } as const;
const KINDS = { start: "Start", resume: "Resume", restart: "Restart", turn: "Turn" };

const worstFirst = (checks: Report["checks"]) =>
  ["fail", "warn", "pass"].flatMap((wanted) => checks.filter(({ status }) => status === wanted));

function Bars({ attempt }: { attempt: TraceAttempt }) {
  const { provider, model, standby, error } = attempt;
  const longest = Math.max(1, ...attempt.stages.map(({ duration_ms }) => duration_ms));
  return (
    <div class="bars">
      <p>
        <strong>{provider}</strong> {model} {standby && <span class="tag">From standby</span>}
        {error && <code class="bad">{error.code}</code>}
      </p>
      {attempt.stages.map(({ name, duration_ms }) => (
        <div class={name === error?.stage ? "bar bad" : "bar"}>
          <code>{name}</code>
          <span class="track">
            <span style={{ width: `${(100 * duration_ms) / longest}%` }} />
          </span>
          <span class="time">{milliseconds(duration_ms)}</span>
        </div>
      ))}
    </div>
  );
}

function TraceView({ trace, open }: { trace: Trace; open: boolean }) {
  const { trace_id, kind, time, attempts, diagnostic } = trace;
  const timings = attempts.flatMap((attempt) => attempt.stages);
  const session = sessions.value.get(trace.session_id ?? "");
  const summary = (
    <>
      <Mark outcome={diagnostic ? "bad" : "good"} label={diagnostic ? "failed" : "succeeded"} />
      <span class="title">
        {KINDS[kind]} · {attempts.map(({ provider }) => provider).join(" → ")}
        {session && ` · ${session.name}`}
      </span>
      <span class="stack">
        {timings.map(({ name, duration_ms }) => (
          <span style={{ flexGrow: duration_ms }} title={`${name}: ${milliseconds(duration_ms)}`} />
        ))}
      </span>
      <span class="time" title={dateTime(time)}>
        {ago(time, useNow(60_000))}
      </span>
    </>
  );
  return (
    <Fold class="trace" summary={summary} open={open}>
      {attempts.map((attempt) => (
        <Bars attempt={attempt} />
      ))}
      {diagnostic && <Failure error={{ ...diagnostic, trace_id: null }} past />}
      <div class="actions">
        <CopyButton text={JSON.stringify(trace, null, 2)}>Copy trace</CopyButton>
        {session && (
          <Link class="button" to={{ session: session.session_id }}>
            Open session
          </Link>
        )}
        <span class="muted">{dateTime(time)}</span>
        <code class="muted">{trace_id}</code>
      </div>
    </Fold>
  );
}

function Recent() {
  const reply = useFetch<{ traces: Trace[] }>(
    "/traces",
    { limit: 20 },
    useSettled(stages.value, 500),
  );
  return (
    <>
      <div class="section-head">
        <h2>Recent starts and failed turns</h2>
      </div>
      <Await reply={reply}>
        {({ traces }) =>
          traces.length ? (
            <div class="traces">
              {traces.map((trace, index) => (
                <TraceView key={trace.trace_id} trace={trace} open={index < 2} />
              ))}
            </div>
          ) : (
            <Empty title="Nothing has been started yet" />
          )
        }
      </Await>
    </>
  );
}

function Doctor() {
  const reply = useFetch<Report>("/doctor");
  return (
    <>
      <div class="section-head">
        <h2>Doctor</h2>
        <Button icon="restart" disabled={reply.loading} onClick={reply.reload}>
          Check again
        </Button>
      </div>
      <Await reply={reply}>
        {({ checks }) => (
          <ul class="list" aria-label="Checks">
            {worstFirst(checks).map(({ name, status, message, hint }) => (
              <li>
                <Mark outcome={OUTCOMES[status]} label={status} />
                <div>
                  <strong>{name}</strong>
                  <p>
                    <Prose text={message} />
                  </p>
                  <small>{hint && <Prose text={hint} />}</small>
                </div>
              </li>
            ))}
          </ul>
        )}
      </Await>
    </>
  );
}

function OneTrace({ id }: { id: string }) {
  const reply = useFetch<Trace>("/trace", { trace_id: id });
  return (
    <>
      <div class="section-head">
        <h2>Trace</h2>
        <Link class="button" to={{ view: "diagnostics" }}>
          All diagnostics
        </Link>
      </div>
      <Await reply={reply}>{(trace) => <TraceView trace={trace} open />}</Await>
    </>
  );
}

export function Diagnostics({ trace }: { trace: string | undefined }) {
  return (
    <>
      <TopBar title="Diagnostics" />
      <Page>
        {trace ? (
          <OneTrace id={trace} />
        ) : (
          <>
            <Recent />
            <Doctor />
          </>
        )}
      </Page>
    </>
  );
}
