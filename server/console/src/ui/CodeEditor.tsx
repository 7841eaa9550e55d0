import { autocompletion, closeBrackets, closeCompletion, completionKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { PostgreSQL, sql, type SQLConfig } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { Annotation, Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder as placeholderText } from "@codemirror/view";
import clsx from "clsx";
import { useEffect, useEffectEvent, useRef, type Ref, useImperativeHandle } from "react";
import { nonce } from "@/app/nonce";
import styles from "./CodeEditor.module.css";
import { editorTheme } from "./editor-theme";
import { typeOverSelection } from "./editor-typing";

interface CodeEditorProps {
  label: string;
  language: "sql" | "yaml" | "python" | "text";
  value: string;
  /** Without it, the text is read-only. */
  onChange?: (value: string) => void;
  /** Called on Ctrl+Enter or ⌘+Enter. */
  onRun?: () => void;
  placeholder?: string;
  /** The tables and columns to complete. Like `extensions`, it should keep its identity between renders. */
  sqlConfig?: SQLConfig;
  extensions?: Extension;
  /** Pixels. Without it or `fill`, the editor grows with its text. */
  height?: number;
  fill?: boolean;
  ref?: Ref<{ view: () => EditorView | undefined }>;
}

const settings = new Compartment();
const fromProps = Annotation.define<boolean>();

/** Tab moves on to the next control, so that the keyboard is never trapped. */
export function CodeEditor({
  label,
  language,
  value,
  onChange,
  onRun,
  placeholder,
  sqlConfig,
  extensions,
  height,
  fill,
  ref,
}: CodeEditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const isReadOnly = !onChange;
  useImperativeHandle(ref, () => ({ view: () => view.current }), []);

  const changed = useEffectEvent((text: string) => onChange?.(text));
  const run = useEffectEvent(() => {
    onRun?.();
    return onRun !== undefined;
  });
  useEffect(() => {
    const editor = new EditorView({
      parent: host.current ?? undefined,
      extensions: [
        EditorView.cspNonce.of(nonce),
        editorTheme,
        lineNumbers(),
        history(),
        indentOnInput(),
        bracketMatching(),
        closeBrackets(),
        typeOverSelection,
        autocompletion({ icons: false }),
        keymap.of([
          { key: "Mod-Enter", run: () => run() },
          ...completionKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        settings.of([]),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((it) => it.annotation(fromProps)))
            changed(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    const grammars = {
      sql: () => sql({ dialect: PostgreSQL, upperCaseKeywords: true, ...sqlConfig }),
      yaml,
      python: () => [python(), indentUnit.of("    ")],
      text: () => [],
    };
    view.current?.dispatch({
      effects: settings.reconfigure([
        grammars[language](),
        EditorState.readOnly.of(isReadOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        isReadOnly ? EditorView.lineWrapping : [],
        placeholder ? placeholderText(placeholder) : [],
        extensions ?? [],
      ]),
    });
    // New names to complete would open the list in an editor that nobody is typing in.
    if (view.current && !view.current.hasFocus) closeCompletion(view.current);
  }, [label, language, isReadOnly, placeholder, sqlConfig, extensions]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === value) return;
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: value },
      annotations: fromProps.of(true),
    });
  }, [value]);

  return (
    <div
      ref={host}
      className={clsx(styles.editor, fill && styles.fill, isReadOnly && styles.readOnly)}
      style={{ height }}
    />
  );
}
