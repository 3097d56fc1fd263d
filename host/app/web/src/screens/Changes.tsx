import { useMemo } from "preact/hooks";
import type { Session } from "../api/types";
import { Diff } from "../text/Diff";
import { splitFiles } from "../text/diffs";
import { Button, Link } from "../ui/Button";
import { Await } from "../ui/Failure";
import { plural } from "../ui/format";
import { useFetch } from "../ui/hooks";
import { Empty, Page } from "../ui/parts";

const OPEN_SIZE = 60_000; // Files past this much diff start closed.

interface Reply {
  repository: boolean;
  diff: string;
  truncated: boolean;
  shared_with: Session[];
}

function Files({ repository, diff, truncated, shared_with }: Reply) {
  const files = useMemo(() => splitFiles(diff), [diff]);
  let size = 0;
  return (
    <>
      {shared_with.length > 0 && (
        <p class="card attention">
          <span>
            This folder is shared with {plural(shared_with.length, "other running session")}, whose
            changes show here too:{" "}
            {shared_with.map(({ session_id, name }, index) => (
              <>
                {index > 0 && ", "}
                <Link to={{ session: session_id }}>{name}</Link>
              </>
            ))}
          </span>
        </p>
      )}
      {!repository && <Empty title="This folder is not a git repository" />}
      {repository && !files.length && <Empty title="No uncommitted changes" />}
      {files.map((file) => {
        size += file.diff.length;
        return <Diff key={file.path} file={file} open={size < OPEN_SIZE} />;
      })}
      {truncated && <p class="card attention">The diff is too large to show whole.</p>}
    </>
  );
}

/** The folder's `git diff`, read again whenever the session's state changes. */
export function Changes({ session: { session_id, state } }: { session: Session }) {
  const reply = useFetch<Reply>("/session/changes", { session_id }, state);
  return (
    <Page>
      <div class="section-head">
        <h2>Uncommitted changes</h2>
        <Button icon="restart" onClick={reply.reload}>
          Refresh
        </Button>
      </div>
      <Await reply={reply}>{(data) => <Files {...data} />}</Await>
    </Page>
  );
}
