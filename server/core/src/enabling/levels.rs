//! Sorting a graph into levels, and finding the cycles that prevent it. Nodes are positions in a list.

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Sorted {
    pub levels: Vec<Vec<usize>>,
    pub cycles: Vec<Vec<usize>>,
    /// In a cycle, or downstream of one.
    pub unordered: Vec<usize>,
}

/// Which nodes can be reached from `start` over at least one edge.
fn reached(edges: &[Vec<usize>], start: usize) -> Vec<bool> {
    let (mut is_reached, mut open) = (vec![false; edges.len()], vec![start]);
    while let Some(node) = open.pop() {
        for &next in &edges[node] {
            if !std::mem::replace(&mut is_reached[next], true) {
                open.push(next);
            }
        }
    }
    is_reached
}

/// `upstream[n]` are the nodes that `n` reads. Every list in the result is ascending.
pub(super) fn sort(upstream: &[Vec<usize>]) -> Sorted {
    let nodes = || 0..upstream.len();
    let mut readers = vec![Vec::new(); upstream.len()];
    for (reader, sources) in upstream.iter().enumerate() {
        for &source in sources {
            readers[source].push(reader);
        }
    }

    let mut sorted = Sorted::default();
    let mut awaited: Vec<usize> = upstream.iter().map(Vec::len).collect();
    let mut level: Vec<usize> = nodes().filter(|node| awaited[*node] == 0).collect();
    while !level.is_empty() {
        let mut next = Vec::new();
        for &reader in level.iter().flat_map(|node| &readers[*node]) {
            awaited[reader] -= 1;
            if awaited[reader] == 0 {
                next.push(reader);
            }
        }
        next.sort_unstable();
        sorted.levels.push(std::mem::replace(&mut level, next));
    }

    sorted.unordered = nodes().filter(|node| awaited[*node] > 0).collect();
    for &node in &sorted.unordered {
        if sorted.cycles.iter().any(|cycle| cycle.binary_search(&node).is_ok()) {
            continue;
        }
        let (above, below) = (reached(upstream, node), reached(&readers, node));
        if above[node] {
            sorted.cycles.push(nodes().filter(|other| above[*other] && below[*other]).collect());
        }
    }
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_comes_after_its_deepest_source() {
        let sorted = sort(&[vec![1, 3], vec![2], vec![3], vec![], vec![3, 3]]);
        assert_eq!(
            sorted,
            Sorted { levels: vec![vec![3], vec![2, 4], vec![1], vec![0]], ..Sorted::default() }
        );
    }

    #[test]
    fn what_lies_between_two_cycles_is_in_neither() {
        let sorted = sort(&[vec![1], vec![0], vec![1], vec![2, 3], vec![]]);
        assert_eq!(sorted.levels, [[4]]);
        assert_eq!(sorted.cycles, [vec![0, 1], vec![3]]);
        assert_eq!(sorted.unordered, [0, 1, 2, 3]);
    }
}
