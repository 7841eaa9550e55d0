import { Ban, CircleCheck, CircleDashed, CircleX } from "lucide-react";
import type { Catalog } from "@proto/catalog_pb";
import type { ConnectionStatus } from "@proto/connection_pb";
import { Badge, Notice } from "@/ui";

export function CatalogStatus({ catalog: { inUse, status } }: { catalog: Catalog }) {
  if (!inUse) return <Badge icon={Ban}>Disabled</Badge>;
  if (!status) return <Badge icon={CircleDashed}>Not tested</Badge>;
  return (
    <Badge
      tone={status.ok ? "success" : "danger"}
      icon={status.ok ? CircleCheck : CircleX}
      title={status.message}
    >
      {status.ok ? "Connected" : "Failing"}
    </Badge>
  );
}

export function TestResult({ status }: { status: ConnectionStatus | undefined }) {
  if (!status) return null;
  return status.ok ? (
    <Notice tone="success" title="The connection works" />
  ) : (
    <Notice tone="danger" title="The connection failed">
      {status.message}
    </Notice>
  );
}
