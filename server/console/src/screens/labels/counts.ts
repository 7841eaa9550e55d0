import type { LabelCounts } from "@proto/label_pb";
import { plural } from "@/ui";

const KINDS = ["taps", "pipelines", "ingestions", "flows"] as const;

/** The kinds of which there are any, as their collection and in words. */
export function countsOf(counts: LabelCounts | undefined): { collection: string; text: string }[] {
  return KINDS.flatMap((kind) =>
    counts?.[kind] ? { collection: kind, text: plural(counts[kind], kind.slice(0, -1)) } : [],
  );
}

export function describeCounts(counts: LabelCounts | undefined): string {
  const texts = countsOf(counts).map(({ text }) => text);
  return new Intl.ListFormat("en-GB").format(texts) || "no items";
}
