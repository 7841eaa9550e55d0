import { useState, type ReactNode } from "react";

/** The one dialog that a screen has open. Render `shown`, and give each dialog `close`. */
export function useDialog(): { shown: ReactNode; show: (dialog: ReactNode) => void; close: () => void } {
  const [shown, show] = useState<ReactNode>();
  return { shown, show, close: () => show(undefined) };
}
