import { useState, type ReactNode } from "react";
import { TextArea, TextField } from "@/ui";

interface Props<Value> {
  label: string;
  hideLabel?: boolean;
  hint?: ReactNode;
  placeholder?: string;
  required?: boolean;
  value: Value;
  onChange: (value: Value) => void;
}

/** Text that stands for a value. It stays as it was typed for as long as it means that value. */
function useText<Value>(
  { value, onChange }: Props<Value>,
  format: (value: Value) => string,
  parse: (text: string) => Value,
) {
  const [typed, setTyped] = useState("");
  return {
    value: format(parse(typed)) === format(value) ? typed : format(value),
    onChange: (text: string) => {
      setTyped(text);
      onChange(parse(text));
    },
  };
}

function pieces(text: string, separator: string): string[] {
  return text
    .split(separator)
    .map((piece) => piece.trim())
    .filter(Boolean);
}

/** Names with commas between them. */
export function ListField(props: Props<string[]>) {
  const text = useText(
    props,
    (values) => values.join(", "),
    (typed) => pieces(typed, ","),
  );
  return <TextField mono {...props} {...text} />;
}

/** A value on each line, for values that may hold commas. */
export function LinesField(props: Props<string[]>) {
  const text = useText(
    props,
    (values) => values.join("\n"),
    (typed) => pieces(typed, "\n"),
  );
  return <TextArea mono {...props} {...text} />;
}

/** `key=value` on each line. */
export function AssignmentsField(props: Props<Record<string, string>>) {
  const pairOf = (line: string): [string, string] => {
    const [key = "", ...value] = line.split("=");
    return [key.trim(), value.join("=").trim()];
  };
  const text = useText(
    props,
    (pairs) =>
      Object.entries(pairs)
        .map((pair) => pair.join("="))
        .join("\n"),
    (typed) => Object.fromEntries(pieces(typed, "\n").map(pairOf)),
  );
  return <TextArea mono {...props} {...text} />;
}

/** A number from zero up, or nothing. It is whole unless `fractions` is set. */
export function AmountField({
  fractions,
  ...props
}: Props<number | undefined> & { fractions?: boolean; max?: number }) {
  const text = useText(
    props,
    (amount) => String(amount ?? ""),
    (typed) => (typed === "" ? undefined : fractions ? Number(typed) : Math.trunc(Number(typed))),
  );
  return <TextField type="number" min={0} step={fractions ? "any" : 1} {...props} {...text} />;
}
