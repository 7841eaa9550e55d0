import { Sparkles } from "lucide-react";
import { useState } from "react";
import { useParams } from "react-router";
import { OnboardingService, OnboardingStep, type Onboarding } from "@proto/onboarding_pb";
import { resourceName, useRpc } from "@/api";
import { Loaded, Page, useParam, useSetParams } from "@/ui";
import { Steps } from "@/ui/Steps";
import { WHILE_RUNNING } from "../items/run-state";
import { BuildStep } from "./BuildStep";
import { DatasetsStep } from "./DatasetsStep";
import { isBuilding, isRunning, readyTaps, STEPS } from "./onboarding";
import { PipelinesStep } from "./PipelinesStep";
import { RunStep } from "./RunStep";
import { ScheduleStep } from "./ScheduleStep";
import { SourceStep } from "./SourceStep";

const VIEWS = {
  source: SourceStep,
  datasets: DatasetsStep,
  build: BuildStep,
  pipelines: PipelinesStep,
  schedule: ScheduleStep,
  run: RunStep,
};

export function OnboardingPage() {
  const { id = "" } = useParams();
  const query = useRpc(
    OnboardingService.method.getOnboarding,
    { name: resourceName("onboardings", id) },
    { poll: (it) => it !== undefined && (isBuilding(it) || it.taps.some(isRunning)) && WHILE_RUNNING },
  );
  return (
    <Page
      title={query.data ? `Onboard ${query.data.label}` : id}
      icon={Sparkles}
      crumbs={[{ label: "Onboard", to: "/onboard" }]}
      description={query.data?.source || "No source has been chosen yet."}
    >
      <Loaded query={query}>{(onboarding) => <Wizard key={onboarding.id} onboarding={onboarding} />}</Loaded>
    </Page>
  );
}

/** The last step that has something to work on. A tap that fails does not hold up the others. */
function furthestStep(onboarding: Onboarding): OnboardingStep {
  if (isBuilding(onboarding)) return OnboardingStep.BUILD;
  if (readyTaps(onboarding).length > 0) return OnboardingStep.RUN;
  return onboarding.taps.some(({ working }) => working) ? OnboardingStep.PIPELINES : onboarding.step;
}

function Wizard({ onboarding }: { onboarding: Onboarding }) {
  const setParams = useSetParams();
  const furthest = furthestStep(onboarding);
  // It opens where work is left, and then moves on only when asked to.
  const [resumed] = useState(onboarding.step);
  const [wanted] = useParam("step");
  const number = Math.min(STEPS.find(({ id }) => id === wanted)?.step ?? resumed, furthest);
  const current = STEPS[number - 1] ?? STEPS[0];
  const View = VIEWS[current.id];
  return (
    <>
      <Steps
        steps={STEPS.map(({ title }) => title)}
        current={number - 1}
        reachable={furthest - 1}
        done={onboarding.step - 1}
      />
      <View onboarding={onboarding} onNext={() => setParams({ step: STEPS[number]?.id }, { push: true })} />
    </>
  );
}
