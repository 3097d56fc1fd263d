import { useId, useRef, useState } from "preact/hooks";
import { post } from "../api/client";
import type { Session } from "../api/types";
import { restart } from "../state/restarts";
import { go, route } from "../state/route";
import { act, isRunning } from "../state/sessions";
import { attempt } from "../state/toast";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Dialog } from "../ui/parts";

interface DialogProps {
  session: Session;
  onClose: () => void;
}

function Rename({ session, onClose }: DialogProps) {
  const [name, setName] = useState(session.name);
  function submit(event: Event) {
    event.preventDefault();
    onClose();
    void act("update", session.session_id, { name: name.trim() });
  }
  return (
    <Dialog title="Rename session" onClose={onClose}>
      <form onSubmit={submit}>
        <input
          type="text"
          aria-label="Name"
          maxLength={200}
          value={name}
          onFocus={({ currentTarget }) => currentTarget.select()}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
        <div class="actions">
          <Button class="primary" submit disabled={!name.trim()}>
            Save
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function Delete({ session: { session_id, name }, onClose }: DialogProps) {
  async function remove() {
    onClose();
    await post("/session/delete", { session_id });
    if (route.value.session === session_id) go({});
  }
  return (
    <Dialog title="Delete session" onClose={onClose}>
      <p>
        This stops <strong>{name}</strong> and removes its conversation for good. The files in its
        folder stay.
      </p>
      <div class="actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button class="danger" onClick={() => attempt(remove())}>
          Delete
        </Button>
      </div>
    </Dialog>
  );
}

const MENU_HEIGHT = 230;

export function SessionMenu({ session, label }: { session: Session; label: string }) {
  const { session_id, room } = session;
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [dialog, setDialog] = useState<"rename" | "delete" | null>(null);
  const close = () => setDialog(null);

  function place({ currentTarget }: { currentTarget: HTMLElement }) {
    const { right, top, bottom } = currentTarget.getBoundingClientRect();
    const fits = bottom + MENU_HEIGHT < innerHeight;
    const [above, below] = fits ? [`${bottom}px`, "auto"] : ["auto", `${innerHeight - top}px`];
    menu.current?.style.setProperty("inset", `${above} ${innerWidth - right}px ${below} auto`);
  }

  const pick = (action: () => unknown) => () => {
    menu.current?.hidePopover();
    action();
  };

  function restartInView() {
    go({ session: session_id });
    void restart(session_id);
  }

  return (
    <>
      <button
        type="button"
        class="button square quiet more"
        aria-label={label}
        popovertarget={id}
        onClick={place}
      >
        <Icon name="more" />
      </button>
      <div class="menu" id={id} ref={menu} popover="auto">
        <Button icon="edit" onClick={pick(() => setDialog("rename"))}>
          Rename
        </Button>
        <Button icon="restart" onClick={pick(restartInView)}>
          Restart session
        </Button>
        {isRunning(session) && (
          <Button icon="stop" onClick={pick(() => act("stop", session_id))}>
            Stop
          </Button>
        )}
        {room.kind === "matrix" && (
          <a
            class="button"
            href={`https://matrix.to/#/${encodeURIComponent(room.id)}`}
            target="_blank"
            rel="noopener noreferrer"
          >
            <Icon name="chevron" />
            Open in Matrix
          </a>
        )}
        <Button class="bad" icon="trash" onClick={pick(() => setDialog("delete"))}>
          Delete
        </Button>
      </div>
      {dialog === "rename" && <Rename session={session} onClose={close} />}
      {dialog === "delete" && <Delete session={session} onClose={close} />}
    </>
  );
}
