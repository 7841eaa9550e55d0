import { create } from "@bufbuild/protobuf";
import { Play } from "lucide-react";
import { useState, type SyntheticEvent } from "react";
import { useNavigate } from "react-router";
import { IngestionService, type Ingestion } from "@proto/ingestion_pb";
import { RunService } from "@proto/run_pb";
import { ScheduleSchema, ScheduleService } from "@proto/schedule_pb";
import type { IngestionSource } from "@proto/source_pb";
import { call, lastPart, messageOf, parent, resourceName, useAction, violationsOf } from "@/api";
import { paths } from "@/app/paths";
import {
  Button,
  Card,
  describeSchedule,
  draftOf,
  ErrorNotice,
  Facts,
  LinkButton,
  notify,
  ScheduleEditor,
  scheduleOf,
  TextField,
  useParam,
  useSetParams,
} from "@/ui";
import { Steps } from "@/ui/Steps";
import { givenSettings, useProviders } from "../catalogs/providers";
import { LeaveGuard, SETTLED } from "../items/LeaveGuard";
import { LabelField } from "../items/name-fields";
import { FilterFields } from "./FilterFields";
import { usePreview } from "./preview";
import { PreviewPanel } from "./PreviewPanel";
import { SourceCards } from "./SourceCards";
import { sourceTitle, withoutSecrets } from "./sources";
import { SourcesStep } from "./SourcesStep";

const STEPS = ["Sources", "Filters", "Schedule", "Review"] as const;
const [SOURCES, FILTERS, SCHEDULE, REVIEW] = [0, 1, 2, 3];

export function Wizard({ saved, firstSources }: { saved?: Ingestion; firstSources: IngestionSource[] }) {
  const navigate = useNavigate();
  const providers = useProviders();
  const setParams = useSetParams();
  const [first] = useState(() => ({
    id: saved ? lastPart(saved.name) : "",
    comment: saved?.comment ?? "",
    label: saved?.label ?? "",
    sources: firstSources,
    schedule: draftOf(saved?.schedule),
    etag: saved?.etag,
  }));
  const [draft, setDraft] = useState(first);
  const change = (changes: Partial<typeof draft>) => setDraft({ ...draft, ...changes });
  const { id, comment, label, etag } = draft;

  const [wanted] = useParam("step");
  const hasSources = draft.sources.length > 0;
  const step =
    hasSources && id
      ? Math.max(
          STEPS.findIndex((it) => it.toLowerCase() === wanted),
          0,
        )
      : SOURCES;

  const name = resourceName("ingestions", id);
  const cadence = scheduleOf(draft.schedule);
  const sources = draft.sources.map((source) => {
    const provider = providers.find(source.provider);
    return provider
      ? { ...source, properties: givenSettings(provider, source.properties, source.connection) }
      : source;
  });
  const { preview, start, stop } = usePreview();
  const isPreviewed = JSON.stringify(preview?.sources) === JSON.stringify(sources);

  async function store() {
    const ingestion = { name, comment, label, sources, etag, schedule: cadence };
    if (!saved) return call(IngestionService.method.createIngestion, { parent, ingestionId: id, ingestion });
    const updated = await call(IngestionService.method.updateIngestion, { ingestion });
    // Leaving the schedule out keeps one that was set apart from the ingestion.
    if (!cadence && updated.schedule)
      await call(ScheduleService.method.deleteSchedule, { name: updated.schedule.name });
    return updated;
  }
  const save = useAction<"run" | "stay", Ingestion>(store, {
    inlineError: true,
    success: `Saved ${id}`,
    onSuccess: async (_, then) => {
      const warn = (error: unknown) =>
        void notify.error(`It is saved, but did not start: ${messageOf(error)}`);
      const run = then === "run" && (await call(RunService.method.startRun, { item: name }).catch(warn));
      await navigate(run ? paths.run(run.name) : paths.ingestion(name), { state: SETTLED });
    },
  });

  function prepare(to: number) {
    if (to === FILTERS && !isPreviewed) start(name, sources);
  }
  function go(to: number) {
    setParams({ step: STEPS[to]?.toLowerCase() }, { push: true });
    prepare(to);
  }
  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (step === REVIEW) save.mutate("run");
    else go(step + 1);
  }

  return (
    <form className="stack" onSubmit={submit}>
      {draft !== first && <LeaveGuard />}
      <Steps
        steps={STEPS}
        current={step}
        reachable={hasSources && id ? REVIEW : SOURCES}
        onChoose={prepare}
      />
      {step === SOURCES && (
        <>
          <div className="columns">
            <TextField
              label="Name"
              required
              disabled={Boolean(saved)}
              value={id}
              onChange={(id) => change({ id })}
            />
            <LabelField value={label} onChange={(label) => change({ label })} />
            <TextField label="Comment" value={comment} onChange={(comment) => change({ comment })} />
          </div>
          <SourcesStep
            sources={draft.sources}
            violations={violationsOf(save.error ?? (isPreviewed && preview?.error))}
            onChange={(sources) => {
              save.reset();
              change({ sources });
            }}
          />
        </>
      )}
      {step === FILTERS && (
        <>
          {draft.sources.map((source, place) => (
            <Card key={place} title={sourceTitle(source)}>
              <FilterFields
                source={source}
                onChange={(changes) =>
                  change({ sources: draft.sources.with(place, { ...source, ...changes }) })
                }
              />
            </Card>
          ))}
          <PreviewPanel
            preview={preview}
            isStale={preview !== undefined && !isPreviewed}
            onStart={() => start(name, sources)}
            onStop={stop}
          />
        </>
      )}
      {step === SCHEDULE && (
        <Card title="When it runs">
          <ScheduleEditor value={draft.schedule} onChange={(schedule) => change({ schedule })} />
        </Card>
      )}
      {step === REVIEW && (
        <>
          <Facts
            entries={[
              ["Name", id],
              ["Label", label],
              ["Comment", comment],
              [
                "Runs",
                cadence ? describeSchedule(create(ScheduleSchema, cadence)) : "Only when started by hand",
              ],
            ]}
          />
          <SourceCards
            sources={sources.map((source) => withoutSecrets(source, providers.find(source.provider)))}
          />
        </>
      )}
      <div className="sticky-footer">
        <ErrorNotice error={save.error} onDismiss={save.reset} />
        <div className="row">
          <LinkButton variant="ghost" to={saved ? paths.ingestion(name) : "/ingestions"}>
            Cancel
          </LinkButton>
          <Button className="push" disabled={step === SOURCES} onClick={() => go(step - 1)}>
            Back
          </Button>
          {step === REVIEW && (
            <Button busy={save.isPending && save.variables === "stay"} onClick={() => save.mutate("stay")}>
              Save
            </Button>
          )}
          <Button
            type="submit"
            variant="primary"
            icon={step === REVIEW ? Play : undefined}
            disabled={!hasSources}
            busy={save.isPending}
          >
            {step === REVIEW ? "Save and run" : "Next"}
          </Button>
        </div>
      </div>
    </form>
  );
}
