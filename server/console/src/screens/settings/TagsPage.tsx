import { Tag as TagIcon } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { TagService, type Tag } from "@proto/tag_pb";
import { call, lastPart, parent, useAll } from "@/api";
import type { TableColumn } from "@/ui";
import { mapOfPairs, PairsField, type Pair } from "@/ui/PairsField";
import { EditorDialog } from "./EditorDialog";
import { COMMENT, ListPage, type EditorProps } from "./ListPage";
import { settingsPath } from "./paths";

const { listTags, createTag, updateTag, renameTag, deleteTag } = TagService.method;

const pairsOf = (tag: Tag | undefined): Pair[] => Object.entries(tag?.properties ?? {}).sort();

const COLUMNS: TableColumn<Tag>[] = [
  { header: "Name", width: "25%", cell: ({ name }) => <Link to={settingsPath(name)}>{lastPart(name)}</Link> },
  COMMENT,
  {
    header: "Properties",
    cell: (tag) => (
      <code>
        {pairsOf(tag)
          .map((pair) => pair.join("="))
          .join(", ")}
      </code>
    ),
  },
];

export function TagsPage() {
  return (
    <ListPage
      title="Tags"
      noun="tag"
      icon={TagIcon}
      description="Words that mark catalogs, schemas, assets and columns, and reach everything beneath them."
      advice="Create one such as pii, and put it on objects in Explore."
      list={useAll(listTags, { parent }, (page) => page.tags)}
      columns={COLUMNS}
      Editor={TagEditor}
      consequence="It is taken off everything that it is on."
      onDelete={(request) => call(deleteTag, request)}
    />
  );
}

function TagEditor({ saved, onClose }: EditorProps<Tag>) {
  const [pairs, setPairs] = useState(pairsOf(saved));
  const [etag, setEtag] = useState(saved?.etag);
  async function save(tagId: string, comment: string) {
    const tag = { comment, properties: mapOfPairs(pairs) };
    if (!saved) return call(createTag, { parent, tagId, tag });
    const { name } = saved;
    const updated = await call(updateTag, { tag: { ...tag, name, etag }, updateMask: { paths: ["*"] } });
    // If the new name is refused, the next try starts from here.
    setEtag(updated.etag);
    return tagId === lastPart(name) ? updated : call(renameTag, { name, newTagId: tagId });
  }
  return (
    <EditorDialog renames noun="tag" saved={saved} onSubmit={save} onClose={onClose}>
      <PairsField noun="property" pairs={pairs} onChange={setPairs} />
    </EditorDialog>
  );
}
