import { create } from "@bufbuild/protobuf";
import { ArrowRight, Pencil } from "lucide-react";
import { useState } from "react";
import { OnboardingService, type OnboardedTap } from "@proto/onboarding_pb";
import { ScheduleSchema, type Schedule } from "@proto/schedule_pb";
import { call, resourceName, useAction } from "@/api";
import {
  Badge,
  Button,
  Card,
  Checkbox,
  DataTable,
  describeSchedule,
  Dialog,
  EmptyState,
  FormDialog,
  IconButton,
  plural,
  ResourceLink,
  Section,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import styles from "./onboard.module.css";
import { adopt, choose, readyTaps, settingsWith, type StepProps } from "./onboarding";
import { ScheduleChoice } from "./ScheduleChoice";
import { Script } from "./Script";
import { Step } from "./Step";

/** A tap's own choice to have none, whatever the others have. */
const NO_SCHEDULE = create(ScheduleSchema);

export function ScheduleStep({ onboarding, onNext }: StepProps) {
  const { name } = onboarding;
  const dialog = useDialog();
  const taps = readyTaps(onboarding);
  const [shared, setShared] = useState(onboarding.schedule);
  const [own, setOwn] = useState(
    () => new Map(taps.map(({ dataset }) => [dataset, onboarding.settings[dataset]?.schedule])),
  );
  const scheduleOf = ({ dataset }: OnboardedTap) => {
    const schedule = own.get(dataset) ?? shared;
    return schedule?.cadence.case ? schedule : undefined;
  };
  const scheduled = taps.filter(scheduleOf);
  const [paused, setPaused] = useState(scheduled.some((tap) => scheduleOf(tap)?.paused));
  const toEnable = paused ? [] : scheduled.filter(({ enabled }) => !enabled);

  async function apply() {
    const withPause = (schedule: Schedule | undefined) =>
      schedule?.cadence.case ? { ...schedule, paused } : schedule;
    const entries = [...own].map(
      ([id, it]) => [id, settingsWith(onboarding, id, { schedule: withPause(it) })] as const,
    );
    const paths = ["schedule", ...entries.map(([id]) => `settings.${id}`)];
    await choose(onboarding, { schedule: withPause(shared), settings: Object.fromEntries(entries) }, paths);
    const reviewedScripts = toEnable.map(({ scriptDigest }) => scriptDigest);
    await adopt(call(OnboardingService.method.scheduleOnboarding, { name, reviewedScripts }));
    onNext();
  }
  const finish = useAction(apply, { inlineError: true });
  const review = () =>
    dialog.show(
      <FormDialog
        title={`Read ${plural(toEnable.length, "script")} before enabling`}
        description="Once enabled, they run by themselves, with your rights and the secret."
        size="wide"
        submitLabel="Enable and schedule"
        onSubmit={apply}
        onClose={dialog.close}
      >
        {toEnable.map((tap) => (
          <Section key={tap.tap} title={tap.tap}>
            <Script tap={tap} />
          </Section>
        ))}
      </FormDialog>,
    );
  const edit = (tap: OnboardedTap) =>
    dialog.show(
      <OwnScheduleDialog
        name={name}
        tap={tap.tap}
        start={scheduleOf(tap)}
        onChosen={(schedule) => setOwn(new Map(own).set(tap.dataset, schedule))}
        onClose={dialog.close}
      />,
    );

  const when = (tap: OnboardedTap) => (
    <span className="row wrap">
      {describeSchedule(scheduleOf(tap) ?? NO_SCHEDULE)} {own.get(tap.dataset) && <Badge>Its own</Badge>}
    </span>
  );
  const verb =
    toEnable.length > 0
      ? "Review and enable"
      : scheduled.length > 0
        ? "Save the schedules"
        : "Continue without one";
  return (
    <Step
      title="Schedule the taps"
      hint="This is optional. An active schedule enables its tap, and a paused one does not."
      note={`${scheduled.length} of ${plural(taps.length, "tap")} with a schedule`}
      error={finish.error}
      buttons={
        <Button
          variant="primary"
          busy={finish.isPending}
          onClick={toEnable.length > 0 ? review : () => finish.mutate()}
        >
          {verb} <ArrowRight />
        </Button>
      }
    >
      <div className={styles.halves}>
        <Card
          title="For all taps"
          actions={
            scheduled.length > 0 && <Checkbox label="Save as paused" checked={paused} onChange={setPaused} />
          }
        >
          <ScheduleChoice name={name} value={shared} onChange={setShared} />
        </Card>
        <DataTable
          label="Schedules"
          rows={taps}
          rowKey={({ dataset }) => dataset}
          columns={[
            { header: "Tap", cell: ({ tap }) => <ResourceLink name={resourceName("taps", tap)} /> },
            { header: "Runs", wrap: true, cell: when },
            {
              header: "Actions",
              hideHeader: true,
              width: 52,
              cell: (tap) => (
                <IconButton
                  size="small"
                  icon={Pencil}
                  label={`Schedule of ${tap.tap}`}
                  onClick={() => edit(tap)}
                />
              ),
            },
          ]}
          empty={<EmptyState title="No tap has a pipeline yet" />}
        />
      </div>
      {dialog.shown}
    </Step>
  );
}

interface OwnScheduleProps {
  name: string;
  tap: string;
  start: Schedule | undefined;
  /** With nothing, the tap follows the others again. */
  onChosen: (schedule: Schedule | undefined) => void;
  onClose: () => void;
}

function OwnScheduleDialog({ name, tap, start, onChosen, onClose }: OwnScheduleProps) {
  const [schedule, setSchedule] = useState(start);
  function end(chosen: Schedule | undefined) {
    onChosen(chosen);
    onClose();
  }
  const buttons = (
    <>
      <Button onClick={() => end(undefined)}>Same as the others</Button>
      <Button variant="primary" onClick={() => end(schedule ?? NO_SCHEDULE)}>
        Keep
      </Button>
    </>
  );
  return (
    <Dialog title={`Schedule of ${tap}`} size="wide" footer={buttons} onClose={onClose}>
      <ScheduleChoice name={name} value={schedule} onChange={setSchedule} />
    </Dialog>
  );
}
