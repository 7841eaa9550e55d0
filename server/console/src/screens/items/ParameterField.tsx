import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { useState } from "react";
import { TableService } from "@proto/table_pb";
import { TapParameterSchema, type TapParameter } from "@proto/tap_pb";
import { fullNameOf, parent, useAction, useAll } from "@/api";
import { Button, ErrorNotice, FileField, plural, SelectField, TextField, type Option } from "@/ui";
import { readCsvColumns } from "./csv-columns";
import styles from "./items.module.css";
import { managedName } from "@/api/managed-names";
import { LinesField } from "./typed-fields";

type Origin = "text" | "list" | "column" | "csv" | "generated";
type Value = MessageInitShape<typeof TapParameterSchema>["value"];

interface ParameterFieldProps {
  name: string;

  description?: string;
  placeholder?: string;
  value: TapParameter | undefined;
  onChange: (value: TapParameter) => void;
  /** Has a model write a list. Without it, that is not offered. */
  generate?: (instruction: string) => Promise<string[]>;
}

const ORIGINS: Option<Origin>[] = [
  { value: "text", label: "Text" },
  { value: "list", label: "A list" },
  { value: "column", label: "A table's column" },
  { value: "csv", label: "A CSV column" },
  { value: "generated", label: "A generated list" },
];

/** One parameter of a tap, and where its value comes from. */
export function ParameterField({
  name,
  description,
  placeholder,
  value: parameter,
  onChange,
  generate,
}: ParameterFieldProps) {
  const value = parameter?.value ?? { case: undefined };
  const [listOrigin, setListOrigin] = useState<Origin>("list");
  const origin = value.case === "list" ? listOrigin : (value.case ?? "text");
  const values = value.case === "list" ? value.value.values : [];
  const set = (value: Value) => onChange(create(TapParameterSchema, { value }));
  const setValues = (values: string[]) => set({ case: "list", value: { values } });

  function choose(chosen: Origin) {
    if (chosen === "text") return set({ case: chosen, value: "" });
    if (chosen === "column") return set({ case: chosen, value: {} });
    setListOrigin(chosen);
    setValues(values);
  }

  return (
    <div role="group" aria-label={name} className={styles.parameter}>
      <div className="row">
        <strong className="mono prose">{name}</strong>

        <SelectField
          label="Taken from"
          hideLabel
          className={styles.origin}
          value={origin}
          options={ORIGINS.filter((option) => generate || option.value !== "generated")}
          onChange={choose}
        />
      </div>
      {description && <p className="muted small prose">{description}</p>}
      {origin === "text" && (
        <TextField
          label="Value"
          hideLabel
          mono
          placeholder={placeholder}
          value={value.case === "text" ? value.value : ""}
          onChange={(text) => set({ case: "text", value: text })}
        />
      )}
      {value.case === "column" && (
        <TableColumn {...value.value} onChange={(column) => set({ case: "column", value: column })} />
      )}
      {origin === "csv" && <CsvColumn onValues={setValues} />}
      {origin === "generated" && generate && <GeneratedList generate={generate} onValues={setValues} />}
      {value.case === "list" && (origin === "list" || values.length > 0) && (
        <LinesField
          label="Values"
          hideLabel
          hint={`One on each line. ${plural(values.length, "value")}.`}
          value={values}
          onChange={setValues}
        />
      )}
    </div>
  );
}

interface ColumnName {
  table: string;
  column: string;
}

function TableColumn({ table, column, onChange }: ColumnName & { onChange: (name: ColumnName) => void }) {
  const { items } = useAll(TableService.method.listTables, { parent }, (page) => page.tables);
  const wanted = fullNameOf(managedName("tables", table));
  const columns = items.find(({ name }) => fullNameOf(name) === wanted)?.asset?.columns ?? [];
  return (
    <div className="columns">
      <TextField
        label="Table"
        mono
        required
        suggestions={items.map(({ name }) => fullNameOf(name))}
        value={table}
        onChange={(table) => onChange({ table, column })}
      />
      <TextField
        label="Column"
        mono
        required
        hint="Its distinct values, read at each run."
        suggestions={columns.map(({ name }) => name)}
        value={column}
        onChange={(column) => onChange({ table, column })}
      />
    </div>
  );
}

function CsvColumn({ onValues }: { onValues: (values: string[]) => void }) {
  const [place, setPlace] = useState(0);
  const read = useAction(readCsvColumns, {
    readOnly: true,
    inlineError: true,
    onSuccess: ([first]) => {
      setPlace(0);
      onValues(first?.values ?? []);
    },
  });
  return (
    <>
      <FileField
        label="CSV file"
        hideLabel
        accept=".csv,.tsv,.txt"
        onChange={(file) => file && read.mutate(file)}
      />
      <ErrorNotice error={read.error} />
      {read.data && (
        <SelectField
          label="CSV column"
          value={place}
          options={read.data.map(({ name }, value) => ({ value, label: name }))}
          onChange={(chosen) => {
            setPlace(chosen);
            onValues(read.data[chosen]?.values ?? []);
          }}
        />
      )}
    </>
  );
}

function GeneratedList({
  generate,
  onValues,
}: Required<Pick<ParameterFieldProps, "generate">> & { onValues: (values: string[]) => void }) {
  const [instruction, setInstruction] = useState("");
  const ask = useAction(generate, { readOnly: true, inlineError: true, onSuccess: (it) => onValues(it) });
  return (
    <>
      <div className="row">
        <TextField
          label="What to list"
          hideLabel
          className="grow"
          placeholder="The ISO codes of the Nordic countries"
          value={instruction}
          onChange={setInstruction}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            ask.mutate(instruction);
          }}
        />
        <Button busy={ask.isPending} disabled={!instruction.trim()} onClick={() => ask.mutate(instruction)}>
          Generate
        </Button>
      </div>
      <ErrorNotice error={ask.error} />
    </>
  );
}
