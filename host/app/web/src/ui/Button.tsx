import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { go, href, type Route } from "../state/route";
import { attempt } from "../state/toast";
import { Icon, type IconName } from "./Icon";
import { hasModifier } from "./keyboard";

interface Look {
  class?: string;
  icon?: IconName;
  /** Names a control that shows only its icon. */
  label?: string;
  children?: ComponentChildren;
}

interface ButtonProps extends Look {
  onClick?: () => unknown;
  submit?: boolean;
  disabled?: boolean;
  title?: string;
}

export function Button({ icon, label, children, submit, ...props }: ButtonProps) {
  return (
    <button
      type={submit ? "submit" : "button"}
      aria-label={label}
      title={label}
      {...props}
      class={`button ${children ? "" : "square quiet"} ${props.class ?? ""}`}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A link within the app. With a modifier key it opens as any link would. */
export function Link({ to, icon, label, children, current, ...props }: LinkProps) {
  const follow = (event: MouseEvent) => {
    if (hasModifier(event) || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a
      href={href(to)}
      aria-label={label}
      title={label}
      aria-current={current ? "page" : undefined}
      onClick={follow}
      {...props}
    >
      {icon && <Icon name={icon} />}
      {children}
    </a>
  );
}

interface LinkProps extends Look {
  to: Route;
  current?: boolean;
}

async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP has no clipboard API.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Error("This browser did not allow copying. Select the text and copy it.");
}

export function CopyButton({ text, ...look }: Look & { text: string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <Button
      {...look}
      icon={copied ? "check" : "copy"}
      onClick={() => attempt(copy(text).then(() => setCopied(true)))}
    />
  );
}
