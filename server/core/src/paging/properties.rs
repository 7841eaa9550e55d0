use proptest::prelude::*;

use super::{Cursor, LARGEST_SIZE, Pager};

const TEXT: &str = "[^\\x00]{0,8}";

fn token(query: &str, cursor: Cursor) -> String {
    Pager::new(query, 1, "").unwrap().token(Some(cursor))
}

proptest! {
    #[test]
    fn a_token_gives_its_place_back_to_its_own_query_alone(
        (text, tiebreak, number) in (TEXT, TEXT, any::<i64>()),
        query in TEXT,
        size in 0..=i32::MAX,
    ) {
        let cursor = Cursor { text, tiebreak, number };
        let token = token(&query, cursor.clone());
        assert!(token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)));
        let pager = Pager::new(query.as_str(), size, &token).unwrap();
        assert_eq!(pager.after, cursor);
        assert!((1..=LARGEST_SIZE).contains(&pager.size));
        assert!(Pager::new(format!("{query}."), size, &token).is_err());
    }

    #[test]
    fn no_token_brings_a_nul_to_the_store(text in "[a\\x00]{0,2}", tiebreak in "[a\\x00]{0,2}") {
        let has_nul = text.contains('\0') || tiebreak.contains('\0');
        assert_eq!(Pager::new("q", 1, &token("q", Cursor { text, tiebreak, number: 0 })).is_err(), has_nul);
    }

    #[test]
    fn what_no_list_gave_is_refused(made_up in "[A-Za-z0-9_\\-]{1,40}|.{1,8}") {
        assert!(Pager::new("q", 1, &made_up).is_err());
    }
}
