import { Link } from "react-router";
import styles from "../onboard/onboard.module.css";

interface StepsProps {
  steps: readonly string[];
  current: number;
  /** The last step that can be gone to. */
  reachable: number;
  onChoose: (step: number) => void;
}

export function Steps({ steps, current, reachable, onChoose }: StepsProps) {
  return (
    <nav aria-label="Steps">
      <ol className={styles.steps}>
        {steps.map((title, step) => {
          const content = (
            <>
              <span className={styles.number}>{step + 1}</span> {title}
            </>
          );
          return (
            <li key={title}>
              {step <= reachable ? (
                <Link
                  to={`?step=${title.toLowerCase()}`}
                  aria-current={step === current ? "step" : undefined}
                  onClick={() => onChoose(step)}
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
