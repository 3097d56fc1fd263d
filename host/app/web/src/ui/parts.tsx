/** Small pieces that every screen uses. */

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Route } from "../state/route";
import { Button, Link } from "./Button";
import { Icon } from "./Icon";

interface Parent {
  children?: ComponentChildren;
}

interface BarProps extends Parent {
  title: string;
  detail?: ComponentChildren;
  /** Where a phone's back arrow leads, if not to the session list. */
  back?: Route;
}

export function TopBar({ title, detail, back, children }: BarProps) {
  return (
    <header class="topbar">
      <Link to={back ?? {}} class="button square quiet phone-only" icon="back" label="Back" />
      <div class="heading">
        <h1>{title}</h1>
        {detail && <div class="detail">{detail}</div>}
      </div>
      {children}
    </header>
  );
}

export function Page({ children }: Parent) {
  return (
    <div class="scroll" tabIndex={0}>
      <div class="page">{children}</div>
    </div>
  );
}

export function Loading({ children = "Loading…" }: Parent) {
  return (
    <p class="loading" role="status">
      <span class="spinner" /> {children}
    </p>
  );
}

export function Empty({ title, children }: Parent & { title: string }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

interface ChoiceProps extends Parent {
  group: string;
  chosen: boolean;
  onChoose: () => unknown;
}

/** A radio button that looks like a tile. */
export function Choice({ group, chosen, onChoose, children }: ChoiceProps) {
  return (
    <label class="choice">
      <input type="radio" name={group} checked={chosen} onChange={onChoose} />
      {children}
    </label>
  );
}

interface FoldProps extends Parent {
  summary: ComponentChildren;
  class?: string;
  /** Holds until the user opens or closes it. */
  open?: boolean;
}

/** A collapsible block whose content costs nothing while it is closed. */
export function Fold({ summary, children, open = false, class: look = "" }: FoldProps) {
  const [chosen, setChosen] = useState<boolean | null>(null);
  const shown = chosen ?? open;
  return (
    <details
      class={`fold ${look}`}
      open={shown}
      onToggle={({ currentTarget }) => currentTarget.open !== shown && setChosen(!shown)}
    >
      <summary>
        {summary}
        <Icon name="chevron" />
      </summary>
      {shown && <div class="fold-body">{children}</div>}
    </details>
  );
}

export function Dialog(props: Parent & { title: string; onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close(); // Closing hands the focus back; removal alone would drop it.
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={props.onClose}>
      <h2 id={id}>{props.title}</h2>
      {props.children}
      <Button class="dismiss" icon="close" label="Close" onClick={props.onClose} />
    </dialog>
  );
}

/** A message of the host's, in which backticks mark commands and settings. */
export function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}
