import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export const editorTheme: Extension = [
  EditorView.theme({
    "&": { flex: "1", minWidth: "0", fontSize: "0.7813rem" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": {
      flex: "1",
      fontFamily: "var(--font-mono)",
      fontVariantLigatures: "none",
      lineHeight: "1.65",
    },
    ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
    ".cm-gutters": {
      border: "0",
      paddingLeft: "6px",
      background: "var(--editor)",
      color: "var(--text-muted)",
    },
    ".cm-line": { padding: "0 12px" },
    ".cm-placeholder": { color: "var(--text-muted)" },
    "&.cm-focused .cm-matchingBracket": { background: "var(--accent-soft)" },
    ".cm-tooltip": {
      overflow: "hidden",
      border: "1px solid var(--border)",
      borderRadius: "var(--radius)",
      background: "var(--surface-raised)",
      boxShadow: "var(--shadow-large)",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--font-mono)" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 10px" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
      background: "var(--accent-soft)",
      color: "var(--text)",
    },
    ".cm-completionDetail": { color: "var(--text-muted)", fontStyle: "normal" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.definition(tags.propertyName)], color: "var(--code-keyword)" },
      { tag: tags.string, color: "var(--code-string)" },
      { tag: [tags.number, tags.bool, tags.null, tags.typeName], color: "var(--code-literal)" },
      { tag: tags.comment, color: "var(--text-muted)", fontStyle: "italic" },
    ]),
  ),
];
