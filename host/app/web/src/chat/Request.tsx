import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasKeyboard, hasModifier } from "../ui/keyboard";

interface Props {
  label: string;
  /** Whether it is the first of the open requests, which gets the focus. */
  first: boolean;
  children: ComponentChildren;
}

/** A key or click this soon after a card appears was meant for whatever was there before. */
const SETTLE_MS = 350;

const composer = () => document.getElementById("composer");

function isTyping(): boolean {
  const field = document.activeElement;
  if (field instanceof HTMLTextAreaElement) return field.value !== "";
  return field instanceof HTMLInputElement || !!field?.closest("dialog, .request");
}

/**
 * A card that waits for an answer. A digit presses the control that has it as `data-key`.
 * The focus lands on the card, never on a button, so a stray Enter or space answers nothing.
 */
export function Request({ label, first, children }: Props) {
  const card = useRef<HTMLElement>(null);
  const [settled, setSettled] = useState(false);
  useLayoutEffect(() => {
    const element = card.current;
    const timer = setTimeout(() => {
      setSettled(true);
      if (first && hasKeyboard() && !isTyping()) element?.focus();
    }, SETTLE_MS);
    return () => {
      clearTimeout(timer);
      if (hasKeyboard() && element?.contains(document.activeElement)) composer()?.focus();
    };
  }, [first]);

  function onKeyDown(event: KeyboardEvent) {
    const inText = (event.target as Element).matches("input[type=text], input[type=password]");
    if (inText || event.repeat || hasModifier(event)) return;
    if (/^[1-9]$/.test(event.key)) {
      const group = (event.target as Element).closest("fieldset") ?? card.current;
      const control = group?.querySelector<HTMLElement>(`[data-key="${event.key}"]`);
      event.preventDefault();
      control?.focus();
      control?.click();
    } else if (/^\S$/u.test(event.key)) composer()?.focus(); // The user is writing a message.
  }

  return (
    <section
      class="request"
      ref={card}
      tabIndex={-1}
      aria-label={label}
      onKeyDown={onKeyDown}
      style={settled ? undefined : { pointerEvents: "none" }}
    >
      {children}
    </section>
  );
}
