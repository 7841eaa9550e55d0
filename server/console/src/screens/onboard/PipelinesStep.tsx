import { ArrowRight, Pencil } from "lucide-react";
import { useState } from "react";
import { OnboardingService, type OnboardedTap, type Onboarding } from "@proto/onboarding_pb";
import { LandingMode, type Pipeline } from "@proto/pipeline_pb";
import { call, lastPart, resourceName, useAction } from "@/api";
import {
  Badge,
  Button,
  Checkbox,
  DataTable,
  EmptyState,
  FormDialog,
  IconButton,
  plural,
  ResourceLink,
  TextField,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { PipelineFields } from "../pipelines/PipelineFields";
import { adopt, choose, settingsWith, titleOf, type StepProps } from "./onboarding";
import { Step } from "./Step";

export function PipelinesStep({ onboarding, onNext }: StepProps) {
  const dialog = useDialog();
  const taps = onboarding.taps.filter(({ working }) => working);
  const proposed = taps.filter(({ proposedPipeline }) => proposedPipeline);
  const notUpserts = proposed.filter((tap) => tap.proposedPipeline?.mode !== LandingMode.UPSERT);

  const truncate = useAction(
    ({ those, on }: { those: OnboardedTap[]; on: boolean }) => {
      const entries = those.map(
        ({ dataset }) => [dataset, settingsWith(onboarding, dataset, { truncate: on })] as const,
      );
      const paths = those.map(({ dataset }) => `settings.${dataset}`);
      return choose(onboarding, { settings: Object.fromEntries(entries) }, paths);
    },
    { readOnly: true },
  );
  const asked = truncate.isPending ? truncate.variables : undefined;
  const truncates = ({ dataset, proposedPipeline }: OnboardedTap) =>
    asked?.those.some((tap) => tap.dataset === dataset)
      ? asked.on
      : proposedPipeline?.mode === LandingMode.TRUNCATE;
  const create = useAction(
    () => adopt(call(OnboardingService.method.createOnboardingPipelines, { name: onboarding.name })),
    {
      inlineError: true,
      onSuccess: ({ taps }) => taps.every(({ proposedPipeline }) => !proposedPipeline) && onNext(),
    },
  );

  function mode(tap: OnboardedTap) {
    if (!tap.proposedPipeline) return <Badge tone="success">Created</Badge>;
    if (!notUpserts.includes(tap)) return <Badge>Upsert</Badge>;
    return (
      <Checkbox
        label="Truncate"
        checked={truncates(tap)}
        onChange={(on) => truncate.mutate({ those: [tap], on })}
      />
    );
  }
  const edit = ({ dataset, proposedPipeline }: OnboardedTap) =>
    proposedPipeline && (
      <IconButton
        size="small"
        icon={Pencil}
        label={`Edit pipeline ${lastPart(proposedPipeline.name)}`}
        onClick={() =>
          dialog.show(
            <ProposalDialog
              onboarding={onboarding}
              dataset={dataset}
              proposal={proposedPipeline}
              onClose={dialog.close}
            />,
          )
        }
      />
    );

  const buttons = (
    <>
      {proposed.length < taps.length && (
        <Button variant={proposed.length > 0 ? "secondary" : "primary"} onClick={onNext}>
          Continue <ArrowRight />
        </Button>
      )}
      {proposed.length > 0 && (
        <Button
          variant="primary"
          busy={create.isPending || truncate.isPending}
          onClick={() => create.mutate()}
        >
          Create {plural(proposed.length, "pipeline")} <ArrowRight />
        </Button>
      )}
    </>
  );
  return (
    <Step
      title="Create the pipelines"
      hint="Each working tap gets one. With truncate, a run replaces the table's rows; without, it adds to them."
      tools={
        notUpserts.length > 1 && (
          <Checkbox
            label="Truncate for all"
            checked={notUpserts.every(truncates)}
            onChange={(on) => truncate.mutate({ those: notUpserts, on })}
          />
        )
      }
      error={create.error}
      buttons={buttons}
    >
      <DataTable
        label="Pipelines"
        rows={taps}
        rowKey={({ dataset }) => dataset}
        columns={[
          { header: "Dataset", cell: ({ dataset }) => titleOf(onboarding, dataset) },
          {
            header: "Pipeline",
            cell: ({ pipeline, proposedPipeline }) =>
              proposedPipeline ? (
                lastPart(proposedPipeline.name)
              ) : (
                <ResourceLink name={resourceName("pipelines", pipeline)} />
              ),
          },
          { header: "Lands in", width: "30%", cell: ({ table }) => <code>{table}</code> },
          proposed.some(({ problem }) => problem) && {
            header: "Problem",
            wrap: true,
            cell: ({ problem, proposedPipeline }) => proposedPipeline && problem,
          },
          { header: "Mode", width: 125, cell: mode },
          { header: "Actions", hideHeader: true, width: 52, cell: edit },
        ]}
        empty={<EmptyState title="No tap works yet" />}
      />
      {dialog.shown}
    </Step>
  );
}

interface ProposalDialogProps {
  onboarding: Onboarding;
  dataset: string;
  proposal: Pipeline;
  onClose: () => void;
}

function ProposalDialog({ onboarding, dataset, proposal, onClose }: ProposalDialogProps) {
  const [id, setId] = useState(lastPart(proposal.name));
  const [edits, setEdits] = useState<Partial<Pipeline>>({});
  function save() {
    // The mode is recorded only if it was chosen, since a table that is named here may hold others' rows.
    const mode = edits.mode ?? onboarding.settings[dataset]?.pipeline?.mode ?? LandingMode.UNSPECIFIED;
    const pipeline = { ...proposal, ...edits, name: id, mode };
    const settings = settingsWith(onboarding, dataset, {
      pipeline,
      ...(edits.mode && { truncate: undefined }),
    });
    return choose(onboarding, { settings: { [dataset]: settings } }, [`settings.${dataset}`]);
  }
  return (
    <FormDialog
      title={`Pipeline for ${titleOf(onboarding, dataset)}`}
      size="wide"
      submitLabel="Keep"
      onSubmit={save}
      onClose={onClose}
    >
      <PipelineFields
        id={id}
        value={{ ...proposal, ...edits }}
        onChange={(changes) => setEdits({ ...edits, ...changes })}
      >
        <TextField label="Name" required mono value={id} onChange={setId} />
      </PipelineFields>
    </FormDialog>
  );
}
