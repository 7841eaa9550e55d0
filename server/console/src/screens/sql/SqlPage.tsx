import type { EditorView } from "@codemirror/view";
import { ChevronDown, Eye, Play, CircleStop, Upload, Workflow } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { TableService } from "@proto/table_pb";
import { parent, useAll } from "@/api";
import { Button, formatCount, Menu, Page, SelectField, useParam, useSetParams } from "@/ui";
import { CodeEditor } from "@/ui/CodeEditor";
import { completionOf } from "./completion";
import { useSqlQuery } from "./query";
import { Result } from "./Result";
import { SaveAsFlowDialog, SaveAsTableDialog } from "./SaveDialogs";
import { selectAll, shortSqlName } from "./sql-names";
import styles from "./sql.module.css";
import { TableList } from "./TableList";
import { UploadDialog } from "./UploadDialog";

const LIMITS = [100, 1000, 10_000, 100_000].map((value) => ({ value, label: `${formatCount(value)} rows` }));
/** A longer query would make an address that proxies refuse. */
const LONGEST_IN_ADDRESS = 2500;

export function SqlPage() {
  const [linked] = useParam("sql");
  const setParams = useSetParams();
  // What is typed belongs to one address, so going back shows the query that ran before.
  const [typed, setTyped] = useState({ linked, sql: linked });
  if (typed.linked !== linked) setTyped({ linked, sql: linked });
  const { sql } = typed;
  const setSql = (sql: string) => setTyped({ linked, sql });
  const isBlank = !sql.trim();

  const [maxRows, setMaxRows] = useState(1000);
  const [dialog, setDialog] = useState<"upload" | "table" | "flow">();
  const close = () => setDialog(undefined);
  const editor = useRef<{ view: () => EditorView | undefined }>(null);
  const tables = useAll(TableService.method.listTables, { parent }, (page) => page.tables);
  const completion = useMemo(() => completionOf(tables.items), [tables.items]);
  const { query, cancel } = useSqlQuery();

  function run(text: string) {
    if (!text.trim()) return;
    setSql(text);
    if (text !== linked && text.length <= LONGEST_IN_ADDRESS) setParams({ sql: text }, { push: true });
    query.mutate({ sql: text, maxRows });
  }

  function insert(name: string) {
    const view = editor.current?.view();
    if (isBlank) return run(selectAll(name));
    view?.dispatch(view.state.replaceSelection(shortSqlName(name)));
    view?.focus();
  }

  return (
    <Page
      title="SQL"
      description="Read-only queries over managed, virtual and federated tables."
      fill
      actions={
        <Button icon={Upload} onClick={() => setDialog("upload")}>
          Upload a table
        </Button>
      }
    >
      <div className={styles.layout}>
        <div className={styles.work}>
          <CodeEditor
            ref={editor}
            label="Query"
            language="sql"
            height={200}
            placeholder="SELECT * FROM …"
            value={sql}
            onChange={setSql}
            onRun={() => run(sql)}
            {...completion}
          />
          <div className="row">
            <Button
              variant="primary"
              icon={Play}
              disabled={isBlank}
              busy={query.isPending}
              onClick={() => run(sql)}
            >
              Run
            </Button>
            <SelectField label="Limit" hideLabel value={maxRows} options={LIMITS} onChange={setMaxRows} />
            {query.isPending && (
              <Button icon={CircleStop} onClick={cancel}>
                Cancel
              </Button>
            )}
            <Menu
              label="Save as"
              items={[
                { label: "Virtual table", icon: Eye, onSelect: () => setDialog("table") },
                { label: "Flow", icon: Workflow, onSelect: () => setDialog("flow") },
              ]}
            >
              <Button className="push" disabled={isBlank}>
                Save as <ChevronDown size={14} />
              </Button>
            </Menu>
          </div>
          <div className={styles.result}>
            <Result query={query} />
          </div>
        </div>
        <TableList list={tables} onPick={insert} />
      </div>
      {dialog === "upload" && (
        <UploadDialog onWritten={(name) => isBlank && run(selectAll(name))} onClose={close} />
      )}
      {dialog === "table" && <SaveAsTableDialog sql={sql} onClose={close} />}
      {dialog === "flow" && <SaveAsFlowDialog sql={sql} onClose={close} />}
    </Page>
  );
}
