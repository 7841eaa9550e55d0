import { CirclePlay } from "lucide-react";
import { RunService } from "@proto/run_pb";
import { usePaged } from "@/api";
import { EmptyState } from "@/ui";
import { RunsTable } from "../runs/RunsTable";

export function ItemRuns({ item, children }: { item: string; children: string }) {
  const list = usePaged(RunService.method.listRuns, { parent: item }, (page) => page.runs, { poll: 3000 });
  return (
    <RunsTable
      list={list}
      empty={
        <EmptyState icon={CirclePlay} title="No runs yet">
          {children}
        </EmptyState>
      }
    />
  );
}
