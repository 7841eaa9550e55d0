import { TagService, type AppliedTag } from "@proto/tag_pb";
import { call, Code, hasCode, lastPart, listAll, parent, useAll, type List } from "@/api";

/** The names of the tags that the caller may apply. */
export function useTagNames(): string[] {
  return useAll(TagService.method.listTags, { parent }, (page) => page.tags).items.map(({ name }) =>
    lastPart(name),
  );
}

export function useCatalogTags(name: string | undefined): List<AppliedTag> {
  return useAll(TagService.method.listObjectTags, name && { name }, (page) => page.tags);
}

/** Attaches and detaches what differs, and creates the tags that do not exist yet. */
export async function saveTags(object: string, before: string[], after: string[]): Promise<void> {
  const added = after.filter((tag) => !before.includes(tag));
  const removed = before.filter((tag) => !after.includes(tag));
  const targets = [{ object }];
  if (removed.length) await call(TagService.method.detachTags, { parent, targets, tags: removed });
  if (added.length === 0) return;
  const known = await listAll(TagService.method.listTags, { parent }, (page) => page.tags);
  for (const tagId of added.filter((tag) => !known.some(({ name }) => lastPart(name) === tag))) {
    await call(TagService.method.createTag, { parent, tagId }).catch((error: unknown) => {
      if (!hasCode(error, Code.AlreadyExists)) throw error;
    });
  }
  await call(TagService.method.attachTags, { parent, targets, tags: added });
}
