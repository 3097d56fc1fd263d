import DOMPurify from "dompurify";
import { useLayoutEffect, useRef } from "preact/hooks";

export const SAFE_LINK = /^(https?:\/\/|mailto:)/i;

const ALLOWED = {
  ALLOWED_TAGS: "a br code del em hr p span strong table tbody td th thead tr".split(" "),
  ALLOWED_ATTR: ["align", "class", "href", "title"],
  ADD_URI_SAFE_ATTR: ["align"],
  ALLOWED_URI_REGEXP: SAFE_LINK,
  RETURN_DOM_FRAGMENT: true as const,
};

DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.tagName !== "A") return;
  node.setAttribute("target", "_blank");
  node.setAttribute("rel", "noopener noreferrer");
});

/** The only way in which markup reaches the page. */
export function Html({ html }: { html: string }) {
  const holder = useRef<HTMLSpanElement>(null);
  useLayoutEffect(
    () => holder.current?.replaceChildren(DOMPurify.sanitize(html, ALLOWED) ?? ""),
    [html],
  );
  return <span ref={holder} />;
}
