import { useNavigate } from "react-router";
import { FlowService } from "@proto/flow_pb";
import { call, lastPart, parentOf } from "@/api";
import { managedName } from "@/api/managed-names";
import { paths } from "@/app/paths";

interface NewFlow {
  /** As it was typed. */
  name: string;
  yaml: string;
  description?: string;
  label?: string;
}

/** Creates a flow, and goes to its page. */
export function useCreateFlow(): (flow: NewFlow) => Promise<void> {
  const navigate = useNavigate();
  return async ({ name: typed, ...flow }) => {
    const name = managedName("flows", typed);
    const request = { parent: parentOf(name), flowId: lastPart(name), flow };
    await navigate(paths.flow((await call(FlowService.method.createFlow, request)).name));
  };
}
