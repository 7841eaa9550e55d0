import type { ObjectReference } from "@proto/asset_pb";
import { Evidence } from "@proto/edge_pb";
import { lastPart, parent, parentOf, fullNameOf } from "@/api";
import { kindOf } from "@/ui";

export const EVIDENCE: Record<Evidence, string> = {
  [Evidence.UNSPECIFIED]: "",
  [Evidence.DECLARED]: "The source, or a flow’s definition, says so.",
  [Evidence.PARSED]: "Tarn found it in the view’s SQL.",
  [Evidence.REPORTED]: "A job said so in an OpenLineage event.",
  [Evidence.MANUAL]: "A person said so.",
};

/** An asset's own name, and where it is. */
export function captionOf({ name }: ObjectReference): { title: string; place: string } {
  const holder = parentOf(name);
  return { title: lastPart(name), place: holder === parent ? kindOf(name).label : fullNameOf(holder) };
}
