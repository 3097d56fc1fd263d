import { Code } from "../text/Code";
import { Diff } from "../text/Diff";
import { useRelative } from "../text/paths";
import { revealed } from "../ui/format";
import { Icon, type IconName, Mark } from "../ui/Icon";
import { Fold } from "../ui/parts";
import type { ToolCall } from "./timeline";

const ICONS: Record<string, IconName> = {
  execute: "terminal",
  edit: "edit",
  delete: "trash",
  read: "file",
  search: "search",
  fetch: "search",
  think: "spark",
};
const OPEN_DIFF_SIZE = 3000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it finds a terminal's colour codes
const ESCAPES = /\x1b\[[\d;?]*[A-Za-z]/g;

/** A tool's input: a command as one would type it, anything else as JSON. */
export function ToolInput({ input }: { input: unknown }) {
  if (input == null) return null;
  const command = typeof input === "string" ? input : (input as { command?: unknown }).command;
  if (typeof command === "string")
    return <Code code={revealed(command)} language="bash" caption="Command" />;
  const json = JSON.stringify(input, null, 2);
  return json === "{}" ? null : <Code code={json} language="json" caption="Input" />;
}

function Progress({ status, abandoned }: ToolCall) {
  if (status === "completed") return <Mark outcome="good" label="completed" />;
  if (status === "failed") return <Mark outcome="bad" label="failed" />;
  if (abandoned) return <Mark outcome="idle" label="not finished" />;
  return <Mark outcome="busy" label={status} />;
}

export function ToolView({ tool }: { tool: ToolCall }) {
  const { title, kind, input, output, diff, status } = tool;
  const short = useRelative(title);
  const size = diff?.reduce((sum, file) => sum + file.diff.length, 0) ?? 0;
  const summary = (
    <>
      <Icon name={ICONS[kind ?? ""] ?? "settings"} />
      {kind === "execute" ? <code class="title">{title}</code> : <span class="title">{short}</span>}
      <Progress {...tool} />
    </>
  );
  const open = status === "completed" && size > 0 && size < OPEN_DIFF_SIZE;
  return (
    <Fold class="step" summary={summary} open={open}>
      {size ? diff?.map((file) => <Diff file={file} />) : <ToolInput input={input} />}
      {output && !(size && status === "completed") && (
        <Code code={output.replace(ESCAPES, "")} caption="Output" />
      )}
      {!size && input == null && !output && <p>{title}</p>}
    </Fold>
  );
}
