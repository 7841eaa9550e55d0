import { Check } from "lucide-react";
import { Link } from "react-router";
import styles from "./Steps.module.css";

interface StepsProps {
  steps: readonly string[];
  current: number;
  /** The last step that can be gone to. */
  reachable: number;
  /** How many steps, from the first, are ticked off. */
  done?: number;
  onChoose?: (step: number) => void;
}

/** A wizard's steps, counted from 0. Each links to `?step=` and its title in lower case. */
export function Steps({ steps, current, reachable, done = 0, onChoose }: StepsProps) {
  return (
    <nav aria-label="Steps">
      <ol className={styles.steps}>
        {steps.map((title, step) => {
          const content = (
            <>
              <span className={styles.number} data-done={step < done || undefined}>
                {step < done ? <Check size={13} role="img" aria-label="Done:" /> : step + 1}
              </span>{" "}
              {title}
            </>
          );
          return (
            <li key={title}>
              {step <= reachable ? (
                <Link
                  to={`?step=${title.toLowerCase()}`}
                  aria-current={step === current ? "step" : undefined}
                  onClick={() => onChoose?.(step)}
                >
                  {content}
                </Link>
              ) : (
                <span>{content}</span>
              )}
            </li>
          );
        })}
      </ol>
    </nav>
  );
}
