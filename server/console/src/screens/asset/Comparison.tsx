import { structuredPatch } from "diff";
import { useMemo } from "react";
import { AssetService } from "@proto/asset_service_pb";
import type { Change } from "@proto/change_pb";
import { useRpc } from "@/api";
import { EmptyState, ErrorNotice, Loading } from "@/ui";
import styles from "./asset.module.css";
import { definitionText } from "./definition-text";

const MOST_EDITS = 2000;

function diffLines(before: string, after: string): string[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 4, maxEditLength: MOST_EDITS });
  if (patch) return patch.hunks.flatMap(({ lines }, place) => (place ? [" ⋯", ...lines] : lines));
  const marked = (mark: string, text: string) =>
    text
      .trimEnd()
      .split("\n")
      .map((line) => mark + line);
  return [...marked("-", before), ...marked("+", after)];
}

/** The lines that differ between an asset as it was after one change, and after another. */
export function Comparison({ name, from, to }: { name: string; from: Change; to: Change }) {
  const before = useRpc(AssetService.method.getAsset, { name, asOfTime: from.changeTime });
  const after = useRpc(AssetService.method.getAsset, { name, asOfTime: to.changeTime });
  const lines = useMemo(
    () => before.data && after.data && diffLines(definitionText(before.data), definitionText(after.data)),
    [before.data, after.data],
  );
  const error = before.error ?? after.error;
  if (error) return <ErrorNotice error={error} />;
  if (!lines) return <Loading />;
  if (lines.length === 0) return <EmptyState title="These two versions are the same" />;
  return (
    <pre className={styles.diff} tabIndex={0} role="group" aria-label="Differences">
      {lines.map((line, place) => {
        const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
        return <Line key={place}>{`${line[0]} ${line.slice(1)}`}</Line>;
      })}
    </pre>
  );
}
