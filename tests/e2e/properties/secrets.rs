//! Finding secrets in URLs and connection strings.

use proptest::{prelude::*, sample::select};
use tarn_connector::secrets::mask_value;
use tarn_proto::MASK;

/// What comes before a secret, and after it.
const PLACES: [(&str, &str); 6] = [
    ("postgres://ann:", "@db.example/shop"),
    ("https://", "@git.example/a.git"),
    ("jdbc:mysql://db.example/shop?user=ann&password=", "&ssl=true"),
    ("Server=db.example;Pwd=", ";Database=shop"),
    ("ann:", "@tcp(db.example)/shop"),
    (r#"{"api_key": ""#, r#""}"#),
];

proptest! {
    #[test]
    fn a_secret_is_masked_and_what_is_around_it_stays(
        (before, after) in select(PLACES.to_vec()),
        secret in "[a-zA-Z0-9é客!$%+~_.\\-]{1,20}",
        copies in 1..4_usize,
    ) {
        let text = format!("see {before}{secret}{after} ").repeat(copies);
        assert_eq!(mask_value(&text), format!("see {before}{MASK}{after} ").repeat(copies));
    }

    #[test]
    fn any_text_is_masked_or_left_alone(text in "(://|https|:|@|/|pwd=|token\":\"|\"|'|\\{|\\}|&| |a|é|.){0,16}") {
        let masked = mask_value(&text);
        assert!(masked == text || masked.contains(MASK));
    }
}
