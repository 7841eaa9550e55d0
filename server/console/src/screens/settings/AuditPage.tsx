import { timestampFromDate, type Timestamp } from "@bufbuild/protobuf/wkt";
import { ScrollText } from "lucide-react";
import { useLocation } from "react-router";
import { AuditOutcome, AuditService, type AuditEntry } from "@proto/audit_pb";
import { collectionOf, fullNameOf, namespaceName, parent, splitFullName, usePaged } from "@/api";
import {
  Badge,
  DataTable,
  EmptyState,
  enumLabel,
  formatTime,
  Page,
  SelectField,
  TextField,
  useDebounced,
  useSetParams,
  type TableColumn,
  type Tone,
} from "@/ui";
import { objectKind } from "./GrantDialog";
import styles from "./settings.module.css";

const OUTCOMES: Record<string, AuditOutcome> = {
  succeeded: AuditOutcome.SUCCEEDED,
  denied: AuditOutcome.DENIED,
  failed: AuditOutcome.FAILED,
};
const TONES: Partial<Record<AuditOutcome, Tone>> = {
  [AuditOutcome.SUCCEEDED]: "success",
  [AuditOutcome.FAILED]: "warning",
};

const COLUMNS: TableColumn<AuditEntry>[] = [
  {
    header: "Time",
    width: 200,
    cell: ({ entryTime }) => <span className="numeric">{entryTime && formatTime(entryTime)}</span>,
  },
  { header: "Actor", width: 100, cell: ({ actor }) => actor },
  { header: "Action", width: 170, cell: ({ action }) => <code>{action}</code> },
  {
    header: "Object",
    wrap: true,
    cell: ({ object, detail }) => (
      <>
        {object && (
          <span title={object}>
            <span className="muted">{objectKind(collectionOf(object))}</span> {fullNameOf(object)}
          </span>
        )}
        {detail && <div className="muted small">{detail}</div>}
      </>
    ),
  },
  {
    header: "Outcome",
    width: 110,
    cell: ({ outcome, reason }) => (
      <Badge tone={TONES[outcome] ?? "danger"} title={reason}>
        {enumLabel(AuditOutcome, outcome)}
      </Badge>
    ),
  },
];

/** The start of a day in the reader's time zone, or of one that follows it. */
function startOf(day: string | null, daysLater = 0): Timestamp | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return Number.isNaN(date.getTime()) ? undefined : timestampFromDate(date);
}

/** A catalog or schema as people type it, or a resource name with or without its metalake. */
function objectOf(typed: string): string {
  if (!typed || typed.startsWith("metalakes/")) return typed;
  return typed.includes("/") ? `${parent}/${typed}` : namespaceName(splitFullName(typed));
}

function filterOf(params: URLSearchParams) {
  const text = (key: string) => params.get(key)?.trim() ?? "";
  return {
    actor: text("actor"),
    action: text("action"),
    object: objectOf(text("object")),
    outcome: OUTCOMES[text("outcome")],
    startTime: startOf(params.get("from")),
    endTime: startOf(params.get("to"), 1),
  };
}

export function AuditPage() {
  const { search } = useLocation();
  const setParams = useSetParams();
  const filter = filterOf(new URLSearchParams(useDebounced(search)));
  const list = usePaged(AuditService.method.listAuditEntries, { parent, filter }, (page) => page.entries, {
    keepPrevious: true,
  });
  const field = (key: string) => ({
    value: new URLSearchParams(search).get(key) ?? "",
    onChange: (value: string) => setParams({ [key]: value }),
  });
  const seen = (key: "actor" | "action") => [...new Set(list.items.map((entry) => entry[key]))].sort();
  const outcomes = Object.entries(OUTCOMES).map(([value, outcome]) => ({
    value,
    label: enumLabel(AuditOutcome, outcome),
  }));
  return (
    <Page fill title="Audit log" description="Every change and every denial, newest first.">
      <div className={styles.filters}>
        <TextField label="Actor" placeholder="Anyone" suggestions={seen("actor")} {...field("actor")} />
        <TextField label="Action" placeholder="Any" suggestions={seen("action")} {...field("action")} />
        <TextField
          label="Object"
          placeholder="shop, or roles/r"
          title="A catalog, a schema, or a resource name. It matches what is beneath it too."
          {...field("object")}
        />
        <SelectField
          label="Outcome"
          options={[{ value: "", label: "Any" }, ...outcomes]}
          {...field("outcome")}
        />
        <TextField label="From" type="date" {...field("from")} />
        <TextField label="To" type="date" {...field("to")} />
      </div>
      <DataTable
        fill
        label="Audit log"
        list={list}
        rowKey={({ sequence }) => String(sequence)}
        columns={COLUMNS}
        empty={
          <EmptyState
            icon={ScrollText}
            title={search ? "No entry matches these filters" : "Nothing has been recorded yet"}
          >
            {search && "An actor and an action must be given in full, such as DeleteCatalog."}
          </EmptyState>
        }
      />
    </Page>
  );
}
