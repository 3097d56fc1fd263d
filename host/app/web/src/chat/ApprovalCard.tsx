import { useRef } from "preact/hooks";
import { act } from "../state/sessions";
import { Diff } from "../text/Diff";
import { Markdown } from "../text/Markdown";
import { useRelative } from "../text/paths";
import { revealed } from "../ui/format";
import { Request } from "./Request";
import { ToolInput } from "./ToolView";
import type { Approval, ToolCall } from "./timeline";

interface Subject {
  approval: Approval;
  tool?: ToolCall | undefined;
}

/** Everything that an answer would allow. */
export function ApprovalDetail({ approval: { title, detail, diff }, tool }: Subject) {
  const short = useRelative(title);
  const files = diff ?? tool?.diff;
  const { command, plan } = (tool?.input ?? {}) as { command?: unknown; plan?: unknown };
  const saidAlready = (typeof command === "string" && title.includes(command)) || (plan && detail);
  return (
    <>
      <p class="subject">{revealed(files?.length ? short : title)}</p>
      {detail && <Markdown text={detail} />}
      {files?.map((file) => (
        <Diff file={file} />
      ))}
      {!files?.length && !saidAlready && <ToolInput input={tool?.input} />}
    </>
  );
}

export function ApprovalCard(props: Subject & { session: string; first: boolean }) {
  const { approval_id, options } = props.approval;
  const answering = useRef(false);
  async function choose(option_id: string) {
    if (answering.current) return;
    answering.current = true;
    await act("approve", props.session, { approval_id, option_id });
    answering.current = false;
  }
  const narrowest = options.find(({ decision }) => decision === "allow");
  return (
    <Request label="Approval" first={props.first}>
      <h2>Approval needed</h2>
      <div class="request-body" tabIndex={0}>
        <ApprovalDetail {...props} />
      </div>
      <div class="actions">
        {options.map((option, index) => (
          <button
            type="button"
            class={`button ${option === narrowest ? "primary" : ""}`}
            data-key={index + 1}
            aria-keyshortcuts={String(index + 1)}
            onClick={() => choose(option.option_id)}
          >
            <span class="key" aria-hidden="true">
              {index + 1}
            </span>
            {option.label}
          </button>
        ))}
      </div>
    </Request>
  );
}
