import { createStore } from "./store";

export interface Notification {
  id: number;
  tone: "success" | "warning" | "danger";
  title: string;
  detail?: string;
}

const SUCCESS_MILLISECONDS = 4000;
const store = createStore<Notification[]>([]);
let lastId = 0;

export const useNotifications = store.useValue;

export function dismissNotification(id: number): void {
  store.update((shown) => shown.filter((other) => other.id !== id));
}

function add(tone: Notification["tone"], title: string, detail?: string): number {
  const differs = (other: Notification) => other.title !== title || other.detail !== detail;
  const id = ++lastId;
  store.update((shown) => [...shown.filter(differs), { id, tone, title, detail }]);
  return id;
}

/** Announces an outcome. A success goes away by itself; the others stay until they are dismissed. */
export const notify = {
  success(title: string, detail?: string): void {
    const id = add("success", title, detail);
    setTimeout(() => dismissNotification(id), SUCCESS_MILLISECONDS);
  },
  warning: (title: string, detail?: string): void => void add("warning", title, detail),
  error: (title: string, detail?: string): void => void add("danger", title, detail),
};
