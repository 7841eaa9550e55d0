import { useState } from "react";
import type { FileOptions } from "@proto/data_pb";
import { PipelineDeletion, PipelineService, type Pipeline } from "@proto/pipeline_pb";
import { call, lastPart, upload } from "@/api";
import { Checkbox, ConfirmDialog, FileField, FormDialog, notify, plural } from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import type { DeletionProps } from "../items/deletion";
import { DATA_FILES, FileOptionsFields } from "../items/FileOptionsFields";

const DELETIONS = [
  {
    what: PipelineDeletion.CONFIG_AND_DATA,
    label: "Config and data",
    hint: "The pipeline, and the table that it made.",
  },
  {
    what: PipelineDeletion.DATA_ONLY,
    label: "Data only",
    hint: "Empties the destination, and keeps the pipeline.",
  },
  {
    what: PipelineDeletion.CONFIG_ONLY,
    label: "Config only",
    hint: "The pipeline goes, and its data stays.",
  },
];

export function LoadDialog({ pipeline, onClose }: { pipeline: Pipeline; onClose: () => void }) {
  const [file, setFile] = useState<File>();
  const [options, setOptions] = useState<FileOptions>();
  async function load() {
    if (!file) return;
    const settings = { name: pipeline.name, fileName: file.name, options };
    const { result } = await upload(PipelineService.method.loadPipeline, settings, file);
    notify.success(`Landed ${plural(result?.rowsLanded ?? 0, "row")}`);
  }
  return (
    <FormDialog
      title="Load a file"
      description="Its rows are checked, transformed and landed as the saved pipeline says."
      submitLabel="Load"
      disabled={!file}
      onSubmit={load}
      onClose={onClose}
    >
      <FileField label="File" accept={DATA_FILES} onChange={setFile} />
      <Disclosure title="How to read the file">
        <FileOptionsFields value={options ?? pipeline.fileOptions} onChange={setOptions} />
      </Disclosure>
    </FormDialog>
  );
}

export function DeletePipelineDialog({ name, onDeleted, onClose }: DeletionProps) {
  const [chosen, setChosen] = useState(PipelineDeletion.CONFIG_AND_DATA);
  const stays = chosen === PipelineDeletion.DATA_ONLY;
  async function remove() {
    const { warnings } = await call(PipelineService.method.deletePipeline, { name, what: chosen });
    for (const warning of warnings) notify.warning(`Pipeline ${lastPart(name)}`, warning);
    if (!stays) await onDeleted?.();
  }
  return (
    <ConfirmDialog
      title={`Delete pipeline ${lastPart(name)}?`}
      submitLabel="Delete"
      success={`Deleted ${stays ? "the data of " : ""}pipeline ${lastPart(name)}`}
      onSubmit={remove}
      onClose={onClose}
    >
      <div role="radiogroup" aria-label="What to delete" className="stack tight">
        {DELETIONS.map(({ what, ...texts }) => (
          <Checkbox
            key={what}
            type="radio"
            name="what"
            checked={what === chosen}
            onChange={() => setChosen(what)}
            {...texts}
          />
        ))}
      </div>
    </ConfirmDialog>
  );
}
