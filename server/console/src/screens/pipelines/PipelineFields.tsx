import { create } from "@bufbuild/protobuf";
import { Plus, X } from "lucide-react";
import { useId, type ReactNode } from "react";
import {
  LandingMode,
  PipelineFieldSchema,
  SqlStepSchema,
  type Pipeline,
  type PipelineField,
} from "@proto/pipeline_pb";
import { Button, Checkbox, IconButton, SelectField, TextField } from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import { FileOptionsFields } from "../items/FileOptionsFields";
import { AmountField, ListField } from "../items/typed-fields";
import { DestinationFields } from "./DestinationFields";
import styles from "./pipelines.module.css";
import { StepField } from "./StepField";

const TYPES = "string bigint int double decimal(10,2) boolean date timestamp timestamp_ntz binary".split(" ");
const MODES = [
  { value: LandingMode.APPEND, label: "Append: add the rows" },
  { value: LandingMode.UPSERT, label: "Upsert: update rows by key, and add the others" },
  { value: LandingMode.TRUNCATE, label: "Truncate: replace all rows" },
];

interface PipelineFieldsProps {
  value: Pipeline;
  onChange: (changes: Partial<Pipeline>) => void;
  /** Its own name, which its table has by default. */
  id: string;
  /** The fields that come first, such as its name and label. */
  children: ReactNode;
}

/** All that a pipeline does, in the order that it does it. */
export function PipelineFields({ value, onChange, id, children }: PipelineFieldsProps) {
  const { fields, rules, transform, maxRejectedRows } = value;
  return (
    <div className={styles.form}>
      <Part title="About">
        <div className="columns">{children}</div>
        <TextField
          label="Description"
          value={value.description}
          onChange={(description) => onChange({ description })}
        />
      </Part>
      <Part
        title="Fields"
        hint="A record that does not fit is rejected. Without fields, records are taken as they come."
      >
        <div className="stack tight">
          {fields.map((field, place) => (
            <FieldRow
              key={place}
              number={place + 1}
              field={field}
              onChange={(changed) => onChange({ fields: fields.with(place, { ...field, ...changed }) })}
              onRemove={() => onChange({ fields: fields.toSpliced(place, 1) })}
            />
          ))}
          <Add
            onClick={() => onChange({ fields: [...fields, create(PipelineFieldSchema, { type: "string" })] })}
          >
            Add a field
          </Add>
        </div>
      </Part>
      <Part title="Quality rules" hint="Conditions on a row. One for which any is false or NULL is rejected.">
        {rules.map((rule, place) => (
          <StepField
            key={`${place} of ${rules.length}`}
            label={`Rule ${place + 1}`}
            examples={["amount >= 0", "Amounts are never negative"]}
            value={rule}
            onChange={(changed) => onChange({ rules: rules.with(place, changed) })}
            onRemove={() => onChange({ rules: rules.toSpliced(place, 1) })}
          />
        ))}
        <Add onClick={() => onChange({ rules: [...rules, create(SqlStepSchema)] })}>Add a rule</Add>
        <div className="columns">
          <AmountField
            label="Fail above this many rejected rows"
            placeholder="No limit"
            value={maxRejectedRows === undefined ? undefined : Number(maxRejectedRows)}
            onChange={(count) =>
              onChange({ maxRejectedRows: count === undefined ? undefined : BigInt(count) })
            }
          />
          <AmountField
            label="Fail above this percentage"
            placeholder="No limit"
            fractions
            max={100}
            value={value.maxRejectedPercent}
            onChange={(maxRejectedPercent) => onChange({ maxRejectedPercent })}
          />
        </div>
      </Part>
      <Part title="Transform" hint="A SELECT from records, the rows that passed.">
        {transform ? (
          <StepField
            label="Transform"
            examples={["SELECT *, amount * 100 AS cents FROM records", "Add the amount in cents"]}
            value={transform}
            onChange={(changed) => onChange({ transform: changed })}
            onRemove={() => onChange({ transform: undefined })}
          />
        ) : (
          <Add onClick={() => onChange({ transform: create(SqlStepSchema) })}>Add a transform</Add>
        )}
      </Part>
      <Part title="Landing" hint="A run lands all the rows that pass, or none.">
        <DestinationFields
          id={id}
          value={value.destination}
          onChange={(destination) => onChange({ destination })}
        />
        <div className="columns">
          <SelectField
            label="Mode"
            value={value.mode || LandingMode.APPEND}
            options={MODES}
            onChange={(mode) => onChange({ mode, ...(mode !== LandingMode.UPSERT && { keyColumns: [] }) })}
          />
          {value.mode === LandingMode.UPSERT && (
            <ListField
              label="Key columns"
              required
              value={value.keyColumns}
              onChange={(keyColumns) => onChange({ keyColumns })}
            />
          )}
        </div>
        <Disclosure title="How to read loaded files">
          <FileOptionsFields
            value={value.fileOptions}
            onChange={(fileOptions) => onChange({ fileOptions })}
          />
        </Disclosure>
      </Part>
    </div>
  );
}

function Part({ title, hint, children }: { title: string; hint?: string; children: ReactNode }) {
  const id = useId();
  return (
    <section className={styles.part} aria-labelledby={id}>
      <div>
        <h2 id={id}>{title}</h2>
        {hint && <p className="muted small">{hint}</p>}
      </div>
      <div className="stack">{children}</div>
    </section>
  );
}

function Add({ onClick, children }: { onClick: () => void; children: string }) {
  return (
    <Button size="small" icon={Plus} className={styles.add} onClick={onClick}>
      {children}
    </Button>
  );
}

interface FieldRowProps {
  number: number;
  field: PipelineField;
  onChange: (changes: Partial<PipelineField>) => void;
  onRemove: () => void;
}

function FieldRow({ number, field, onChange, onRemove }: FieldRowProps) {
  return (
    <div className="row" role="group" aria-label={`Field ${number}`}>
      <TextField
        label="Field name"
        hideLabel
        required
        mono
        className="grow"
        placeholder="name"
        value={field.name}
        onChange={(name) => onChange({ name })}
      />
      <TextField
        label="Type"
        hideLabel
        required
        mono
        className={styles.type}
        suggestions={TYPES}
        value={field.type}
        onChange={(type) => onChange({ type })}
      />
      <Checkbox label="Required" checked={field.required} onChange={(required) => onChange({ required })} />
      <IconButton size="small" icon={X} label={`Remove field ${number}`} onClick={onRemove} />
    </div>
  );
}
