//! Comparing the columns of two definitions, down to nested fields.

use std::{borrow::Cow, collections::HashMap};

use tarn_proto::{Asset, Column, DataType, Difference, DifferenceType, NestedField, TypeKind};

use super::{
    attributes::{changed, difference},
    types,
};

/// A column, or a field inside one.
struct Field<'a> {
    name: &'a str,
    /// 0 inside a column.
    column_id: u32,
    native_id: &'a str,
    tree: Cow<'a, DataType>,
    /// The source's, which only a column has.
    spelling: &'a str,
    nullable: bool,
    comment: &'a str,
    default_value: &'a str,
    auto_increment: bool,
}

impl<'a> Field<'a> {
    fn of_column(column: &'a Column) -> Self {
        Self {
            name: &column.name,
            column_id: column.id,
            native_id: &column.native_id,
            tree: tree_or_text(column.r#type.as_ref(), &column.data_type),
            spelling: &column.data_type,
            nullable: column.nullable,
            comment: &column.comment,
            default_value: &column.default_value,
            auto_increment: column.auto_increment,
        }
    }

    fn nested(field: &'a NestedField) -> Self {
        Self {
            name: &field.name,
            column_id: 0,
            native_id: &field.native_id,
            tree: tree_or_text(field.r#type.as_ref(), ""),
            spelling: "",
            nullable: field.nullable,
            comment: &field.comment,
            default_value: "",
            auto_increment: false,
        }
    }

    fn type_text(&self) -> String {
        if self.spelling.is_empty() { types::spell(&self.tree) } else { self.spelling.to_owned() }
    }
}

fn tree_or_text<'a>(tree: Option<&'a DataType>, text: &str) -> Cow<'a, DataType> {
    tree.map_or_else(|| Cow::Owned(DataType::external(text)), Cow::Borrowed)
}

pub(super) fn compare(before: &Asset, after: &Asset) -> Vec<Difference> {
    if before.columns_omitted || after.columns_omitted {
        return Vec::new();
    }
    let mut comparison =
        Comparison { trusts_native_ids: before.native_id == after.native_id, ..Comparison::default() };
    let old: Vec<Field<'_>> = before.columns.iter().map(Field::of_column).collect();
    let new: Vec<Field<'_>> = after.columns.iter().map(Field::of_column).collect();
    comparison.siblings(&old, &new);
    comparison.found
}

#[derive(Default)]
struct Comparison {
    /// A rebuilt table numbers its fields afresh.
    trusts_native_ids: bool,
    /// Where the comparison is: each level's name and column id.
    path: Vec<(String, u32)>,
    found: Vec<Difference>,
}

impl Comparison {
    fn note(&mut self, difference: Difference, breaking: bool) {
        self.found.push(Difference {
            column_path: self.path.iter().map(|(name, _)| name.clone()).collect(),
            column_id: self.path.first().map_or(0, |(_, id)| *id),
            breaking,
            ..difference
        });
    }

    fn at(&mut self, field: &Field<'_>, work: impl FnOnce(&mut Self)) {
        self.path.push((field.name.to_owned(), field.column_id));
        work(self);
        self.path.pop();
    }

    fn has_native_id(&self, field: &Field<'_>) -> bool {
        self.trusts_native_ids && !field.native_id.is_empty()
    }

