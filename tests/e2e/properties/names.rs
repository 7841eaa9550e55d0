//! Dotted names and resource names.

use proptest::{collection::vec, prelude::*, sample::select};
use tarn_proto::{
    AssetKind,
    names::{self, AssetName, CatalogName, Collection, SchemaName},
};

const PART: &str = "[a-cA1_./%`: é客😀\\-]{1,6}|[^\\x00]{1,3}|%2E|tables";

fn asset_name() -> impl Strategy<Value = AssetName> {
    let kind = select(AssetKind::IN_SCHEMA.to_vec());
    (PART, PART, vec(PART, 1..4), kind, PART).prop_map(|(metalake, catalog, path, kind, name)| {
        CatalogName::new(metalake, catalog).schema(path).asset(kind, name)
    })
}

proptest! {
    #[test]
    fn parts_come_back_from_a_dotted_name(parts in vec(PART, 1..5)) {
        assert_eq!(names::parse_full_name(&names::full_name(&parts)).unwrap(), parts);
    }

    #[test]
    fn what_is_typed_is_refused_or_has_one_meaning(typed in "(a|é|\\.|`|``| |.){0,10}") {
        if let Ok(parts) = names::parse_full_name(&typed) {
            assert!(parts.iter().all(|part| !part.is_empty()));
            assert_eq!(names::parse_full_name(&names::full_name(&parts)).unwrap(), parts);
        }
    }

    #[test]
    fn a_resource_name_comes_back_and_is_of_no_other_shape(name in asset_name(), version in PART) {
        let (text, schema) = (name.to_string(), name.schema.to_string());
        assert_eq!(AssetName::parse(&text).unwrap(), name);
        assert_eq!(SchemaName::parse(&schema).unwrap(), name.schema);
        assert_eq!(names::last_part(&text), name.name);
        assert!(SchemaName::parse(&text).is_err() && CatalogName::parse(&schema).is_err());
        // It stands in a URL as it is.
        assert!(text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-%".contains(&byte)), "{text}");
        assert_eq!(AssetName::parse_model_version(&name.model_version(&version)).unwrap(), (name, version));
    }

    #[test]
    fn a_member_comes_back_from_its_own_collection_alone(metalake in PART, member in PART) {
        let name = Collection::Taps.name(&metalake, &member);
        assert!(Collection::Tags.parse(&name).is_err());
        assert_eq!(Collection::Taps.parse(&name).unwrap(), (metalake, member));
    }

    #[test]
    fn no_escape_gives_an_empty_part_or_a_nul(
        schema in "(a|\\.|/|%|%00|%2E|%2F|%C3|%A9|.){0,5}",
        table in "(a|\\.|/|%|%00|%2E|%2F|%C3|%A9|.){0,5}",
    ) {
        if let Ok(name) = AssetName::parse(&format!("metalakes/m/catalogs/c/schemas/{schema}/tables/{table}")) {
            let mut parts = name.schema.parts().chain([name.name.as_str()]);
            assert!(parts.all(|part| !part.is_empty() && !part.contains('\0')));
            assert_eq!(AssetName::parse(&name.to_string()).unwrap(), name);
        }
    }
}
