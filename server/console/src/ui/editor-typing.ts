import { EditorView } from "@codemirror/view";

/**
 * Types over a selection in the editor's own model. Left to itself, Chromium would keep the colour of the replaced
 * text in an inline style, which the content security policy refuses.
 */
export const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    const { from, to, empty } = state.selection.main;
    if (inputType !== "insertText" || !data || empty || view.composing || state.readOnly) return false;
    const insert = () =>
      state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    const isHandled = state.facet(EditorView.inputHandler).some((take) => take(view, from, to, data, insert));
    if (!isHandled) view.dispatch(insert());
    return true;
  },
});
