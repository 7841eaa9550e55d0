import { useState } from "react";
import { EnablingService, LandingState, type EnableOrder } from "@proto/enabling_service_pb";
import type { Label } from "@proto/label_pb";
import type { Run } from "@proto/run_pb";
import { call, lastPart, useRpc } from "@/api";
import {
  Badge,
  Checkbox,
  DataTable,
  EmptyState,
  enumLabel,
  FormDialog,
  Loaded,
  Notice,
  type Tone,
} from "@/ui";
import { AmountField } from "../items/typed-fields";
import { TestBadge } from "../taps/TestResult";

const TONES: Partial<Record<LandingState, Tone>> = {
  [LandingState.RUNNING]: "accent",
  [LandingState.LANDED]: "success",
  [LandingState.EMPTY]: "warning",
  [LandingState.FAILED]: "danger",
};

interface EnableDialogProps {
  label: Label;
  onStarted: (run: Run) => void;
  onClose: () => void;
}

export function EnableDialog({ label: { name }, onStarted, onClose }: EnableDialogProps) {
  const order = useRpc(EnablingService.method.getEnableOrder, { name });
  const [minutes, setMinutes] = useState<number>();
  const [rerun, setRerun] = useState(false);
  async function start() {
    const landingTimeout = minutes === undefined ? undefined : { seconds: BigInt(minutes * 60) };
    onStarted(await call(EnablingService.method.enableLabel, { name, landingTimeout, rerun }));
  }
  return (
    <FormDialog
      title={`Enable ${lastPart(name)} in order`}
      description="Each tap is tested if need be, enabled and run once. Its readers start when its data has landed."
      size="wide"
      submitLabel="Start"
      disabled={order.data?.cycles.length !== 0}
      onSubmit={start}
      onClose={onClose}
    >
      <Loaded query={order}>{(order) => <Order order={order} />}</Loaded>
      <div className="columns">
        <AmountField
          label="Minutes to wait for each tap's data"
          placeholder="30"
          max={1440}
          value={minutes}
          onChange={setMinutes}
        />
        <div />
      </div>
      <Checkbox
        label="Also run taps that are enabled and have landed data"
        checked={rerun}
        onChange={setRerun}
      />
    </FormDialog>
  );
}

function Order({ order: { levels, cycles, unordered } }: { order: EnableOrder }) {
  const rows = [
    ...levels.flatMap(({ taps }, place) => taps.map((tap) => ({ ...tap, level: String(place + 1) }))),
    ...unordered.map((tap) => ({ ...tap, level: "—" })),
  ];
  return (
    <>
      {cycles.map(({ taps }) => (
        <Notice key={taps.join()} tone="danger" title={`A cycle: ${taps.join(", ")}`}>
          Each of these waits for another of them. Change what one reads from.
        </Notice>
      ))}
      <DataTable
        label="Order"
        rows={rows}
        rowKey={({ tap }) => tap}
        columns={[
          { header: "Level", width: 65, cell: ({ level }) => level },
          { header: "Tap", cell: ({ tap }) => <strong>{tap}</strong> },
          { header: "Test", width: 125, cell: ({ testPassed }) => <TestBadge passed={testPassed} /> },
          {
            header: "Data",
            width: 105,
            cell: ({ landing }) => <Badge tone={TONES[landing]}>{enumLabel(LandingState, landing)}</Badge>,
          },
          {
            header: "Waits for",
            wrap: true,
            cell: ({ waitsFor }) => waitsFor.join(", ") || <span className="muted">—</span>,
          },
        ]}
        empty={<EmptyState title="The label has no taps" />}
      />
    </>
  );
}
