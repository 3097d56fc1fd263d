/** On a touch screen, Enter is a new line and taking focus would open the keyboard. */
export const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;

/** Safari ends the composition before the key that confirms it, which only 229 then marks. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

export const hasModifier = (event: KeyboardEvent | MouseEvent) =>
  event.ctrlKey || event.metaKey || event.altKey;

/** Listens for an Escape that has nothing to close, wherever the focus is. Gives the way to stop. */
export function onEscape(action: () => unknown): () => void {
  function listener(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.repeat || event.defaultPrevented || isComposing(event))
      return;
    if (!document.querySelector("dialog[open], :popover-open, .search :focus")) action();
  }
  addEventListener("keydown", listener);
  return () => removeEventListener("keydown", listener);
}
