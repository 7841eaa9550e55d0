import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  DatasetSettingsSchema,
  OnboardingService,
  OnboardingStep,
  type DatasetSettings,
  type OnboardedTap,
  type Onboarding,
  type OnboardingSchema,
} from "@proto/onboarding_pb";
import { call } from "@/api";
import { queryClient, keyOf } from "@/api/hooks";
import { isActive } from "@/ui";

export const STEPS = [
  { step: OnboardingStep.SOURCE, id: "source", title: "Source" },
  { step: OnboardingStep.SELECT, id: "datasets", title: "Datasets" },
  { step: OnboardingStep.BUILD, id: "build", title: "Build" },
  { step: OnboardingStep.PIPELINES, id: "pipelines", title: "Pipelines" },
  { step: OnboardingStep.SCHEDULE, id: "schedule", title: "Schedule" },
  { step: OnboardingStep.RUN, id: "run", title: "Run" },
] as const;

export interface StepProps {
  onboarding: Onboarding;
  /** Goes on to the next step. */
  onNext: () => void;
}

type Choices = Exclude<MessageInitShape<typeof OnboardingSchema>, Onboarding>;

/** Puts a reply on the screen at once, so that the next step starts from it. */
export async function adopt(reply: Promise<Onboarding>): Promise<Onboarding> {
  const onboarding = await reply;
  const queryKey = keyOf(OnboardingService.method.getOnboarding, { name: onboarding.name });
  await queryClient.cancelQueries({ queryKey });
  queryClient.setQueryData(queryKey, onboarding);
  return onboarding;
}

let lastChoice: Promise<unknown> = Promise.resolve();

/** Records choices. Quick clicks reach the server in their order. */
export function choose({ name }: Onboarding, choices: Choices, paths: string[]): Promise<Onboarding> {
  const request = { onboarding: { ...choices, name }, updateMask: { paths } };
  const chosen = lastChoice.then(() => adopt(call(OnboardingService.method.updateOnboarding, request)));
  lastChoice = chosen.catch(() => {});
  return chosen;
}

/** A dataset's own settings, with some changed. */
export function settingsWith(
  { settings }: Onboarding,
  dataset: string,
  changes: Partial<DatasetSettings>,
): DatasetSettings {
  return { ...create(DatasetSettingsSchema), ...settings[dataset], ...changes };
}

export function titleOf({ datasets }: Onboarding, dataset: string): string {
  return datasets.find(({ id }) => id === dataset)?.title || dataset;
}

export function isBuilding({ lastBuild }: Onboarding): boolean {
  return lastBuild !== undefined && isActive(lastBuild.state);
}

export function isRunning({ lastRun }: OnboardedTap): boolean {
  return lastRun !== undefined && isActive(lastRun.state);
}

/** Those that can be scheduled and run. */
export function readyTaps({ taps }: Onboarding): OnboardedTap[] {
  return taps.filter(({ working, pipeline }) => working && pipeline);
}
