import { TagService, type Tag } from "@proto/tag_pb";
import { call, Code, hasCode, lastPart, listAll, parent, useAll, type List } from "@/api";

const TARGETS_PER_CALL = 1000;
const { listTags, createTag, attachTags, detachTags } = TagService.method;

export interface Target {
  object: string;
  column?: string;
}

/** The tags that the caller may apply. */
export function useTags(): List<Tag> {
  return useAll(listTags, { parent }, (page) => page.tags);
}

export function useTagNames(): string[] {
  return useTags().items.map(({ name }) => lastPart(name));
}

async function createMissing(tags: string[]): Promise<void> {
  const known = await listAll(listTags, { parent }, (page) => page.tags.map(({ name }) => lastPart(name)));
  for (const tagId of tags.filter((tag) => !known.includes(tag))) {
    await call(createTag, { parent, tagId }).catch((error: unknown) => {
      if (!hasCode(error, Code.AlreadyExists)) throw error;
    });
  }
}

/** Attaches and detaches tags, and first creates those that do not exist yet. */
export async function changeTags(
  targets: Target[],
  { added, removed }: { added: string[]; removed: string[] },
): Promise<void> {
  if (added.length) await createMissing(added);
  for (let start = 0; start < targets.length; start += TARGETS_PER_CALL) {
    const some = { parent, targets: targets.slice(start, start + TARGETS_PER_CALL) };
    if (added.length) await call(attachTags, { ...some, tags: added });
    if (removed.length) await call(detachTags, { ...some, tags: removed });
  }
}
