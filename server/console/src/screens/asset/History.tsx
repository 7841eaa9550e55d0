import { GitCompareArrows, History as HistoryIcon } from "lucide-react";
import { Link } from "react-router";
import { ChangeType, type Change } from "@proto/change_pb";
import { HistoryService, type AssetDiff } from "@proto/history_pb";
import { lastPart, usePaged } from "@/api";
import { paths } from "@/app/paths";
import {
  Badge,
  Button,
  Card,
  DataTable,
  Dialog,
  EmptyState,
  enumLabel,
  formatTime,
  RelativeTime,
  SelectField,
  useParam,
  useSetParams,
  type TableColumn,
} from "@/ui";
import { Comparison } from "./Comparison";
import { describeDiff } from "./differences";

const MOST_PHRASES = 4;
/** The changes that leave a new definition. */
const DEFINING = [ChangeType.ADDED, ChangeType.ALTERED, ChangeType.RENAMED, ChangeType.REPLACED];

function Phrases({ diff }: { diff: AssetDiff }) {
  const phrases = describeDiff(diff);
  return (
    <>
      {phrases.slice(0, MOST_PHRASES).map((phrase) => (
        <div key={phrase}>{phrase}</div>
      ))}
      {phrases.length > MOST_PHRASES && <div className="muted">and {phrases.length - MOST_PHRASES} more</div>}
    </>
  );
}

const COLUMNS: TableColumn<AssetDiff>[] = [
  { header: "When", width: 140, cell: ({ change }) => <RelativeTime time={change?.changeTime} /> },
  { header: "Change", wrap: true, cell: (diff) => <Phrases diff={diff} /> },
  {
    header: "Effect",
    hideHeader: true,
    width: 96,
    cell: ({ breaking }) => breaking && <Badge tone="danger">Breaking</Badge>,
  },
  { header: "By", width: 130, cell: ({ change }) => <span className="muted">{change?.actor}</span> },
  {
    header: "Run",
    width: 80,
    cell: ({ change }) => change?.run && <Link to={paths.run(change.run)}>#{lastPart(change.run)}</Link>,
  },
];

export function History({ name, canCompare }: { name: string; canCompare: boolean }) {
  const history = usePaged(HistoryService.method.listAssetHistory, { parent: name }, (page) => page.diffs);
  const setParams = useSetParams();
  const versions = history.items.flatMap(({ change }) =>
    change && DEFINING.includes(change.type) ? change : [],
  );
  const [newest, previous] = versions;
  const versionAt = (sequence: string) => versions.find((change) => String(change.sequence) === sequence);
  const from = versionAt(useParam("from")[0]);
  const to = versionAt(useParam("to")[0]);
  const close = () => setParams({ from: undefined, to: undefined });
  return (
    <>
      {canCompare && newest && previous && (
        <div className="row">
          <Button
            icon={GitCompareArrows}
            onClick={() => setParams({ from: String(previous.sequence), to: String(newest.sequence) })}
          >
            Compare versions
          </Button>
        </div>
      )}
      <DataTable
        label="Changes"
        fill
        columns={COLUMNS}
        list={history}
        rowKey={({ change }) => String(change?.sequence)}
        empty={
          <EmptyState icon={HistoryIcon} title="No changes">
            Nothing has happened to it for as long as the log is kept.
          </EmptyState>
        }
      />
      {from && to && (
        <Dialog size="wide" title={`Compare versions of ${lastPart(name)}`} onClose={close}>
          <div className="columns">
            <VersionField
              label="From"
              versions={versions}
              value={from}
              onChange={(from) => setParams({ from })}
            />
            <VersionField label="To" versions={versions} value={to} onChange={(to) => setParams({ to })} />
          </div>
          <Card flush>
            <Comparison name={name} from={from} to={to} />
          </Card>
        </Dialog>
      )}
    </>
  );
}

function VersionField({
  label,
  versions,
  value,
  onChange,
}: {
  label: string;
  versions: Change[];
  value: Change;
  onChange: (sequence: string) => void;
}) {
  const options = versions.map(({ sequence, type, changeTime }) => ({
    value: String(sequence),
    label: `${enumLabel(ChangeType, type)} ${changeTime ? formatTime(changeTime) : ""}`,
  }));
  return <SelectField label={label} value={String(value.sequence)} options={options} onChange={onChange} />;
}
