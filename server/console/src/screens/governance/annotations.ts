import type { UseQueryResult } from "@tanstack/react-query";
import { AnnotationService, type Annotations } from "@proto/annotation_pb";
import { call, useRpc } from "@/api";

/** What people wrote about an object. It fails for one that has never been in the index. */
export function useAnnotations(object: string): UseQueryResult<Annotations> {
  return useRpc(AnnotationService.method.getAnnotations, { name: `${object}/annotations` });
}

/** Saves the field at `path`, unless someone has edited the annotations since they were read. */
export function annotate(
  read: Annotations,
  path: string,
  change: Partial<Annotations>,
): Promise<Annotations> {
  return call(AnnotationService.method.updateAnnotations, {
    annotations: { ...read, columnComments: {}, columnDescriptions: {}, ...change },
    updateMask: { paths: [path] },
  });
}
