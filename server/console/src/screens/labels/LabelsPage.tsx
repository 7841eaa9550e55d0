import { create } from "@bufbuild/protobuf";
import { ChevronDown, Droplet, FolderKanban, Plus, Route, Sparkles, Upload } from "lucide-react";
import { useMemo } from "react";
import { useNavigate } from "react-router";
import { LabelSchema, LabelService } from "@proto/label_pb";
import { lastPart, parent, resourceName, useAll, useRpc } from "@/api";
import { Button, EmptyState, ErrorNotice, LinkButton, Loading, Menu, Page, toggled, useParam } from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import { useDialog } from "@/ui/use-dialog";
import { UNCATALOGED } from "../items/label-paths";
import { NewLabelDialog } from "./label-dialogs";
import { LabelCard } from "./LabelCard";
import { ReportList } from "./ReportList";
import { RestoreDialog } from "./RestoreDialog";

const { listLabels } = LabelService.method;

export function LabelsPage() {
  const navigate = useNavigate();
  const dialog = useDialog();
  const list = useAll(listLabels, { parent }, (page) => page.labels, { poll: 15_000 });
  const uncataloged = useRpc(listLabels, { parent, pageSize: 1 }).data?.uncataloged;
  const labels = useMemo(
    () => [
      ...list.items,
      create(LabelSchema, { name: resourceName("labels", UNCATALOGED), counts: uncataloged }),
    ],
    [list.items, uncataloged],
  );
  const filter = useNameFilter("Filter labels", labels, ({ name }) => lastPart(name));
  const [openText, setOpenText] = useParam("open");
  const open = new Set(openText.split(",").filter(Boolean));
  const toggle = (id: string) => setOpenText([...toggled(open, id)].join(","));
  const follow = (from: string, to: string) =>
    setOpenText([...open].map((id) => (id === from ? to : id)).join(","));

  const actions = (
    <>
      {filter.field}
      <Button
        icon={Upload}
        onClick={() => dialog.show(<RestoreDialog onRestored={setOpenText} onClose={dialog.close} />)}
      >
        Import
      </Button>
      <Menu
        label="New"
        items={[
          {
            label: "Label",
            icon: FolderKanban,
            onSelect: () => dialog.show(<NewLabelDialog onClose={dialog.close} />),
          },
          { label: "Tap", icon: Droplet, onSelect: () => void navigate("/labels/new-tap") },
          { label: "Pipeline", icon: Route, onSelect: () => void navigate("/labels/new-pipeline") },
        ]}
      >
        <Button variant="primary" icon={Plus}>
          New <ChevronDown size={14} />
        </Button>
      </Menu>
    </>
  );
  const onboard = (
    <LinkButton icon={Sparkles} to="/onboard">
      Onboard a source
    </LinkButton>
  );
  return (
    <Page title="Labels" description="Groups of taps, pipelines, ingestions and flows." actions={actions}>
      <ReportList />
      <ErrorNotice error={list.error} onRetry={list.refetch} />
      {list.isLoading && <Loading />}
      {!list.isLoading && (!list.error || list.items.length > 0) && (
        <div className="stack tight">
          {filter.rows.map((label) => (
            <LabelCard
              key={label.id}
              label={label}
              isOpen={open.has(lastPart(label.name))}
              onToggle={() => toggle(lastPart(label.name))}
              onRenamed={(id) => follow(lastPart(label.name), id)}
            />
          ))}
          {filter.rows.length === 0 && filter.noMatch}
          {filter.rows.length > 0 && list.items.length === 0 && (
            <EmptyState icon={FolderKanban} title="No labels yet" action={onboard}>
              Move an item to a new label, import an archive, or bring in a whole source.
            </EmptyState>
          )}
        </div>
      )}
      {dialog.shown}
    </Page>
  );
}
