import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ArchiveService, RestoreMode } from "@proto/archive_pb";
import { call, lastPart, parent } from "@/api";
import { Checkbox, ErrorNotice, FileField, FormDialog, Loading, Notice, TextField, useDebounced } from "@/ui";
import { needsOf, outcomeOf } from "./archives";
import { describeCounts } from "./counts";
import { Findings } from "./ReportList";
import { describeItem, report } from "./reports";

export function RestoreDialog({
  onRestored,
  onClose,
}: {
  onRestored: (label: string) => void;
  onClose: () => void;
}) {
  const [file, setFile] = useState<File>();
  const [labelId, setLabelId] = useState("");
  const [overwrites, setOverwrites] = useState(false);
  const [confirm, setConfirm] = useState("");
  const [noState, setNoState] = useState(false);
  const [regenerateScripts, setRegenerateScripts] = useState(false);
  const mode = overwrites ? RestoreMode.OVERWRITE : RestoreMode.CREATE;
  const settledId = useDebounced(labelId, 300);

  async function restore(validateOnly: boolean) {
    const archive = new Uint8Array((await file?.arrayBuffer()) ?? []);
    const request = {
      parent,
      archive,
      labelId: settledId,
      mode,
      confirm,
      noState,
      regenerateScripts,
      validateOnly,
    };
    return call(ArchiveService.method.restoreLabel, request);
  }
  const trial = useQuery({
    queryKey: ["archive", file?.name, file?.size, file?.lastModified, settledId, mode, regenerateScripts],
    queryFn: () => restore(true),
    enabled: file !== undefined,
    gcTime: 0,
  });
  const plan = trial.data;
  const target = plan && lastPart(plan.label);
  const isReady = plan?.clashes.length === 0 && labelId === settledId && (!overwrites || confirm === target);

  async function submit() {
    const reply = await restore(false);
    report(`Imported ${lastPart(reply.label)}, with ${describeCounts(reply.counts)}`, outcomeOf(reply));
    onRestored(lastPart(reply.label));
  }

  return (
    <FormDialog
      title="Import a label"
      description="Its taps come back disabled, and its schedules paused."
      submitLabel={overwrites ? "Overwrite" : "Import"}
      danger={overwrites}
      disabled={!isReady}
      onSubmit={submit}
      onClose={onClose}
    >
      <FileField label="Archive" accept=".zip" onChange={setFile} />
      <TextField
        label="Name"
        placeholder={target ?? "The one in the archive"}
        value={labelId}
        onChange={setLabelId}
      />
      <div className="stack tight">
        <Checkbox
          label="Overwrite the label if it exists"
          hint="Its items become the archive's. Rows that have landed stay."
          checked={overwrites}
          onChange={setOverwrites}
        />
        <Checkbox
          label="Leave the cursors out"
          hint="Each tap fetches from the start."
          checked={noState}
          onChange={setNoState}
        />
        <Checkbox
          label="Generate rules and transforms anew"
          hint="The code model writes those that have an instruction."
          checked={regenerateScripts}
          onChange={setRegenerateScripts}
        />
      </div>
      {trial.isLoading && <Loading label="Checking" />}
      <ErrorNotice error={trial.error} />
      {plan && (
        <Notice
          tone={plan.clashes.length > 0 ? "danger" : "info"}
          title={`The archive has ${describeCounts(plan.counts)}`}
        >
          <Findings
            findings={[
              { heading: "These names are taken, and an import never merges", lines: plan.clashes },
              { heading: "Overwriting deletes", lines: plan.deleted.map(describeItem) },
              ...needsOf(plan),
            ]}
          />
        </Notice>
      )}
      {overwrites && target && (
        <TextField label={`Type ${target} to confirm`} value={confirm} onChange={setConfirm} />
      )}
    </FormDialog>
  );
}
