import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** The folder of the session that is shown. */
export const Folder = createContext("");

/** A path, or a title that ends in one, from the session's folder. Never for a command. */
export function useRelative(text: string): string {
  const folder = useContext(Folder);
  const at = folder ? ` ${text}`.indexOf(` ${folder}/`) : -1;
  const rest = text.slice(at + folder.length + 1);
  return at >= 0 && rest ? text.slice(0, at) + rest : text;
}
