import { Ban, CircleCheck, CircleDashed, CircleX, LoaderCircle, type LucideIcon } from "lucide-react";
import { BuildStatus } from "@proto/onboarding_run_pb";
import { Badge, enumLabel, type Tone } from "@/ui";

const LOOKS: Partial<Record<BuildStatus, [Tone, LucideIcon]>> = {
  [BuildStatus.GENERATING]: ["accent", LoaderCircle],
  [BuildStatus.TESTING]: ["accent", LoaderCircle],
  [BuildStatus.REPAIRING]: ["warning", LoaderCircle],
  [BuildStatus.BUILT]: ["success", CircleCheck],
  [BuildStatus.FAILED]: ["danger", CircleX],
  [BuildStatus.CANCELLED]: ["neutral", Ban],
};

export function BuildBadge({ status }: { status: BuildStatus }) {
  const [tone, icon] = LOOKS[status] ?? ["neutral", CircleDashed];
  return (
    <Badge tone={tone} icon={icon} spin={icon === LoaderCircle}>
      {enumLabel(BuildStatus, status) || "Not built"}
    </Badge>
  );
}
