import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Command, Session } from "../api/types";
import { act, isBusy, isRunning } from "../state/sessions";
import { Button } from "../ui/Button";
import { hasKeyboard, isComposing, onEscape } from "../ui/keyboard";
import { Prose } from "../ui/parts";
import type { Draft } from "./draft";
import { IMAGE_TYPES, imageUrl } from "./images";

interface Props {
  session: Session;
  draft: Draft;
  commands: Command[];
  /** The user's latest message, which the up arrow brings back. */
  previous: () => string | undefined;
  onSend: (text: string) => void;
  children: ComponentChildren;
}

function matching(commands: Command[], text: string): Command[] {
  const typed = /^\/(\S*)$/.exec(text)?.[1]?.toLowerCase();
  if (typed === undefined) return [];
  const place = ({ name }: Command) => name.toLowerCase().indexOf(typed);
  return commands
    .filter((command) => place(command) >= 0)
    .sort((a, b) => place(a) - place(b) || (typed ? a.name.length - b.name.length : 0));
}

function Attachments({ draft }: { draft: Draft }) {
  const images = draft.images.value;
  return (
    <div class="attachments">
      {images.map((image, index) => (
        <span>
          <img src={imageUrl(image)} alt={`Attachment ${index + 1}`} />
          <Button
            icon="close"
            label={`Remove attachment ${index + 1}`}
            onClick={() => draft.setImages(images.toSpliced(index, 1))}
          />
        </span>
      ))}
    </div>
  );
}

export function Composer({ session, draft, commands, previous, onSend, children }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  // The highlighted suggestion, or null once the user has closed the list.
  const [choice, setChoice] = useState<number | null>(0);
  const text = draft.text.value;
  const busy = isBusy(session);
  const suggestions = choice === null ? [] : matching(commands, text);
  const suggested = suggestions[choice ?? 0];

  useLayoutEffect(() => {
    if (hasKeyboard() && !document.activeElement?.closest(".request")) field.current?.focus();
  }, []);
  useLayoutEffect(() => {
    if (suggested)
      document.getElementById(`command-${choice}`)?.scrollIntoView({ block: "nearest" });
  }, [suggested]);

  function write(value: string) {
    draft.write(value);
    setChoice(0);
  }

  function send(steer: boolean) {
    if (draft.empty) return;
    onSend(draft.text.value);
    draft.send(steer);
  }

  const interrupt = () => act("interrupt", session.session_id);
  useLayoutEffect(() => (busy ? onEscape(interrupt) : undefined), [busy]);

  /** What a key does here, if anything. */
  function binding({ key, shiftKey, ctrlKey, metaKey }: KeyboardEvent) {
    if (shiftKey) return;
    if (suggested) {
      const step = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[key];
      if (step !== undefined) return () => setChoice(((choice ?? 0) + step) % suggestions.length);
      if (key === "Escape") return () => setChoice(null);
      // Enter completes only a beginning: "/login" must not turn into "/oauth-login".
      const begun = `/${suggested.name}`.startsWith(text) || choice !== 0;
      if (key === "Tab" || (key === "Enter" && begun && text !== `/${suggested.name}`)) {
        return () => write(`/${suggested.name} `);
      }
    }
    if (key === "Enter" && (ctrlKey || metaKey)) return () => send(busy);
    if (key === "Enter" && hasKeyboard()) return () => send(false);
    if (key === "ArrowUp" && !text) return () => write(previous() ?? "");
  }

  function onKeyDown(event: KeyboardEvent) {
    const action = isComposing(event) ? undefined : binding(event);
    if (!action) return;
    event.preventDefault();
    void action();
  }

  function onPaste(event: ClipboardEvent) {
    // Office programs put a picture of the copied text beside the text itself.
    const { files, types } = event.clipboardData ?? {};
    if (!files?.length || types?.includes("text/rtf")) return;
    event.preventDefault();
    void draft.attach(files);
  }

  const idlePrompt = isRunning(session)
    ? `Message ${session.provider}`
    : "Send a message to resume";
  return (
    <div class="composer">
      {suggested && (
        <div class="commands" id="commands" role="listbox" aria-label="Commands" tabIndex={-1}>
          {suggestions.map(({ name, description }, index) => (
            <div
              id={`command-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === choice}
              onMouseDown={(event) => {
                event.preventDefault(); // The field keeps the focus.
                write(`/${name} `);
              }}
            >
              <code>/{name}</code> <span>{description}</span>
            </div>
          ))}
        </div>
      )}
      {draft.problem.value && (
        <p class="problem" role="alert">
          <Prose text={draft.problem.value} />
        </p>
      )}
      <Attachments draft={draft} />
      {/* The hidden copy of the text gives the field its height. */}
      <div class="grow" data-text={text.slice(0, 4000)}>
        <textarea
          id="composer"
          ref={field}
          rows={1}
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={suggested && "commands"}
          aria-activedescendant={suggested && `command-${choice}`}
          placeholder={busy ? "Queue a message, or steer the turn" : idlePrompt}
          value={text}
          onInput={({ currentTarget }) => write(currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
      </div>
      <div class="tools">
        <Button icon="image" label="Attach images" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          accept={IMAGE_TYPES.join()}
          multiple
          hidden
          onChange={({ currentTarget }) => {
            void draft.attach(currentTarget.files ?? []);
            currentTarget.value = "";
          }}
        />
        {children}
        {busy && !draft.empty && (
          <Button title="Hand it into the running turn (Ctrl+Enter)" onClick={() => send(true)}>
            Steer
          </Button>
        )}
        {busy && <Button class="halt" icon="stop" label="Interrupt" onClick={interrupt} />}
        {!(busy && draft.empty) && (
          <Button
            class="primary"
            icon="up"
            label={busy ? "Queue" : "Send"}
            disabled={draft.empty}
            onClick={() => send(false)}
          />
        )}
      </div>
    </div>
  );
}
