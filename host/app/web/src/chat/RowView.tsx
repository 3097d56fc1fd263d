import { useMemo } from "preact/hooks";
import type { EventOf } from "../api/types";
import { Markdown } from "../text/Markdown";
import { useRelative } from "../text/paths";
import { CopyButton } from "../ui/Button";
import { Failure } from "../ui/Failure";
import { dateTime, span } from "../ui/format";
import { Icon, Mark } from "../ui/Icon";
import { Fold, Prose } from "../ui/parts";
import { ApprovalDetail } from "./ApprovalCard";
import { MessageView } from "./MessageView";
import { Remedy } from "./Recovery";
import { ToolView } from "./ToolView";
import type { Approval, Question, Row, TurnEnd } from "./timeline";

const STEPS = { pending: "idle", in_progress: "busy", completed: "good" } as const;
const ENDINGS = { completed: "Done", interrupted: "Interrupted", failed: "Failed" };
const DECISIONS = {
  allow: ["good", "Allowed"],
  allow_always: ["good", "Always allowed"],
  deny: ["bad", "Denied"],
  expired: ["idle", "Expired"],
} as const;

function Thought({ text }: { text: string }) {
  const gist = text.slice(0, 200).trim().split("\n")[0]?.replaceAll("**", "");
  const summary = (
    <>
      <Icon name="spark" />
      <span>Reasoning</span>
      <span class="title gist">{gist}</span>
    </>
  );
  return (
    <Fold class="step" summary={summary}>
      <Markdown text={text} />
    </Fold>
  );
}

function Plan({ steps }: EventOf<"plan">) {
  const done = steps.filter(({ status }) => status === "completed").length;
  return (
    <div class="checklist">
      <strong>Plan</strong> <span class="muted">{`${done} of ${steps.length} done`}</span>
      <ol>
        {steps.map(({ text, status }) => (
          <li class={status}>
            <Mark outcome={STEPS[status]} label={status.replace("_", " ")} />
            {text}
          </li>
        ))}
      </ol>
    </div>
  );
}

function Decided({ approval }: { approval: Approval }) {
  const [outcome, label] = DECISIONS[approval.outcome?.decision ?? "expired"];
  const short = useRelative(approval.title);
  const chosen = approval.options.find(
    ({ option_id }) => option_id === approval.outcome?.option_id,
  );
  const summary = (
    <>
      <Mark outcome={outcome} label="Approval" />
      <span>{label}</span>
      <span class="title gist">{approval.diff ? short : approval.title}</span>
    </>
  );
  return (
    <Fold class="step" summary={summary}>
      <ApprovalDetail approval={approval} />
      {chosen && <p>Your answer: {chosen.label}</p>}
    </Fold>
  );
}

function Answered({ questions, outcome }: Question) {
  const otherwise = outcome?.status === "answered" ? "(not shown)" : `(${outcome?.status})`;
  return (
    <dl class="answered">
      {questions.map(({ id, text }) => (
        <>
          <dt>{text}</dt>
          <dd>{outcome?.answers[id]?.join(", ") ?? otherwise}</dd>
        </>
      ))}
    </dl>
  );
}

function Ending({ status, time, began }: TurnEnd) {
  const took = began ? Date.parse(time) - Date.parse(began) : 0;
  return (
    <p class={`ending ${status}`} title={dateTime(time)}>
      {ENDINGS[status]}
      {took >= 1000 && ` · ${span(took)}`}
    </p>
  );
}

function content(row: Row, session: string) {
  switch (row.type) {
    case "user_message":
      return <MessageView message={row} session={session} />;
    case "text":
      return (
        <>
          <Markdown text={row.text} />
          <CopyButton class="on-hover" text={row.text} label="Copy answer" />
        </>
      );
    case "thought":
      return <Thought text={row.text} />;
    case "tool":
      return <ToolView tool={row} />;
    case "plan":
      return <Plan {...row} />;
    case "approval":
      return <Decided approval={row} />;
    case "question":
      return <Answered {...row} />;
    case "notice":
      return (
        <p class="notice">
          <Icon name="info" />
          <span>
            <Prose text={row.text} />
          </span>
        </p>
      );
    case "error":
      return (
        <Failure error={row.error} past>
          <Remedy error={row.error} session={session} />
        </Failure>
      );
    case "turn_end":
      return <Ending {...row} />;
  }
}

export function RowView({ row, session }: { row: Row; session: string }) {
  return useMemo(
    () => (
      <div class={`row row-${row.type}`} data-seq={row.seq}>
        {content(row, session)}
      </div>
    ),
    [row, session],
  );
}
