import { useLayoutEffect, useState } from "preact/hooks";
import { Button } from "../ui/Button";
import { Await } from "../ui/Failure";
import { folderName } from "../ui/format";
import { useFetch, useSettled } from "../ui/hooks";
import { Dialog, Empty } from "../ui/parts";

interface Listing {
  path: string;
  parent: string | null;
  folders: string[];
  recent: string[];
}

const RECENT_SHOWN = 6;
const inside = (path: string, name: string) => `${path.replace(/\/$/, "")}/${name}`;

interface BrowserProps {
  start: string;
  /** Where to begin if `start` is half typed or gone. */
  otherwise: string;
  onPick: (path: string) => void;
  onClose: () => void;
}

function Browser({ start, otherwise, onPick, onClose }: BrowserProps) {
  const [path, setPath] = useState(start);
  const reply = useFetch<Listing>("/folders", { path });
  const here = reply.data;
  useLayoutEffect(() => {
    if (path === start && reply.error?.code === "invalid_request") setPath(otherwise);
  }, [reply.error]);
  return (
    <Dialog title="Choose a folder" onClose={onClose}>
      <div class="joined">
        <Button
          icon="up"
          label="Parent folder"
          onClick={() => setPath(here ? (here.parent ?? here.path) : "~")}
        />
        <code>{here?.path ?? path}</code>
      </div>
      <div class="folders">
        <Await reply={reply}>
          {({ path: parent, folders }) =>
            folders.length ? (
              folders.map((name) => (
                <Button icon="folder" class="quiet" onClick={() => setPath(inside(parent, name))}>
                  {name}
                </Button>
              ))
            ) : (
              <Empty title="No folders inside" />
            )
          }
        </Await>
      </div>
      <div class="actions">
        <Button
          class="primary"
          disabled={!here || reply.loading}
          onClick={() => here && onPick(here.path)}
        >
          Use this folder
        </Button>
      </div>
    </Dialog>
  );
}

/** A path to type with completions, to pick from the recent ones, or to browse to. */
export function FolderField({
  value,
  onChange,
}: {
  value: string;
  onChange: (path: string) => void;
}) {
  const [browsing, setBrowsing] = useState(false);
  const recent = useFetch<Listing>("/folders").data?.recent ?? [];
  const parent = useSettled(value.slice(0, value.lastIndexOf("/") + 1), 100);
  const siblings = useFetch<Listing>(/^[~/]/.test(parent) ? "/folders" : null, { path: parent });
  function pick(path: string) {
    onChange(path);
    setBrowsing(false);
  }
  return (
    <div class="field">
      <label for="folder">Folder</label>
      <div class="joined">
        <input
          id="folder"
          type="text"
          class="mono"
          list="completions"
          placeholder="~/code/project"
          autocomplete="off"
          autocapitalize="none"
          spellcheck={false}
          required
          value={value}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
        <Button icon="folder" onClick={() => setBrowsing(true)}>
          Browse
        </Button>
      </div>
      <datalist id="completions">
        {!siblings.loading &&
          siblings.data?.folders.map((name) => <option value={parent + name} />)}
      </datalist>
      <div class="actions">
        {recent.slice(0, RECENT_SHOWN).map((path) => (
          <Button class="small" title={path} onClick={() => onChange(path)}>
            {folderName(path)}
          </Button>
        ))}
      </div>
      {browsing && (
        <Browser
          start={value || "~"}
          otherwise={siblings.data?.path ?? "~"}
          onPick={pick}
          onClose={() => setBrowsing(false)}
        />
      )}
    </div>
  );
}
