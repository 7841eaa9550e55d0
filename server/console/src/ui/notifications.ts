export interface Notification {
  id: number;
  tone: "success" | "warning" | "danger";
  title: string;
  detail?: string;
}

const SUCCESS_MILLISECONDS = 4000;
const listeners = new Set<() => void>();
let shown: Notification[] = [];
let lastId = 0;

function show(next: Notification[]): void {
  shown = next;
  listeners.forEach((listener) => listener());
}

function add(tone: Notification["tone"], title: string, detail?: string): number {
  const others = shown.filter((other) => other.title !== title || other.detail !== detail);
  show([...others, { id: ++lastId, tone, title, detail }]);
  return lastId;
}

export const notifications = {
  current: (): Notification[] => shown,
  dismiss: (id: number): void => show(shown.filter((other) => other.id !== id)),
  subscribe: (listener: () => void): (() => void) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  },
};

/** Announces an outcome. A success goes away by itself; the others stay until they are dismissed. */
export const notify = {
  success(title: string, detail?: string): void {
    const id = add("success", title, detail);
    setTimeout(() => notifications.dismiss(id), SUCCESS_MILLISECONDS);
  },
  warning: (title: string, detail?: string): void => void add("warning", title, detail),
  error: (title: string, detail?: string): void => void add("danger", title, detail),
};
