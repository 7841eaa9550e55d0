import { FolderKanban } from "lucide-react";
import { Link } from "react-router";
import { Badge } from "@/ui";
import { labelPath } from "./label-paths";

/** An item's label, as a link to its card. Shows nothing if it has none. */
export function LabelBadge({ label }: { label: string }) {
  if (!label) return null;
  return (
    <Link to={labelPath(label)} className="row" title={`Label ${label}`}>
      <Badge icon={FolderKanban}>{label}</Badge>
    </Link>
  );
}
