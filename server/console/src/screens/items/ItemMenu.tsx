import { Trash2, Waypoints } from "lucide-react";
import type { ComponentProps } from "react";
import { useNavigate } from "react-router";
import { lastPart, resourceName } from "@/api";
import { paths } from "@/app/paths";
import { Menu } from "@/ui";

interface ItemMenuProps {
  kind: "tap" | "pipeline";
  name: string;
  /** What only this kind offers. It comes first. */
  own?: ComponentProps<typeof Menu>["items"];
  onDelete: () => void;
}

export function ItemMenu({ kind, name, own = [], onDelete }: ItemMenuProps) {
  const navigate = useNavigate();
  const lineage = paths.lineage(resourceName("jobs", `${kind}:${lastPart(name)}`));
  return (
    <Menu
      label="More actions"
      items={[
        ...own,
        { label: "Lineage", icon: Waypoints, onSelect: () => void navigate(lineage) },
        { label: "Delete", icon: Trash2, danger: true, separated: true, onSelect: onDelete },
      ]}
    />
  );
}
