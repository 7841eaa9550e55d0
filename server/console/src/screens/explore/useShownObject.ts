import { useLocation } from "react-router";
import { namespaceName, splitFullName } from "@/api";
import { assetInPath } from "@/app/paths";

/** The resource name of the catalog, schema or asset in the address. Empty at the top. */
export function useShownObject(): string {
  // The router's own parameters cannot tell a slash in a name from the text `%2F`.
  const [root, first, second] = useLocation().pathname.split("/").slice(1).map(decodeURIComponent);
  if (root === "asset" && first && second) return assetInPath(first, second);
  return root === "explore" && first ? namespaceName(splitFullName(first)) : "";
}
