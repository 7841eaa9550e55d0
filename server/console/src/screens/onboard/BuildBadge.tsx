import { Ban, CircleCheck, CircleX, LoaderCircle } from "lucide-react";
import { BuildStatus } from "@proto/onboarding_run_pb";
import { enumLabel, StateBadge, type StateLook } from "@/ui";

const LOOKS: Partial<Record<BuildStatus, StateLook>> = {
  [BuildStatus.GENERATING]: ["accent", LoaderCircle],
  [BuildStatus.TESTING]: ["accent", LoaderCircle],
  [BuildStatus.REPAIRING]: ["warning", LoaderCircle],
  [BuildStatus.BUILT]: ["success", CircleCheck],
  [BuildStatus.FAILED]: ["danger", CircleX],
  [BuildStatus.CANCELLED]: ["neutral", Ban],
};

export function BuildBadge({ status }: { status: BuildStatus }) {
  return <StateBadge look={LOOKS[status]}>{enumLabel(BuildStatus, status) || "Not built"}</StateBadge>;
}
