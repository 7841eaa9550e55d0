import { Decoration, EditorView } from "@codemirror/view";
import { CircleAlert } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { FlowService, type CheckFlowResponse, type FlowProblem, type FlowRun } from "@proto/flow_pb";
import { parent, useRpc } from "@/api";
import { ErrorNotice, useDebounced } from "@/ui";
import { CodeEditor } from "@/ui/CodeEditor";
import { FlowGraph } from "./FlowGraph";
import styles from "./flows.module.css";
import { NodeErrors } from "./NodeResults";

interface FlowEditorProps {
  yaml: string;
  /** Without it, the text is read-only. */
  onChange?: (yaml: string) => void;
  onRun?: () => void;
  /** Its results are drawn while the text is the one that it ran. */
  run: FlowRun | undefined;
}

const NO_PROBLEMS: FlowProblem[] = [];
const NO_GRAPH = { nodes: [], edges: [] };
const MISTAKE = Decoration.line({ class: styles.mistake });

function marksOf(problems: readonly FlowProblem[]) {
  return EditorView.decorations.compute(["doc"], ({ doc }) => {
    const lines = problems.filter(({ line }) => line >= 1 && line <= doc.lines);
    return Decoration.set(
      lines.map(({ line }) => MISTAKE.range(doc.line(line).from)),
      true,
    );
  });
}

/** A flow's YAML beside its graph, which the server reads anew as it is typed. */
export function FlowEditor({ yaml, onChange, onRun, run }: FlowEditorProps) {
  const editor = useRef<{ view: () => EditorView | undefined }>(null);
  const request = { parent, yaml: useDebounced(yaml, 300) };
  const check = useRpc(FlowService.method.checkFlow, request, { keepPrevious: true, staleTime: Infinity });
  const problems = check.data?.problems ?? NO_PROBLEMS;
  const marks = useMemo(() => marksOf(problems), [problems]);
  const [lastSound, setLastSound] = useState<CheckFlowResponse>();
  if (check.data && problems.length === 0 && check.data !== lastSound) setLastSound(check.data);

  const results = run?.yaml === yaml ? run.nodes : undefined;

  function goTo(line: number) {
    const view = editor.current?.view();
    if (!view) return;
    const anchor = view.state.doc.line(Math.min(Math.max(line, 1), view.state.doc.lines)).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    view.focus();
  }

  return (
    <div className={styles.editor}>
      <div className="stack tight">
        <CodeEditor
          ref={editor}
          label="YAML"
          language="yaml"
          fill
          value={yaml}
          onChange={onChange}
          onRun={onRun}
          extensions={marks}
        />
        <ErrorNotice error={check.error} onRetry={() => void check.refetch()} />
        {problems.length > 0 && (
          <ul className={styles.problems} aria-label="Mistakes">
            {problems.map(({ line, description }, place) => (
              <li key={place}>
                <button type="button" onClick={() => goTo(line)}>
                  <CircleAlert size={14} />
                  <span>
                    <strong>Line {line}</strong> {description}
                  </span>
                </button>
              </li>
            ))}
          </ul>
        )}
      </div>
      <div className="stack tight">
        <FlowGraph
          graph={lastSound ?? NO_GRAPH}
          results={results}
          isStale={problems.length > 0}
          onPick={goTo}
        />
        <NodeErrors nodes={results ?? []} />
      </div>
    </div>
  );
}
