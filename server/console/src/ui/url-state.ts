import { useEffect, useState } from "react";
import { useLocation, useNavigate } from "react-router";

/** Sets several parameters of the address at once. An empty or undefined value removes one. */
export function useSetParams(): (
  changes: Record<string, string | undefined>,
  options?: { push?: boolean },
) => void {
  const navigate = useNavigate();
  return (changes, { push = false } = {}) => {
    const params = new URLSearchParams(location.search);
    for (const [key, value] of Object.entries(changes)) {
      if (value) params.set(key, value);
      else params.delete(key);
    }
    // Flushing at once keeps the caret in place in a field that shows the value.
    void navigate({ search: params.toString() }, { replace: !push, flushSync: true });
  };
}

/** State that lives in the address, such as a filter. */
export function useParam(key: string, fallback = ""): [string, (value: string) => void] {
  const value = new URLSearchParams(useLocation().search).get(key) ?? fallback;
  const setParams = useSetParams();
  return [value, (next) => setParams({ [key]: next === fallback ? undefined : next })];
}

/** The value, once it has stopped changing. */
export function useDebounced<Value>(value: Value, milliseconds = 200): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
