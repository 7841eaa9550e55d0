import { collectionOf } from "@/api";
import { CatalogPage } from "./CatalogPage";
import { SchemaPage } from "./SchemaPage";
import { useShownObject } from "./useShownObject";

export function NamespacePage() {
  const name = useShownObject();
  return collectionOf(name) === "catalogs" ? <CatalogPage name={name} /> : <SchemaPage name={name} />;
}
