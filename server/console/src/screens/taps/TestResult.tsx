import { create } from "@bufbuild/protobuf";
import { CircleCheck, CircleDashed, CircleX, FlaskConical } from "lucide-react";
import { RowSchema, type Row } from "@proto/data_pb";
import type { TapTest } from "@proto/tap_pb";
import { ColumnSchema } from "@proto/types_pb";
import { Badge, CodeBlock, EmptyState, Notice, plural, RelativeTime, RowsGrid, Section } from "@/ui";

export function TestBadge({ passed }: { passed: boolean | undefined }) {
  if (passed === undefined) return <Badge icon={CircleDashed}>Not tested</Badge>;
  return (
    <Badge tone={passed ? "success" : "danger"} icon={passed ? CircleCheck : CircleX}>
      Test {passed ? "passed" : "failed"}
    </Badge>
  );
}

/** A long id would be rounded as a number, so it keeps its digits where the browser tells them. */
function exactly(_: string, value: unknown, context?: { source?: string }): unknown {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

function rowOf(record: string, columns: readonly string[]): Row {
  const values = new Map(Object.entries(JSON.parse(record, exactly) as object));
  const cells = columns.map((column) => {
    const value: unknown = values.get(column) ?? undefined;
    return { text: typeof value === "string" ? value : JSON.stringify(value) };
  });
  return create(RowSchema, { cells });
}

export function TestResult({ test }: { test: TapTest | undefined }) {
  if (!test) {
    return (
      <EmptyState icon={FlaskConical} title="Not tested as it is now">
        A test fetches a few records and lands nothing. The tap has to pass one before it can run.
      </EmptyState>
    );
  }
  const { passed, message, log, records, columns } = test;
  return (
    <>
      <Notice tone={passed ? "success" : "danger"} title={passed ? "The test passed" : "The test failed"}>
        {passed ? (
          <>
            It fetched {plural(test.recordCount, "record")} <RelativeTime time={test.time} />, and landed
            nothing.
          </>
        ) : (
          <span className="prose">{message}</span>
        )}
      </Notice>
      {records.length > 0 && (
        <RowsGrid
          label="Sample records"
          columns={columns.map((name) => create(ColumnSchema, { name }))}
          rows={records.map((record) => rowOf(record, columns))}
        />
      )}
      {log && (
        <Section title="Log">
          <CodeBlock label="Log of the test">{log}</CodeBlock>
        </Section>
      )}
    </>
  );
}
