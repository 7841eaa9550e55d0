import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { List } from "@/api";
import { Button, Checkbox, ErrorNotice, Loading, SearchField, toggled } from "@/ui";
import styles from "./governance.module.css";

const MOST_SHOWN = 200;

export interface Choice {
  id: string;
  hint?: string;
  disabled?: boolean;
}

interface PickerProps {
  /** What is picked, in the singular. */
  noun: string;
  choices: List<Choice>;
  chosen: ReadonlySet<string>;
  onChange: (chosen: Set<string>) => void;
  /** Offers to choose a name that is not among the choices. */
  allowsNew?: boolean;
  empty: ReactNode;
}

/** Some out of a list of names, with a filter. */
export function Picker({ noun, choices, chosen, onChange, allowsNew, empty }: PickerProps) {
  const [filter, setFilter] = useState("");
  const typed = filter.trim();
  const unlisted = [...chosen].filter((id) => !choices.items.some((choice) => choice.id === id));
  const all: Choice[] = [...unlisted.map((id) => ({ id })), ...choices.items];
  const shown = all.filter(({ id }) => id.toLowerCase().includes(typed.toLowerCase()));
  const isNew = allowsNew && typed !== "" && !all.some(({ id }) => id === typed);

  function chooseTyped() {
    onChange(new Set([...chosen, typed]));
    setFilter("");
  }

  return (
    <div className="stack tight">
      <SearchField
        label={allowsNew ? `Find or create a ${noun}` : `Find a ${noun}`}
        className="grow"
        value={filter}
        onChange={setFilter}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !typed) return;
          event.preventDefault();
          if (isNew || shown.some(({ id, disabled }) => id === typed && !disabled)) chooseTyped();
        }}
      />
      <ErrorNotice error={choices.error} onRetry={choices.refetch} />
      <div className={styles.choices}>
        {shown.slice(0, MOST_SHOWN).map(({ id, hint, disabled }) => (
          <Checkbox
            key={id}
            label={id}
            hint={hint}
            disabled={disabled}
            checked={chosen.has(id)}
            onChange={() => onChange(toggled(chosen, id))}
          />
        ))}
        {shown.length > MOST_SHOWN && <p className="muted">Type to find the others.</p>}
        {isNew && (
          <Button size="small" icon={Plus} onClick={chooseTyped}>
            Create “{typed}”
          </Button>
        )}
        {choices.isLoading ? (
          <Loading />
        ) : (
          shown.length === 0 && !isNew && <p className="muted">{typed ? "Nothing matches." : empty}</p>
        )}
      </div>
    </div>
  );
}

/** What must come and go for `before` to become `after`. */
export function changesBetween(
  before: ReadonlySet<string>,
  after: ReadonlySet<string>,
): { added: string[]; removed: string[] } {
  return {
    added: [...after].filter((id) => !before.has(id)),
    removed: [...before].filter((id) => !after.has(id)),
  };
}
