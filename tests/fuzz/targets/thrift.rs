//! A Hive Metastore's replies: what is read can be sent back.

#![no_main]
#![allow(dead_code, unused_imports, reason = "it includes whole files of other crates")]

extern crate self as tarn_connector;

#[path = "../../../connectors/hive/src/thrift/mod.rs"]
mod thrift;

use futures_util::FutureExt;

/// Less than the server's, so that no time goes into allocating.
const MAX_REPLY_BYTES: usize = 1 << 20;

/// Reading from memory never waits.
fn sent_back(mut bytes: &[u8]) -> Option<Vec<u8>> {
    let message = thrift::Message::read(&mut bytes).now_or_never().unwrap();
    message.ok().map(|message| message.encode())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(sent) = sent_back(bytes) {
        assert_eq!(sent_back(&sent).as_ref(), Some(&sent));
    }
});
