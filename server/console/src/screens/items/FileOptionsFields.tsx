import { create } from "@bufbuild/protobuf";
import { FileFormat, FileOptionsSchema, type FileOptions } from "@proto/data_pb";
import { Checkbox, SelectField, TextField } from "@/ui";
import { AmountField, AssignmentsField } from "./typed-fields";

export const DATA_FILES = ".csv,.tsv,.tab,.txt,.jsonl,.ndjson,.json,.parquet,.parq,.pq";

const FORMATS = [
  { value: FileFormat.UNSPECIFIED, label: "From the file's name" },
  { value: FileFormat.CSV, label: "CSV" },
  { value: FileFormat.JSON_LINES, label: "JSON Lines" },
  { value: FileFormat.PARQUET, label: "Parquet" },
];

/** How to read a file. The labels are the words of the flags that the server's refusals name. */
export function FileOptionsFields({
  value = create(FileOptionsSchema),
  onChange,
}: {
  value: FileOptions | undefined;
  onChange: (options: FileOptions) => void;
}) {
  const bind = <Key extends keyof FileOptions>(key: Key) => ({
    value: value[key],
    onChange: (given: FileOptions[Key]) => onChange({ ...value, [key]: given }),
  });
  const flag = (key: "noHeader" | "decimalComma" | "padShortRows") => ({
    checked: value[key],
    onChange: bind(key).onChange,
  });
  return (
    <>
      <div className="columns">
        <SelectField label="Format" options={FORMATS} {...bind("format")} />
        <TextField label="Delimiter" placeholder="Detected" mono {...bind("delimiter")} />
        <TextField label="Encoding" placeholder="utf-8" mono {...bind("encoding")} />
        <TextField label="Date format" placeholder="%d/%m/%Y" mono {...bind("dateFormat")} />
        <AmountField label="Skip lines" placeholder="Detected" {...bind("skipLines")} />
        <AmountField label="Skip last rows" {...bind("skipLastRows")} />
      </div>
      <div className="columns">
        <Checkbox label="No header" {...flag("noHeader")} />
        <Checkbox label="Decimal comma" {...flag("decimalComma")} />
        <Checkbox label="Pad short rows" {...flag("padShortRows")} />
      </div>
      <AssignmentsField
        label="Column types"
        placeholder="zip=string"
        hint="One on each line. Other columns' types are told from their values."
        {...bind("columnTypes")}
      />
    </>
  );
}
