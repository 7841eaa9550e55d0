import { X } from "lucide-react";
import { useState } from "react";
import type { SqlStep } from "@proto/pipeline_pb";
import { IconButton, RelativeTime, Segmented, TextArea } from "@/ui";
import { CodeEditor } from "@/ui/CodeEditor";
import styles from "./pipelines.module.css";

const LANGUAGES = [
  { value: "sql", label: "SQL" },
  { value: "english", label: "English" },
];

interface StepFieldProps {
  label: string;
  examples: [sql: string, english: string];
  value: SqlStep;
  onChange: (step: SqlStep) => void;
  onRemove: () => void;
}

/** A rule or a transform: SQL, or an instruction from which the code model writes it. */
export function StepField({ label, examples, value, onChange, onRemove }: StepFieldProps) {
  const [wantsEnglish, setWantsEnglish] = useState(Boolean(value.instruction));
  const isEnglish = wantsEnglish || Boolean(value.instruction);
  const generated = value.generated?.instruction === value.instruction ? value.generated : undefined;

  function choose(language: string) {
    setWantsEnglish(language === "english");
    if (language === "sql") onChange({ ...value, instruction: "", generated: undefined });
  }

  return (
    <div className={styles.step} role="group" aria-label={label}>
      <div className="row">
        <strong className="grow">{label}</strong>
        <Segmented
          label="Written in"
          value={isEnglish ? "english" : "sql"}
          options={LANGUAGES}
          onChange={choose}
        />
        <IconButton size="small" icon={X} label={`Remove ${label.toLowerCase()}`} onClick={onRemove} />
      </div>
      {isEnglish ? (
        <TextArea
          label="Instruction"
          hideLabel
          required
          rows={2}
          placeholder={examples[1]}
          hint={!generated && "The code model writes the SQL when you save. Runs never call a model."}
          value={value.instruction}
          onChange={(instruction) => onChange({ ...value, instruction })}
        />
      ) : (
        <CodeEditor
          label={`SQL of ${label.toLowerCase()}`}
          language="sql"
          placeholder={examples[0]}
          value={value.sql}
          onChange={(sql) => onChange({ ...value, sql })}
        />
      )}
      {isEnglish && generated && (
        <>
          <CodeEditor label="Generated SQL" language="sql" value={value.sql} />
          <span className="muted small">
            Written by {generated.model} <RelativeTime time={generated.time} />
          </span>
        </>
      )}
    </div>
  );
}
