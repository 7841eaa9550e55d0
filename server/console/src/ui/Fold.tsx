import { useState, type ReactNode } from "react";
import { Disclosure } from "./Disclosure";

/** Fields that unfold once they are `wanted`, as for an error, and do not fold again while they are mended. */
export function Fold({ title, wanted, children }: { title: string; wanted: boolean; children: ReactNode }) {
  const [wasWanted, setWasWanted] = useState(wanted);
  if (wanted && !wasWanted) setWasWanted(true);
  return (
    <Disclosure title={title} open={wasWanted}>
      {children}
    </Disclosure>
  );
}
