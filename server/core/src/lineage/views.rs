//! Which columns of its bases a view's columns come from.

use std::collections::{HashMap, HashSet};

use tarn_proto::ViewDefinition;
use tarn_sql::{Dialect, OutputColumn, SourceColumn, column_lineage};
use tarn_store::Id;

use super::{link::Columns, shape::Shape};

/// The columns of the link from each base. `base_of` finds a table as the SQL names it.
pub(super) fn trace_view<'a>(
    view: &ViewDefinition,
    own: &Shape,
    base_of: impl Fn(&[String]) -> Option<(Id, &'a Shape)>,
) -> Result<HashMap<Id, Columns>, tarn_sql::Error> {
    let mut bases: HashMap<Vec<String>, Id> = HashMap::new();
    let mut links: HashMap<Id, Columns> = HashMap::new();
    let lineage = column_lineage(&view.sql, Dialect::named(&view.dialect), &mut |table: &[String]| {
        let (id, shape) = base_of(table)?;
        bases.insert(table.to_vec(), id);
        links.entry(id).or_default().is_complete = !shape.names.is_empty();
        Some(shape.names.clone())
    })?;

    let mut indirect: Vec<&SourceColumn> = lineage.indirect.iter().collect();
    let mut seen = HashSet::new();
    for (output, name) in lineage.outputs.iter().zip(output_names(view, own, &lineage.outputs)) {
        let Some(name) = name else {
            // A `*` also gives the columns that a base has gained since the view was made.
            indirect.extend(output.sources.iter().filter(|source| source.column != output.name));
            continue;
        };
        for source in &output.sources {
            let Some(&base) = bases.get(&source.table) else { continue };
            let pair = (source.column.clone(), name.clone());
            if seen.insert((base, pair.clone())) {
                links.entry(base).or_default().pairs.push(pair);
            }
        }
    }
    for source in indirect {
        let Some(&base) = bases.get(&source.table) else { continue };
        links.entry(base).or_default().indirect.push(source.column.clone());
    }
    for columns in links.values_mut() {
        columns.indirect.sort();
        columns.indirect.dedup();
    }
    Ok(links)
}

/// The view's own column for each output of its query.
///
/// Sources leave a view's column list out of its SQL, so position decides. But a `*` may stand for
/// other columns than it did when the view was made, and then only names can.
fn output_names(view: &ViewDefinition, own: &Shape, outputs: &[OutputColumn]) -> Vec<Option<String>> {
    let has_shifted = view.sql.contains('*')
        && outputs
            .iter()
            .enumerate()
            .any(|(at, output)| own.place(&output.name).is_some_and(|place| place != at));
    if outputs.len() == own.names.len() && !has_shifted {
        return own.names.iter().cloned().map(Some).collect();
    }
    outputs.iter().map(|output| own.find(&output.name).map(|column| column.name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace(sql: &str, own: &[&str], base: &Shape) -> Columns {
        let view = ViewDefinition { sql: sql.into(), dialect: "spark".into(), ..ViewDefinition::default() };
        trace_view(&view, &Shape::of(own), |_| Some((1, base))).unwrap().remove(&1).unwrap()
    }

    fn pairs(columns: &Columns) -> Vec<String> {
        columns.pairs.iter().map(|(from, to)| format!("{from}>{to}")).collect()
    }

    #[test]
    fn the_views_own_columns_name_the_outputs() {
        let base = Shape::of(&["Id", "price", "day"]);
        let columns = trace("SELECT id, price + 1 FROM t WHERE day > 0", &["key", "total"], &base);
        assert_eq!(pairs(&columns), ["Id>key", "price>total"]);
        assert_eq!(columns.indirect, ["day"]);
        assert!(columns.is_complete);
    }

    #[test]
    fn a_star_gives_only_the_columns_that_the_view_has() {
        for base in [Shape::of(&["a", "b", "new"]), Shape::of(&["b", "a"])] {
            let columns = trace("SELECT * FROM t", &["a", "b"], &base);
            let mut found = pairs(&columns);
            found.sort();
            assert_eq!(found, ["a>a", "b>b"]);
            assert!(columns.indirect.is_empty());
        }
    }

    #[test]
    fn a_dropped_column_is_traced_once_it_is_assumed() {
        let mut base = Shape::of(&["id"]);
        base.assume("mail");
        assert_eq!(pairs(&trace("SELECT mail AS contact FROM t", &["contact"], &base)), ["mail>contact"]);
    }

    #[test]
    fn a_base_without_known_columns_leaves_the_link_incomplete() {
        assert!(!trace("SELECT * FROM t", &["a"], &Shape::default()).is_complete);
    }
}
