import { useSyncExternalStore } from "react";

/** A value that outlasts the components that show it, and that plain functions can change. */
export interface Store<Value> {
  update: (change: (value: Value) => Value) => void;
  useValue: () => Value;
}

export function createStore<Value>(value: Value): Store<Value> {
  const listeners = new Set<() => void>();
  function subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  return {
    update(change) {
      value = change(value);
      listeners.forEach((listener) => listener());
    },
    useValue: () => useSyncExternalStore(subscribe, () => value),
  };
}
