export { authorization, call, listAll, stream } from "./client";
export * from "./errors";
export { refreshAll, useAction, useAll, usePaged, useRpc, useWatch, type List } from "./hooks";
export { useIdentity } from "./identity";
export * from "./names";
export { metalake } from "./session";
export { download, upload } from "./upload";
