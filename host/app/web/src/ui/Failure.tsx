import type { ComponentChildren } from "preact";
import type { ErrorBody } from "../api/types";
import { CopyButton, Link } from "./Button";
import type { Fetched } from "./hooks";
import { Loading, Prose } from "./parts";

interface Props {
  error: ErrorBody;
  /** Something that the user can do about it. */
  children?: ComponentChildren;
  /** A record of the past, which a screen reader should not announce. */
  past?: boolean;
}

function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  if (!children) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

/** A program says why it failed last. */
function showEnd(tail: HTMLElement | null): void {
  tail?.scrollTo({ top: tail.scrollHeight });
}

/** An error of the host's. That of a failed start begins with the host's own three lines. */
export function Failure({ error, children, past }: Props) {
  const [headline, pointer, query] = error.display?.split("\n") ?? [];
  const { stage, provider_message, stderr_tail, hint, log_path, log_query, trace_id } = error;
  // At the binding, `provider_message` is the homeserver's, and the reason already has it.
  return (
    <div class="failure" role={past ? undefined : "alert"}>
      {headline ? (
        <div class="display">
          <strong>{headline}</strong>
          <div>{pointer}</div>
          <code>{query}</code>
        </div>
      ) : (
        <strong>
          <Prose text={error.message} />
        </strong>
      )}
      <dl>
        <Fact name="Failed stage">{stage && <code>{stage}</code>}</Fact>
        <Fact name="Reason">{headline && <Prose text={error.message} />}</Fact>
        <Fact name="Agent's message">{stage !== "binding" && provider_message}</Fact>
        <Fact name="Hint">{hint && <Prose text={hint} />}</Fact>
        <Fact name="Log">{log_path && <code>{log_path}</code>}</Fact>
        <Fact name="Last output">
          {stderr_tail && (
            <pre tabIndex={0} ref={showEnd}>
              {stderr_tail}
            </pre>
          )}
        </Fact>
      </dl>
      <div class="actions">
        {children}
        {log_query && <CopyButton text={log_query}>Copy log query</CopyButton>}
        {trace_id && (
          <Link class="button" to={{ view: "diagnostics", trace: trace_id }}>
            View trace
          </Link>
        )}
      </div>
    </div>
  );
}

/** Shows a reply once it has come, and until then that it is loading or why it failed. */
export function Await<T>({ reply, children }: AwaitProps<T>) {
  if (reply.data) return <>{children(reply.data)}</>;
  return reply.error ? <Failure error={reply.error} /> : <Loading />;
}

interface AwaitProps<T> {
  reply: Fetched<T>;
  children: (data: T) => ComponentChildren;
}
