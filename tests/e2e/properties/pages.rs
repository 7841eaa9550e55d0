//! Page tokens, as a server gives and takes them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};

use super::{DEFAULT, SCHEMA, Server, few_cases};

const TABLES: [&str; 9] = ["t", "T", "t a", "t.a", "t_a", "t%", "té", "t客", "tz"];
/// Each method, with the field that holds its entries. Their tokens differ in what they carry.
const LISTS: [(&str, &str); 3] = [
    ("AssetService/ListAssets", "assets"),
    ("SearchService/SearchAssets", "results"),
    ("IndexService/ListChanges", "changes"),
];

fn server_with_tables() -> Server {
    let server = Server::start();
    for table in TABLES {
        server.declare(table);
    }
    server
}

fn request(field: &str, size: i32, token: &str) -> Value {
    let mut request = match field {
        "assets" => json!({"parent": SCHEMA, "view": "VIEW_INDEXED"}),
        "results" => json!({"parent": DEFAULT, "query": "t"}),
        _ => json!({"parent": DEFAULT}),
    };
    request["page_size"] = json!(size);
    request["page_token"] = json!(token);
    request
}

/// The entries, and the next page's token.
fn page(server: &Server, (method, field): (&str, &str), size: i32, token: &str) -> (Vec<Value>, String) {
    let reply = server.call(method, request(field, size, token)).unwrap();
    (reply[field].as_array().unwrap().clone(), reply["next_page_token"].as_str().unwrap().to_owned())
}

#[test]
fn pages_of_any_sizes_add_up_to_the_list() {
    let server = server_with_tables();
    proptest!(few_cases(), |(list in select(LISTS.to_vec()), sizes in vec(1..7_i32, 1..4))| {
        let (whole, _) = page(&server, list, i32::MAX, "");
        assert!(whole.len() >= TABLES.len());
        let (mut joined, mut token) = (Vec::new(), String::new());
        for size in sizes.into_iter().cycle().take(whole.len() + 1) {
            let (entries, next) = page(&server, list, size, &token);
            assert!(entries.len() <= size as usize);
            joined.extend(entries);
            token = next;
            if token.is_empty() {
                break;
            }
        }
        assert_eq!((joined, token), (whole, String::new()));
    });
}

#[test]
fn a_changed_token_is_refused_or_gives_entries_of_the_list() {
    let server = server_with_tables();
    let byte = prop_oneof![Just(0_u8), Just(0xff_u8), any::<u8>()];
    proptest!(few_cases(), |(list in select(LISTS.to_vec()), place in any::<Index>(), byte in byte)| {
        let ((method, field), (whole, _)) = (list, page(&server, list, i32::MAX, ""));
        let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(page(&server, list, 1, "").1).unwrap();
        let place = place.index(bytes.len());
        bytes[place] = byte;
        if let Some(reply) = server.answer(method, request(field, 3, &BASE64_URL_SAFE_NO_PAD.encode(bytes))) {
            assert!(reply[field].as_array().unwrap().iter().all(|entry| whole.contains(entry)));
        }
    });
}
