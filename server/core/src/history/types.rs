//! Whether a new type holds every value of an old one.

use tarn_proto::{DataType, DifferenceType, NestedField, TypeKind};

/// Digits after the second, where a type does not say.
const USUAL_TIME_PRECISION: u32 = 6;

#[derive(PartialEq, Eq)]
enum Family {
    Number,
    Text,
    Bytes,
    WallClock,
    Instant,
    TimeOfDay,
}

fn family(kind: TypeKind) -> Option<Family> {
    Some(match kind {
        TypeKind::Byte | TypeKind::Short | TypeKind::Integer | TypeKind::Long => Family::Number,
        TypeKind::Float | TypeKind::Double | TypeKind::Decimal => Family::Number,
        TypeKind::String | TypeKind::Varchar | TypeKind::Char => Family::Text,
        TypeKind::Binary | TypeKind::Fixed => Family::Bytes,
        TypeKind::Date | TypeKind::Timestamp => Family::WallClock,
        TypeKind::TimestampTz => Family::Instant,
        TypeKind::Time => Family::TimeOfDay,
        _ => return None,
    })
}

/// For types that differ, and are not containers of one kind.
pub(super) fn compare(old: &DataType, new: &DataType) -> DifferenceType {
    let Some(shared) = family(old.kind()).filter(|own| family(new.kind()).as_ref() == Some(own)) else {
        return DifferenceType::ColumnRetyped;
    };
    let is_as_long = new.length.unwrap_or(u32::MAX) >= old.length.unwrap_or(u32::MAX);
    let holds = match shared {
        Family::Number => (old.unsigned || !new.unsigned) && holds_number(old, new),
        // CHAR pads, and so loses the difference between `a` and `a `.
        Family::Text => is_as_long && (new.kind() != TypeKind::Char || old.kind() == TypeKind::Char),
        Family::Bytes => is_as_long && new.kind() != TypeKind::Fixed,
        Family::WallClock | Family::Instant | Family::TimeOfDay => time_precision(new) >= time_precision(old),
    };
    if holds { DifferenceType::ColumnWidened } else { DifferenceType::ColumnNarrowed }
}

/// A date has none, which is less than whole seconds.
fn time_precision(tree: &DataType) -> Option<u32> {
    (tree.kind() != TypeKind::Date).then_some(tree.precision.unwrap_or(USUAL_TIME_PRECISION))
}

fn holds_number(old: &DataType, new: &DataType) -> bool {
    match (old.kind(), new.kind()) {
        (TypeKind::Float, TypeKind::Float | TypeKind::Double) | (TypeKind::Double, TypeKind::Double) => true,
        (TypeKind::Float | TypeKind::Double, _) => false,
        (_, TypeKind::Decimal) => match (digits(old), digits(new)) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(had), Some(has)) => has.0 >= had.0 && has.1 >= had.1,
        },
        _ => largest_whole(old).is_some_and(|had| Some(had) <= largest_whole_held(new)),
    }
}

fn largest_integer(tree: &DataType) -> Option<u128> {
    let bits: u32 = match tree.kind() {
        TypeKind::Byte => 8,
        TypeKind::Short => 16,
        TypeKind::Integer => 32,
        TypeKind::Long => 64,
        _ => return None,
    };
    Some((1_u128 << (bits - u32::from(!tree.unsigned))) - 1)
}

/// The digits before and after the point. Unset for a decimal without bounds.
fn digits(tree: &DataType) -> Option<(i64, i64)> {
    match largest_integer(tree) {
        Some(largest) => Some((i64::from(largest.ilog10()) + 1, 0)),
        None => {
            let scale = i64::from(tree.scale.unwrap_or(0));
            tree.precision.map(|precision| (i64::from(precision) - scale, scale))
        }
    }
}

/// The largest value of a type that has only whole numbers.
fn largest_whole(tree: &DataType) -> Option<u128> {
    largest_integer(tree).or_else(|| {
        let (whole, _) = digits(tree).filter(|(_, fraction)| *fraction <= 0)?;
        Some(10_u128.checked_pow(u32::try_from(whole).ok()?)? - 1)
    })
}

/// How far an integer or floating-point type counts without a gap.
fn largest_whole_held(tree: &DataType) -> Option<u128> {
    match tree.kind() {
        TypeKind::Float => Some(1_u128 << f32::MANTISSA_DIGITS),
        TypeKind::Double => Some(1_u128 << f64::MANTISSA_DIGITS),
        _ => largest_integer(tree),
    }
}

