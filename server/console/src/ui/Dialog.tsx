import * as Primitive from "@radix-ui/react-dialog";
import clsx from "clsx";
import { X } from "lucide-react";
import { useState, type ReactNode, type SyntheticEvent } from "react";
import { useAction } from "@/api/hooks";
import { Button, IconButton } from "./Button";
import styles from "./Dialog.module.css";
import { ErrorNotice } from "./Notice";
import { scrollIntoView } from "./scroll";

interface ModalProps {
  onClose: () => void;
  /** Whether a click beside it closes it. One that holds typed text should say no. */
  closesOutside?: boolean;
  className?: string;
  children: ReactNode;
}

/** A bare modal layer, which gives the keyboard's focus back to where it was. It is open while it is mounted. */
export function Modal({ onClose, closesOutside, className, children }: ModalProps) {
  const [opener] = useState(() => {
    const focused = document.activeElement;
    // A menu is gone by then, so its button stands in.
    const menu = focused?.closest("[role=menu]");
    return menu ? document.querySelector(`[aria-controls="${menu.id}"]`) : focused;
  });
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className={styles.overlay} />
        <Primitive.Content
          className={clsx(styles.dialog, className)}
          aria-describedby={undefined}
          onInteractOutside={(event) => closesOutside || event.preventDefault()}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (opener instanceof HTMLElement) opener.focus();
          }}
        >
          {children}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

export const ModalTitle = Primitive.Title;

export interface DialogProps {
  title: string;
  description?: ReactNode;
  size?: "normal" | "wide";
  onClose: () => void;
  footer?: ReactNode;
  children?: ReactNode;
}

export function Dialog({
  title,
  description,
  size,
  onClose,
  footer,
  onSubmit,
  children,
}: DialogProps & { onSubmit?: () => void }) {
  function submit(event: SyntheticEvent) {
    event.preventDefault();
    // React would pass it on to a form that this dialog was opened from.
    event.stopPropagation();
    onSubmit?.();
  }
  const content = (
    <>
      <div className={styles.header}>
        <ModalTitle>{title}</ModalTitle>
        {description && <div className="muted">{description}</div>}
      </div>
      <div className={styles.body}>{children}</div>
      {footer && <div className={styles.footer}>{footer}</div>}
    </>
  );
  return (
    <Modal onClose={onClose} className={clsx(size === "wide" && styles.wide)}>
      {onSubmit ? (
        <form className={styles.frame} onSubmit={submit}>
          {content}
        </form>
      ) : (
        content
      )}
      <IconButton size="small" icon={X} label="Close" className={styles.close} onClick={onClose} />
    </Modal>
  );
}

export interface FormDialogProps extends DialogProps {
  submitLabel: string;
  /** The dialog closes when this succeeds, and shows the error when it fails. */
  onSubmit: () => Promise<unknown>;
  success?: string;
  danger?: boolean;
  disabled?: boolean;
}

export function FormDialog({
  submitLabel,
  onSubmit,
  success,
  danger,
  disabled,
  footer,
  children,
  ...dialog
}: FormDialogProps) {
  const action = useAction(onSubmit, { success, onSuccess: () => dialog.onClose(), inlineError: true });
  const buttons = (
    <>
      <div className="row grow">{footer}</div>
      <Button onClick={dialog.onClose}>Cancel</Button>
      <Button
        type="submit"
        variant={danger ? "danger" : "primary"}
        busy={action.isPending}
        disabled={disabled}
      >
        {submitLabel}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} footer={buttons} onSubmit={() => action.mutate()}>
      {children}
      {action.error && (
        <div ref={scrollIntoView}>
          <ErrorNotice error={action.error} />
        </div>
      )}
    </Dialog>
  );
}
