import { Notice } from "@/ui";
import { scrollIntoView } from "@/ui/scroll";
import styles from "./labels.module.css";
import { dismissReport, useReports, type Finding } from "./reports";

export function ReportList() {
  return useReports().map(({ id, title, findings }) => (
    <div key={id} ref={scrollIntoView}>
      <Notice tone={toneOf(findings)} title={title} onDismiss={() => dismissReport(id)}>
        <Findings findings={findings} />
      </Notice>
    </div>
  ));
}

function toneOf(findings: readonly Finding[]): "success" | "warning" | "danger" {
  if (findings.some(({ tone }) => tone === "danger")) return "danger";
  return findings.every(({ tone }) => tone === "success") ? "success" : "warning";
}

export function Findings({ findings }: { findings: readonly Finding[] }) {
  return findings.map(
    ({ heading, lines }) =>
      lines.length > 0 && (
        <div key={heading} className={styles.finding}>
          {heading}
          <ul>
            {lines.map((line, place) => (
              <li key={place}>{line}</li>
            ))}
          </ul>
        </div>
      ),
  );
}