/// A type in the model's own words. Sources spell only whole columns.
pub(super) fn spell(tree: &DataType) -> String {
    let word = tree.kind().as_str_name().trim_start_matches("TYPE_KIND_").to_lowercase();
    let part = |field: &NestedField| {
        let inner = field.r#type.as_ref().map(spell).unwrap_or_default();
        if tree.kind() == TypeKind::Struct { format!("{}:{inner}", field.name) } else { inner }
    };
    let sign = if tree.unsigned { " unsigned" } else { "" };
    match (tree.kind(), tree.length.or(tree.precision), tree.scale) {
        (TypeKind::External, ..) => tree.external_name.clone(),
        (TypeKind::List | TypeKind::Map | TypeKind::Struct, ..) => {
            format!("{word}<{}>", tree.fields.iter().map(part).collect::<Vec<_>>().join(","))
        }
        (_, Some(size), Some(scale)) => format!("{word}({size},{scale}){sign}"),
        (_, Some(size), None) => format!("{word}({size}){sign}"),
        (_, None, _) => format!("{word}{sign}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(kind: TypeKind) -> DataType {
        DataType::of(kind)
    }

    fn unsigned(kind: TypeKind) -> DataType {
        DataType { unsigned: true, ..of(kind) }
    }

    #[track_caller]
    fn assert_verdicts(left: &DataType, right: &DataType, there: DifferenceType, back: DifferenceType) {
        assert_eq!((compare(left, right), compare(right, left)), (there, back), "{left:?} and {right:?}");
    }

    #[test]
    fn what_widens_one_way_narrows_the_other() {
        for (narrow, wide) in [
            (of(TypeKind::Integer), of(TypeKind::Long)),
            (unsigned(TypeKind::Integer), of(TypeKind::Long)),
            (of(TypeKind::Integer), of(TypeKind::Double)),
            (of(TypeKind::Short), of(TypeKind::Float)),
            (of(TypeKind::Float), of(TypeKind::Double)),
            (of(TypeKind::Integer), DataType::decimal(10, 0)),
            (DataType::decimal(9, 0), of(TypeKind::Integer)),
            (DataType::decimal(9, 2), DataType::decimal(10, 3)),
            (DataType::decimal(u32::MAX, i32::MIN), of(TypeKind::Decimal)),
            (DataType::sized(TypeKind::Varchar, 8), DataType::sized(TypeKind::Varchar, 9)),
            (DataType::sized(TypeKind::Char, 8), DataType::sized(TypeKind::Varchar, 8)),
            (DataType::sized(TypeKind::Varchar, 8), of(TypeKind::String)),
            (DataType::sized(TypeKind::Fixed, 16), of(TypeKind::Binary)),
            (of(TypeKind::Date), of(TypeKind::Timestamp)),
            (DataType { precision: Some(3), ..of(TypeKind::Time) }, of(TypeKind::Time)),
        ] {
            assert_verdicts(&narrow, &wide, DifferenceType::ColumnWidened, DifferenceType::ColumnNarrowed);
        }
    }

    #[test]
    fn types_that_each_lack_values_of_the_other_narrow_both_ways() {
        for (left, right) in [
            (of(TypeKind::Integer), unsigned(TypeKind::Long)),
            (of(TypeKind::Long), of(TypeKind::Double)),
            (of(TypeKind::Integer), of(TypeKind::Float)),
            (DataType::decimal(10, 2), DataType::decimal(10, 4)),
            (DataType::decimal(4, 2), of(TypeKind::Double)),
            (DataType::decimal(u32::MAX, 0), of(TypeKind::Double)),
            (DataType::sized(TypeKind::Fixed, 8), DataType::sized(TypeKind::Fixed, 16)),
        ] {
            assert_verdicts(&left, &right, DifferenceType::ColumnNarrowed, DifferenceType::ColumnNarrowed);
        }
    }

    #[test]
    fn other_families_cannot_be_compared() {
        for (left, right) in [
            (of(TypeKind::Integer), of(TypeKind::String)),
            (of(TypeKind::Timestamp), of(TypeKind::TimestampTz)),
            (DataType::external("json"), DataType::external("jsonb")),
            (of(TypeKind::String), DataType::list(of(TypeKind::String), true)),
        ] {
            assert_verdicts(&left, &right, DifferenceType::ColumnRetyped, DifferenceType::ColumnRetyped);
        }
    }
}
