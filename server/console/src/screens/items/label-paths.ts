import { resourceName } from "@/api";
import { paths } from "@/app/paths";
import type { Crumb } from "@/ui";

/** Stands for the items that have no label. */
export const UNCATALOGED = "Uncataloged";

export function labelPath(label: string): string {
  return paths.label(resourceName("labels", label || UNCATALOGED));
}

/** The way to an item of this label. Without one, the item is not known yet. */
export function labelCrumbs(label?: string): Crumb[] {
  const own = label === undefined ? [] : [{ label: label || UNCATALOGED, to: labelPath(label) }];
  return [{ label: "Labels", to: "/labels" }, ...own];
}
