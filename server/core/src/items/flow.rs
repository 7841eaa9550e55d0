//! What becomes of a flow's nodes when its run is stopped, resumed or shown.

use tarn_proto::{FlowRun, NodeRun, NodeState};

use crate::runs::duration_between;

/// For an attempt that has not begun, which goes through every node again.
pub(super) fn rewind(flow: &mut FlowRun) {
    flow.completed_nodes = 0;
    for node in &mut flow.nodes {
        let id = std::mem::take(&mut node.id);
        *node = NodeRun { id, kind: node.kind, state: NodeState::Pending.into(), ..NodeRun::default() };
    }
}

/// For a run that has ended. Its task is dropped where it stands, so it cannot do this itself.
pub(super) fn close(flow: &mut FlowRun, end_time: Option<prost_types::Timestamp>) {
    for node in &mut flow.nodes {
        match node.state() {
            NodeState::Pending => node.set_state(NodeState::Skipped),
            NodeState::Running => {
                node.set_state(NodeState::Cancelled);
                node.duration = duration_between(node.start_time, end_time);
            }
            _ => {}
        }
    }
}

pub(super) fn drop_logs(flow: &mut FlowRun) {
    flow.nodes.iter_mut().for_each(|node| node.log = String::new());
}

#[cfg(test)]
mod tests {
    use tarn_proto::time::from_millis;

    use super::*;

    fn halfway() -> FlowRun {
        let node = |state: NodeState| NodeRun {
            id: state.as_str_name().into(),
            state: state.into(),
            start_time: Some(from_millis(1000)).filter(|_| state != NodeState::Pending),
            ..NodeRun::default()
        };
        let nodes = [NodeState::Succeeded, NodeState::Running, NodeState::Pending].map(node).to_vec();
        FlowRun { nodes, completed_nodes: 1, total_nodes: 3, ..FlowRun::default() }
    }

    fn states(flow: &FlowRun) -> Vec<NodeState> {
        flow.nodes.iter().map(NodeRun::state).collect()
    }

    #[test]
    fn an_ended_run_has_no_node_that_runs_or_waits() {
        let mut flow = halfway();
        close(&mut flow, Some(from_millis(3000)));
        assert_eq!(states(&flow), [NodeState::Succeeded, NodeState::Cancelled, NodeState::Skipped]);
        assert_eq!(flow.nodes[1].duration.map(|it| it.seconds), Some(2));
    }

    #[test]
    fn a_resumed_run_counts_its_nodes_anew() {
        let mut flow = halfway();
        rewind(&mut flow);
        assert_eq!(states(&flow), [NodeState::Pending; 3]);
        assert_eq!((flow.completed_nodes, flow.nodes[0].id.as_str()), (0, "NODE_STATE_SUCCEEDED"));
    }
}
