/** What each dialog that deletes an item takes. */
export interface DeletionProps {
  /** The item's resource name. */
  name: string;
  /** Called before the screen is read again, so that the item's own page can be left first. */
  onDeleted?: () => unknown;
  onClose: () => void;
}
