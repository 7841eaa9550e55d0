//! Page tokens: made up, and real ones with more fields after them.

#![no_main]
#![allow(dead_code, reason = "it includes whole files of other crates")]

extern crate self as tarn_connector;

#[path = "../../../connectors/api/src/page.rs"]
mod page;
#[path = "../../../server/core/src/paging.rs"]
mod paging;
mod refusal;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use page::{Page, PageRequest};
use paging::{Cursor, Pager};
use refusal::{Error, Result};

mod common {
    pub const MAX_LISTING_SIZE: u64 = 1_000_000;
}

/// As much of a source as paging looks at.
mod namespaces {
    #[derive(Default)]
    pub struct Source {
        pub connector: Connector,
        pub held: Held,
    }

    #[derive(Default)]
    pub struct Held {
        pub catalog: tarn_proto::Catalog,
    }

    #[derive(Default)]
    pub struct Connector;

    impl Connector {
        pub fn settings(&self) -> &Self {
            self
        }

        pub fn number(&self, setting: &u64) -> u64 {
            *setting
        }
    }
}

const QUERY: &str = "tables";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Pager::new(QUERY, 1, &String::from_utf8_lossy(bytes));
    let real = Pager::new(QUERY, 1, "").unwrap().token(Some(Cursor::text("a")));
    let mut longer = BASE64_URL_SAFE_NO_PAD.decode(real).unwrap();
    longer.extend_from_slice(bytes);
    if let Ok(mut pager) = Pager::new(QUERY, 1, &BASE64_URL_SAFE_NO_PAD.encode(longer)) {
        assert!(!pager.after.text.contains('\0') && !pager.after.tiebreak.contains('\0'));
        _ = pager.follow(&namespaces::Source::default(), &Page { items: vec![()], next: Some("b".into()) });
        let next = pager.token(Some(pager.after.clone()));
        assert_eq!(Pager::new(QUERY, 1, &next).unwrap().after, pager.after);
        assert!(Pager::new("views", 1, &next).is_err());
    }
});
