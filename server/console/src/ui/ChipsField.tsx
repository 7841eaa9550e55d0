import { useState, type KeyboardEvent, type ReactNode } from "react";
import { Badge } from "./Badge";
import { TextField } from "./fields";

interface ChipsFieldProps {
  label: string;
  hint?: ReactNode;
  error?: string;
  placeholder?: string;
  suggestions?: readonly string[];
  values: readonly string[];
  onChange: (values: string[]) => void;
}

/** Several short values. Enter adds the typed one, and so does leaving the field. */
export function ChipsField({ values, onChange, suggestions, ...field }: ChipsFieldProps) {
  const [text, setText] = useState("");
  function add() {
    const value = text.trim();
    if (value && !values.includes(value)) onChange([...values, value]);
    setText("");
  }
  function addOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || !text) return;
    event.preventDefault();
    add();
  }
  return (
    <div className="stack tight">
      <TextField
        placeholder="Type one and press Enter"
        {...field}
        suggestions={suggestions?.filter((value) => !values.includes(value))}
        value={text}
        onChange={setText}
        onKeyDown={addOnEnter}
        onBlur={add}
      />
      {/* It keeps its height while empty, so that leaving the field moves no button from under the pointer. */}
      <div className="row wrap" style={{ minHeight: 22 }}>
        {values.map((value) => (
          <Badge
            key={value}
            tone="accent"
            remove={{
              label: `Remove ${value}`,
              onClick: () => onChange(values.filter((it) => it !== value)),
            }}
          >
            {value}
          </Badge>
        ))}
      </div>
    </div>
  );
}
