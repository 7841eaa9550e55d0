import clsx from "clsx";
import {
  ChevronRight,
  Download,
  Droplet,
  FolderInput,
  ListOrdered,
  Pencil,
  Route,
  Trash2,
} from "lucide-react";
import { useEffect, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useNavigate } from "react-router";
import { LabelService, type Label } from "@proto/label_pb";
import { call, lastPart, messageOf, resourceName, useAction } from "@/api";
import { withQuery } from "@/app/paths";
import { Button, IconButton, KindIcon, Menu, TextField } from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { UNCATALOGED } from "../items/label-paths";
import { exportLabel } from "./archives";
import { countsOf } from "./counts";
import { EnableDialog } from "./EnableDialog";
import { EnablingProgress } from "./EnablingProgress";
import { DeleteLabelDialog, MoveAllDialog } from "./label-dialogs";
import { LabelItems } from "./LabelItems";
import styles from "./labels.module.css";
import { affectedKeys, failures, report } from "./reports";

/** By label id. A job stays on its card until it is dismissed, even past a visit to one of its taps. */
const shownJobs = new Map<string, string>();

interface LabelCardProps {
  label: Label;
  isOpen: boolean;
  onToggle: () => void;
  onRenamed: (id: string) => void;
}

export function LabelCard({ label, isOpen, onToggle, onRenamed }: LabelCardProps) {
  const id = lastPart(label.name);
  const isLabel = id !== UNCATALOGED;
  const isLocked = label.activeRun !== "";
  const counts = countsOf(label.counts);
  const bodyId = useId();
  const navigate = useNavigate();
  const dialog = useDialog();
  const toggle = useRef<HTMLButtonElement>(null);
  const [isRenaming, setRenaming] = useState(false);
  const download = useAction(() => exportLabel(label), { readOnly: true });
  const [job, setJob] = useState(shownJobs.get(label.id) ?? "");
  useEffect(() => void shownJobs.set(label.id, job), [label.id, job]);
  const [seenJob, setSeenJob] = useState("");
  if (label.activeRun && label.activeRun !== seenJob) {
    setSeenJob(label.activeRun);
    setJob(label.activeRun);
  }

  function endRenaming() {
    flushSync(() => setRenaming(false));
    toggle.current?.focus();
  }
  const create = (path: string) => () => void navigate(withQuery(path, { label: isLabel ? id : undefined }));
  const shared = { label, onClose: dialog.close };
  const enable = () => dialog.show(<EnableDialog {...shared} onStarted={({ name }) => setJob(name)} />);

  return (
    <section className={clsx(styles.card, !isLabel && styles.loose)} aria-label={id}>
      <div className={styles.head}>
        {isRenaming ? (
          <Rename label={label} onRenamed={onRenamed} onEnd={endRenaming} />
        ) : (
          <div className={styles.name}>
            <h2>
              <button
                ref={toggle}
                type="button"
                aria-expanded={isOpen}
                aria-controls={bodyId}
                onClick={onToggle}
              >
                <ChevronRight />
                <span className="truncate">{id}</span>
              </button>
            </h2>
            {isLabel && (
              <IconButton
                size="small"
                icon={Pencil}
                label={`Rename ${id}`}
                disabled={isLocked}
                onClick={() => setRenaming(true)}
              />
            )}
          </div>
        )}
        <ul className={styles.counts}>
          {counts.map(({ collection, text }) => (
            <li key={collection}>
              <KindIcon name={resourceName(collection, "")} /> {text}
            </li>
          ))}
          {counts.length === 0 && <li>No items</li>}
        </ul>
        <div className="row push">
          {isLabel && Boolean(label.counts?.taps) && (
            <Button size="small" icon={ListOrdered} disabled={isLocked} onClick={enable}>
              Enable in order
            </Button>
          )}
          <Menu
            label={`Actions for ${id}`}
            items={[
              { label: "New tap", icon: Droplet, onSelect: create("/labels/new-tap") },
              { label: "New pipeline", icon: Route, onSelect: create("/labels/new-pipeline") },
              {
                label: "Move all items",
                icon: FolderInput,
                separated: true,
                disabled: isLocked || counts.length === 0,
                onSelect: () => dialog.show(<MoveAllDialog {...shared} />),
              },
              isLabel && { label: "Download", icon: Download, onSelect: () => download.mutate() },
              isLabel && {
                label: "Delete",
                icon: Trash2,
                danger: true,
                separated: true,
                disabled: isLocked,
                onSelect: () => dialog.show(<DeleteLabelDialog {...shared} />),
              },
            ]}
          />
        </div>
      </div>
      {job && <EnablingProgress name={job} onDismiss={() => setJob("")} />}
      <div id={bodyId} className={styles.body} hidden={!isOpen}>
        {isOpen && <LabelItems label={label} />}
      </div>
      {dialog.shown}
    </section>
  );
}

function Rename({
  label,
  onRenamed,
  onEnd,
}: Pick<LabelCardProps, "label" | "onRenamed"> & { onEnd: () => void }) {
  const id = lastPart(label.name);
  const [typed, setTyped] = useState(id);
  const rename = useAction(
    () => call(LabelService.method.renameLabel, { name: label.name, newLabelId: typed }),
    {
      inlineError: true,
      onSuccess: (reply) => {
        const newId = lastPart(reply.label?.name ?? typed);
        report(`Renamed ${id} to ${newId}`, [failures(reply.failed), affectedKeys(id, reply.affectedKeys)]);
        onRenamed(newId);
        onEnd();
      },
    },
  );
  return (
    <TextField
      label={`New name of ${id}`}
      hideLabel
      autoFocus
      className={styles.rename}
      hint="Enter saves, and Escape cancels."
      error={rename.error ? messageOf(rename.error) : undefined}
      readOnly={rename.isPending}
      value={typed}
      onChange={setTyped}
      onFocus={(event) => event.target.select()}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing || rename.isPending || !["Enter", "Escape"].includes(event.key))
          return;
        // The focus goes to a button next, which the same key would press.
        event.preventDefault();
        if (event.key === "Escape" || typed === id) onEnd();
        else rename.mutate();
      }}
    />
  );
}
