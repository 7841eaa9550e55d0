import { useState } from "react";
import { WriteMode, type FileOptions } from "@proto/data_pb";
import { TableService, type WriteTableResponse } from "@proto/table_pb";
import { Code, fullNameOf, hasCode, upload } from "@/api";
import { FileField, FormDialog, notify, plural, SelectField, TextField } from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import { DATA_FILES, FileOptionsFields } from "../items/FileOptionsFields";
import { managedName, nameFromFile } from "@/api/managed-names";
import { ManagedNameField } from "../items/name-fields";
import { ListField } from "../items/typed-fields";

const MODES = [
  { value: WriteMode.ERROR_IF_EXISTS, label: "Stop, and change nothing" },
  { value: WriteMode.OVERWRITE, label: "Replace its rows and columns" },
  { value: WriteMode.APPEND, label: "Add the rows" },
  { value: WriteMode.UPSERT, label: "Update rows by key, and add the others" },
  { value: WriteMode.DELETE, label: "Delete the rows with these keys" },
];

function announce(name: string, { rowsAdded, rowsUpdated, rowsDeleted, notes }: WriteTableResponse): void {
  const counts = Object.entries({ added: rowsAdded, updated: rowsUpdated, deleted: rowsDeleted })
    .filter(([, count]) => count)
    .map(([verb, count]) => `${plural(count, "row")} ${verb}`);
  notify.success(`Wrote ${fullNameOf(name)}`, counts.join(", ") || "No row changed");
  for (const note of notes) notify.warning(`About ${fullNameOf(name)}`, note);
}

export function UploadDialog({
  onWritten,
  onClose,
}: {
  onWritten: (name: string) => void;
  onClose: () => void;
}) {
  const [file, setFile] = useState<File>();
  const [ownName, setOwnName] = useState<string>();
  const [mode, setMode] = useState<WriteMode>(WriteMode.ERROR_IF_EXISTS);
  const [keys, setKeys] = useState<string[]>([]);
  const [comment, setComment] = useState("");
  const [options, setOptions] = useState<FileOptions>();
  const [isUnreadable, setUnreadable] = useState(false);
  const typed = ownName ?? (file ? nameFromFile(file) : "");
  const hasKeys = mode === WriteMode.UPSERT || mode === WriteMode.DELETE;

  async function write() {
    if (!file) return;
    const name = managedName("tables", typed);
    const settings = { name, mode, keyColumns: hasKeys ? keys : [], comment, fileName: file.name, options };
    try {
      announce(name, await upload(TableService.method.writeTable, settings, file));
    } catch (error) {
      setUnreadable(hasCode(error, Code.InvalidArgument));
      throw error;
    }
    onWritten(name);
  }

  return (
    <FormDialog
      title="Upload a table"
      description="A CSV, JSON Lines or Parquet file becomes one version of a managed Delta table."
      submitLabel="Upload"
      disabled={!file || !typed.trim()}
      onSubmit={write}
      onClose={onClose}
    >
      <FileField label="File" accept={DATA_FILES} onChange={setFile} />
      <ManagedNameField value={typed} onChange={setOwnName} />
      <SelectField label="If the table exists" value={mode} options={MODES} onChange={setMode} />
      {hasKeys && <ListField label="Key columns" required value={keys} onChange={setKeys} />}
      <TextField label="Comment" value={comment} onChange={setComment} />
      <Disclosure title="How to read the file" wanted={isUnreadable}>
        <FileOptionsFields value={options} onChange={setOptions} />
      </Disclosure>
    </FormDialog>
  );
}
