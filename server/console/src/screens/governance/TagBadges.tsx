import { Tag } from "lucide-react";
import { Badge } from "@/ui";

/** The first few tags, for a row of a table. */
export function TagBadges({ tags, most = 2 }: { tags: readonly string[]; most?: number }) {
  const rest = tags.slice(most);
  return (
    <span className="row">
      {tags.slice(0, most).map((tag) => (
        <Badge key={tag} icon={Tag}>
          {tag}
        </Badge>
      ))}
      {rest.length > 0 && (
        <span className="muted small" title={rest.join(", ")}>
          +{rest.length}
        </span>
      )}
    </span>
  );
}
