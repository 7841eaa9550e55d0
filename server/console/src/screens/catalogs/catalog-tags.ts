import { TagService, type AppliedTag } from "@proto/tag_pb";
import { useAll, type List } from "@/api";

export function useCatalogTags(name: string | undefined): List<AppliedTag> {
  return useAll(TagService.method.listObjectTags, name && { name }, (page) => page.tags);
}
