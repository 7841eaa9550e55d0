import { ArrowRight, Code, Hammer, RefreshCw, CircleStop } from "lucide-react";
import { useRef, useState } from "react";
import { OnboardingService, type OnboardedTap, type Onboarding } from "@proto/onboarding_pb";
import { BuildStatus } from "@proto/onboarding_run_pb";
import { RunService } from "@proto/run_pb";
import { call, refreshAll, resourceName, useAction } from "@/api";
import { paths } from "@/app/paths";
import {
  Button,
  DataTable,
  Dialog,
  EmptyState,
  IconButton,
  LinkButton,
  Notice,
  plural,
  ResourceLink,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { BuildBadge } from "./BuildBadge";
import styles from "./onboard.module.css";
import { choose, isBuilding, titleOf, type StepProps } from "./onboarding";
import { Script } from "./Script";
import { SecretChoice } from "./SecretChoice";
import { filledIn, SharedParameters } from "./SharedParameters";
import { Step } from "./Step";

export function BuildStep({ onboarding, onNext }: StepProps) {
  const { name, taps, lastBuild } = onboarding;
  const [choices, setChoices] = useState({ secret: onboarding.secret, parameters: onboarding.parameters });
  const [isChanged, setChanged] = useState(false);
  const table = useRef<HTMLDivElement>(null);
  const building = isBuilding(onboarding);
  const working = taps.filter((tap) => tap.working).length;

  const record = () =>
    choose(onboarding, { ...choices, parameters: filledIn(choices.parameters) }, ["secret", "parameters"]);
  // Kept for whoever comes back later. What is half typed is refused, and only a build says so.
  const keep = useAction(record, { inlineError: true, readOnly: true });
  const build = useAction(
    async (datasets: string[]) => {
      await record();
      if (datasets.length === 0) setChanged(false);
      await call(OnboardingService.method.buildOnboarding, { name, datasets });
      await refreshAll();
      table.current?.scrollIntoView({ block: "center" });
    },
    { inlineError: true },
  );
  const cancel = useAction(() => call(RunService.method.cancelRun, { name: lastBuild?.name }));
  function change(apply: (earlier: typeof choices) => typeof choices) {
    setChoices(apply);
    setChanged(true);
  }

  const buttons = building ? (
    <Button icon={CircleStop} busy={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel the build
    </Button>
  ) : (
    <>
      <Button
        variant={working > 0 && !isChanged ? "secondary" : "primary"}
        icon={Hammer}
        busy={build.isPending}
        onClick={() => build.mutate([])}
      >
        {lastBuild ? "Build again" : "Build all"}
      </Button>
      {working > 0 && (
        <Button variant={isChanged ? "secondary" : "primary"} onClick={onNext}>
          Continue <ArrowRight />
        </Button>
      )}
    </>
  );
  return (
    <Step
      title="Build the taps"
      hint="Each script is written, tested, repaired if need be, and saved disabled."
      note={lastBuild && `${working} of ${plural(taps.length, "tap")} working`}
      error={build.error}
      buttons={buttons}
    >
      {onboarding.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      <fieldset
        className={styles.inputs}
        aria-label="Parameters and credentials"
        disabled={building}
        onBlur={() => isChanged && keep.mutate()}
      >
        <SharedParameters
          onboarding={onboarding}
          value={choices.parameters}
          onChange={(key, value) =>
            change((it) => ({ ...it, parameters: { ...it.parameters, [key]: value } }))
          }
        />
        <SecretChoice
          keys={onboarding.needs?.secretKeys ?? []}
          proposed={onboarding.label.toLowerCase()}
          value={choices.secret}
          onChange={(secret) => change((it) => ({ ...it, secret }))}
        />
      </fieldset>
      <div ref={table}>
        <Builds onboarding={onboarding} onRebuild={(dataset) => build.mutate([dataset])} />
      </div>
    </Step>
  );
}

function describeBuild({ build, working }: OnboardedTap): string {
  if (!build) return "";
  if (build.status === BuildStatus.FAILED && working)
    return `The tap works as it is now. Its last build failed: ${build.message}`;
  const repairs = build.repairs > 0 ? `, after ${plural(build.repairs, "repair")}` : "";
  if (build.status === BuildStatus.BUILT)
    return `Its test fetched ${plural(build.recordCount, "record")}${repairs}.`;
  return build.message || (build.repairs > 0 ? `Repair ${build.repairs} of 3` : "");
}

function Builds({ onboarding, onRebuild }: { onboarding: Onboarding; onRebuild: (dataset: string) => void }) {
  const dialog = useDialog();
  const read = (tap: OnboardedTap) =>
    dialog.show(
      <Dialog
        title={`Script of ${tap.tap}`}
        size="wide"
        footer={<LinkButton to={paths.tap(resourceName("taps", tap.tap))}>Edit the tap</LinkButton>}
        onClose={dialog.close}
      >
        <Script tap={tap} />
      </Dialog>,
    );
  const actions = (tap: OnboardedTap) => (
    <span className="row">
      {tap.scriptDigest && (
        <IconButton
          size="small"
          icon={Code}
          label={`Read the script of ${tap.tap}`}
          onClick={() => read(tap)}
        />
      )}
      {tap.build && !isBuilding(onboarding) && (
        <IconButton
          size="small"
          icon={RefreshCw}
          label={`Build ${tap.tap} anew`}
          onClick={() => onRebuild(tap.dataset)}
        />
      )}
    </span>
  );
  return (
    <>
      <DataTable
        label="Taps"
        rows={onboarding.taps}
        rowKey={({ dataset }) => dataset}
        columns={[
          { header: "Dataset", width: "22%", cell: ({ dataset }) => titleOf(onboarding, dataset) },
          {
            header: "Tap",
            width: "22%",
            cell: ({ tap, scriptDigest }) => (
              <ResourceLink name={scriptDigest ? resourceName("taps", tap) : tap} />
            ),
          },
          {
            header: "Status",
            width: 125,
            cell: ({ build }) => <BuildBadge status={build?.status ?? BuildStatus.UNSPECIFIED} />,
          },
          { header: "Result", wrap: true, cell: describeBuild },
          { header: "Actions", hideHeader: true, width: 88, align: "end", cell: actions },
        ]}
        empty={<EmptyState title="No dataset is selected" />}
      />
      {dialog.shown}
    </>
  );
}