    /// For each new field, its place among the old. All are matched by the best thing that all have.
    fn origins(&self, old: &[Field<'_>], new: &[Field<'_>]) -> Vec<Option<usize>> {
        let by_column_id = old.iter().chain(new).all(|field| field.column_id != 0);
        let by_native_id = old.iter().chain(new).all(|field| self.has_native_id(field));
        let key = |field: &Field<'_>| match (by_column_id, by_native_id) {
            (true, _) => field.column_id.to_string(),
            (false, true) => field.native_id.to_owned(),
            (false, false) => field.name.to_owned(),
        };
        // Names can repeat, and are then matched in order.
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, field) in old.iter().enumerate().rev() {
            places.entry(key(field)).or_default().push(place);
        }
        new.iter().map(|field| places.get_mut(&key(field)).and_then(Vec::pop)).collect()
    }

    fn siblings(&mut self, old: &[Field<'_>], new: &[Field<'_>]) {
        let origins = self.origins(old, new);
        let mut is_kept = vec![false; old.len()];
        for &place in origins.iter().flatten() {
            is_kept[place] = true;
        }
        for (place, field) in old.iter().enumerate().filter(|(place, _)| !is_kept[*place]) {
            let successor = new.get(place).filter(|added| {
                origins[place].is_none() && added.tree == field.tree && !self.has_native_id(field)
            });
            let dropped = Difference {
                likely_new_name: successor.map(|added| added.name.to_owned()).unwrap_or_default(),
                ..difference(DifferenceType::ColumnDropped, &field.type_text(), "")
            };
            self.at(field, |this| this.note(dropped, true));
        }
        for (field, origin) in new.iter().zip(&origins) {
            self.at(field, |this| match origin {
                Some(place) => this.pair(&old[*place], field),
                None => this.note(difference(DifferenceType::ColumnAdded, "", &field.type_text()), false),
            });
        }
        if !origins.iter().flatten().is_sorted() {
            let order = |fields: &[Field<'_>]| fields.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
            self.note(changed("column_order", &order(old), &order(new)), false);
        }
    }

    fn pair(&mut self, old: &Field<'_>, new: &Field<'_>) {
        if old.name != new.name {
            self.note(difference(DifferenceType::ColumnRenamed, old.name, new.name), true);
        }
        self.types(old, new);
        if self.trusts_native_ids && old.native_id != new.native_id {
            self.note(changed("native_id", old.native_id, new.native_id), false);
        }
        let word = |holds: bool| if holds { "true" } else { "false" };
        for (attribute, before, after, breaking) in [
            // A reader that has never met a null may not cope with one.
            ("nullable", word(old.nullable), word(new.nullable), new.nullable),
            ("comment", old.comment, new.comment, false),
            ("default_value", old.default_value, new.default_value, false),
            ("auto_increment", word(old.auto_increment), word(new.auto_increment), false),
        ] {
            if before != after {
                self.note(changed(attribute, before, after), breaking);
            }
        }
    }

    fn types(&mut self, old: &Field<'_>, new: &Field<'_>) {
        let kind = new.tree.kind();
        if old.tree == new.tree {
            if old.spelling != new.spelling {
                self.note(changed("data_type", old.spelling, new.spelling), false);
            }
        } else if old.tree.kind() == kind && matches!(kind, TypeKind::List | TypeKind::Map | TypeKind::Struct)
        {
            let old_fields: Vec<Field<'_>> = old.tree.fields.iter().map(Field::nested).collect();
            let new_fields: Vec<Field<'_>> = new.tree.fields.iter().map(Field::nested).collect();
            self.siblings(&old_fields, &new_fields);
        } else {
            let verdict = types::compare(&old.tree, &new.tree);
            let breaking = verdict != DifferenceType::ColumnWidened;
            self.note(difference(verdict, &old.type_text(), &new.type_text()), breaking);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A table with one struct column, whose fields are a name and a native id each.
    fn table(native_id: &str, fields: &[(&str, &str)]) -> Asset {
        let field = |&(name, id): &(&str, &str)| NestedField {
            native_id: id.into(),
            ..NestedField::new(name, DataType::of(TypeKind::String), true)
        };
        let tree = DataType::structure(fields.iter().map(field).collect());
        let column = Column { name: "person".into(), id: 7, r#type: Some(tree), ..Column::default() };
        Asset { native_id: native_id.into(), columns: vec![column], ..Asset::default() }
    }

    fn summary(before: &Asset, after: &Asset) -> Vec<String> {
        let line = |it: &Difference| {
            format!("{:?} {} {} {}", it.r#type(), it.column_id, it.column_path.join("."), it.likely_new_name)
        };
        compare(before, after).iter().map(|it| line(it).trim_end().to_owned()).collect()
    }

    #[test]
    fn nested_fields_follow_their_native_ids() {
        let before = table("t", &[("mail", "2"), ("phone", "3")]);
        let after = table("t", &[("email", "2"), ("fax", "4")]);
        assert_eq!(
            summary(&before, &after),
            ["ColumnDropped 7 person.phone", "ColumnRenamed 7 person.email", "ColumnAdded 7 person.fax"]
        );
    }

    #[test]
    fn the_nested_fields_of_a_rebuilt_table_follow_their_names() {
        let before = table("first", &[("mail", "2")]);
        let after = table("second", &[("title", "2"), ("mail", "3")]);
        assert_eq!(summary(&before, &after), ["ColumnAdded 7 person.title"]);
    }

    #[test]
    fn a_new_native_id_of_a_column_shows_unless_the_table_was_rebuilt() {
        let with = |table_id: &str, column_id: &str| {
            let mut asset = table(table_id, &[]);
            asset.columns[0].native_id = column_id.into();
            asset
        };
        let found = compare(&with("t", "1"), &with("t", "2"));
        assert_eq!((found.len(), found[0].attribute.as_str(), found[0].breaking), (1, "native_id", false));
        assert!(compare(&with("t", "1"), &with("rebuilt", "2")).is_empty());
    }

    #[test]
    fn a_repeated_name_is_not_taken_for_a_change() {
        let before = table("t", &[("a", ""), ("a", "")]);
        let after = table("t", &[("a", ""), ("a", ""), ("b", "")]);
        assert_eq!(summary(&before, &after), ["ColumnAdded 7 person.b"]);
    }

    #[test]
    fn columns_that_were_not_read_are_not_dropped() {
        let unread = Asset { columns_omitted: true, ..Asset::default() };
        assert!(compare(&table("", &[("a", "")]), &unread).is_empty());
    }
}
