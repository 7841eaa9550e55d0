import { Ban, CirclePlay, Pencil, PlugZap, Trash2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { CatalogService, type Catalog } from "@proto/catalog_pb";
import { call, lastPart, useAction } from "@/api";
import { paths } from "@/app/paths";
import { Checkbox, ConfirmDialog, Menu, notify } from "@/ui";
import { useDialog } from "@/ui/use-dialog";

const { testCatalog, enableCatalog, disableCatalog, deleteCatalog } = CatalogService.method;

export function useCatalogTest(name: string): { run: () => void; isPending: boolean } {
  const { mutate, isPending } = useAction(() => call(testCatalog, { name }), {
    onSuccess: ({ ok, message }) =>
      ok ? notify.success(`${lastPart(name)} is connected`) : notify.error(`${lastPart(name)}: ${message}`),
  });
  return { run: () => mutate(), isPending };
}

export function CatalogMenu({ catalog }: { catalog: Catalog }) {
  const { name, inUse } = catalog;
  const id = lastPart(name);
  const navigate = useNavigate();
  const dialog = useDialog();
  const test = useCatalogTest(name);
  const toggle = useAction(() => (inUse ? call(disableCatalog, { name }) : call(enableCatalog, { name })), {
    success: (changed) => `${changed.inUse ? "Enabled" : "Disabled"} ${id}`,
  });
  const edit = () => void navigate(`${paths.catalog(name)}/edit`);
  return (
    <>
      <Menu
        label={`Actions for ${id}`}
        items={[
          inUse && { label: "Test connection", icon: PlugZap, onSelect: test.run },
          inUse && { label: "Edit", icon: Pencil, onSelect: edit },
          { label: inUse ? "Disable" : "Enable", icon: inUse ? Ban : CirclePlay, onSelect: toggle.mutate },
          {
            label: "Delete",
            icon: Trash2,
            danger: true,
            separated: true,
            onSelect: () => dialog.show(<DeleteDialog catalog={catalog} onClose={dialog.close} />),
          },
        ]}
      />
      {dialog.shown}
    </>
  );
}

function DeleteDialog({
  catalog: { name, etag, inUse },
  onClose,
}: {
  catalog: Catalog;
  onClose: () => void;
}) {
  const id = lastPart(name);
  const navigate = useNavigate();
  const [force, setForce] = useState(false);
  async function remove() {
    await call(deleteCatalog, { name, etag, force });
    await navigate("/catalogs");
  }
  return (
    <ConfirmDialog
      title={`Delete ${id}?`}
      description="Its registration and its part of the index are removed, and so is data that Tarn manages. Data in an outside source stays."
      submitLabel="Delete catalog"
      success={`Deleted ${id}`}
      typed={force ? id : undefined}
      disabled={inUse && !force}
      onSubmit={remove}
      onClose={onClose}
    >
      <Checkbox
        label="Force"
        hint={
          inUse
            ? "The catalog is in use. Disable it first, or force the deletion."
            : "Delete it even if it has schemas that were created through Tarn."
        }
        checked={force}
        onChange={setForce}
      />
    </ConfirmDialog>
  );
}
