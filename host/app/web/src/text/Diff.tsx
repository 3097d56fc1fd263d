import { useMemo, useState } from "preact/hooks";
import type { FileDiff } from "../api/types";
import { Button } from "../ui/Button";
import { Fold } from "../ui/parts";
import { parseHunks } from "./diffs";
import { useRelative } from "./paths";

const LINES_AT_ONCE = 500;
const SIGNS = { added: "+", removed: "−", context: "", note: "" };

export function Diff({ file, open = true }: { file: FileDiff; open?: boolean }) {
  const lines = useMemo(() => parseHunks(file.diff), [file.diff]);
  const path = useRelative(file.path);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const count = (wanted: string) => lines.filter(({ kind }) => kind === wanted).length;
  const summary = (
    <>
      <span class="path">{path}</span>
      <span class="good">+{count("added")}</span>
      <span class="bad">−{count("removed")}</span>
    </>
  );
  return (
    <Fold class="diff" summary={summary} open={open}>
      {lines.slice(0, limit).map(({ kind, text, number }) => (
        <div class={`line ${kind}`}>
          <span class="number">{number}</span>
          <span class="sign">{SIGNS[kind]}</span>
          <span>{text}</span>
        </div>
      ))}
      {lines.length > limit && (
        <Button class="quiet" onClick={() => setLimit(limit + 4 * LINES_AT_ONCE)}>
          Show more of the {lines.length - limit} remaining lines
        </Button>
      )}
    </Fold>
  );
}
