//! What one change altered, whether that can break a reader, and which readers there are.

use std::collections::BTreeSet;

use tarn_proto::{Asset, AssetDiff, Catalog, Change, ChangeType, Difference, DifferenceType};
use tarn_store::Object;

use super::{Sight, attributes, columns};
use crate::{
    Result,
    access::Rights,
    db::Db,
    index::{CATALOG, SCHEMA},
};

const MOST_DOWNSTREAM: usize = 100;
/// Each takes a walk of the lineage graph.
const MOST_TRACED_COLUMNS: usize = 20;

impl Db<'_> {
    /// `before` and `after` are definitions as they are stored: a column has the same id in both.
    pub(crate) fn describe_change(
        &mut self,
        metalake: &str,
        rights: &Rights,
        mut change: Change,
        object: Option<&Object>,
        mut before: Option<&Asset>,
        after: Option<&Asset>,
    ) -> Result<AssetDiff> {
        if let Some(object) = object.filter(|_| !change.previous_full_name.is_empty())
            && !Sight::new(rights).sees_named(self, object, &change.previous_full_name)?
        {
            (change.previous_full_name, before) = (String::new(), None);
        }
        let diff = self.compare_change(change, object, before, after)?;
        self.with_downstream(metalake, rights, diff, object)
    }

    pub(super) fn compare_change(
        &mut self,
        change: Change,
        object: Option<&Object>,
        before: Option<&Asset>,
        after: Option<&Asset>,
    ) -> Result<AssetDiff> {
        let mut differences = Vec::new();
        if let (Some(before), Some(after)) = (before, after) {
            let volatile = match object {
                Some(object) if before.properties != after.properties => {
                    self.volatile_properties_of(object)?
                }
                _ => &[],
            };
            differences = columns::compare(before, after);
            differences.extend(attributes::compare(before, after, volatile));
        }
        let breaking = matches!(change.r#type(), ChangeType::Removed | ChangeType::Renamed)
            || differences.iter().any(|difference| difference.breaking);
        Ok(AssetDiff { change: Some(change), differences, breaking, ..AssetDiff::default() })
    }

    fn volatile_properties_of(&mut self, object: &Object) -> Result<&'static [&'static str]> {
        let Some(catalog) = self.record::<Catalog>(object.catalog_id)? else { return Ok(&[]) };
        Ok(self.registration(catalog)?.provider.volatile_properties)
    }

    pub(super) fn with_downstream(
        &mut self,
        metalake: &str,
        rights: &Rights,
        mut diff: AssetDiff,
        object: Option<&Object>,
    ) -> Result<AssetDiff> {
        // What a catalog or schema holds has changes of its own.
        let Some(object) = object.filter(|object| diff.breaking && !matches!(object.kind, CATALOG | SCHEMA))
        else {
            return Ok(diff);
        };
        (diff.downstream, diff.downstream_truncated) =
            self.downstream_of(metalake, rights, object, None, MOST_DOWNSTREAM)?;
        if diff.downstream.is_empty() {
            return Ok(diff);
        }
        let mut in_columns =
            diff.differences.iter_mut().filter(|it| it.breaking && !it.column_path.is_empty());
        for difference in in_columns.by_ref().take(MOST_TRACED_COLUMNS) {
            let mut readers = BTreeSet::new();
            for column in names_of_column(difference) {
                let (found, is_truncated) =
                    self.downstream_of(metalake, rights, object, Some(column), MOST_DOWNSTREAM)?;
                diff.downstream_truncated |= is_truncated;
                readers.extend(found);
            }
            diff.downstream_truncated |= readers.len() > MOST_DOWNSTREAM;
            difference.downstream = readers.into_iter().take(MOST_DOWNSTREAM).collect();
        }
        diff.downstream_truncated |= in_columns.next().is_some();
        Ok(diff)
    }
}

/// After a rename some readers still have the old name, and others were rewritten by their source.
fn names_of_column(difference: &Difference) -> Vec<&str> {
    match (difference.r#type(), difference.column_path.as_slice()) {
        (DifferenceType::ColumnRenamed, [_]) => vec![difference.before.as_str(), difference.after.as_str()],
        (_, path) => path.iter().take(1).map(String::as_str).collect(),
    }
}
