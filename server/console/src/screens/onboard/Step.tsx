import { useId, type ReactNode } from "react";
import { ErrorNotice, Notice } from "@/ui";
import styles from "./onboard.module.css";

interface StepFrameProps {
  title: string;
  hint: string;
  /** Beside the title. */
  tools?: ReactNode;
  /** Beside the buttons. */
  note?: ReactNode;
  warnings?: readonly string[];
  error?: unknown;
  buttons?: ReactNode;
  children: ReactNode;
}

// The button that led here is gone, so the keyboard goes on from the heading.
function takeFocus(heading: HTMLElement | null): void {
  if (document.activeElement === document.body) heading?.focus();
}

/** The frame of one step, whose buttons stay in view. */
export function Step({ title, hint, tools, note, warnings, error, buttons, children }: StepFrameProps) {
  const id = useId();
  return (
    <section className="stack" aria-labelledby={id}>
      <div className="row wrap">
        <div className={styles.heading}>
          <h2 id={id} ref={takeFocus} tabIndex={-1}>
            {title}
          </h2>
          <p className="muted">{hint}</p>
        </div>
        {tools}
      </div>
      {children}
      {buttons && (
        <div className="sticky-footer">
          {warnings?.map((warning) => (
            <Notice key={warning} tone="warning">
              {warning}
            </Notice>
          ))}
          <ErrorNotice error={error} />
          <div className="row">
            <span className="grow muted" role="status">
              {note}
            </span>
            {buttons}
          </div>
        </div>
      )}
    </section>
  );
}
