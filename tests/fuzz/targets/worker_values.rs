//! The worker's JSON lines and numbers.

#![no_main]
#![allow(dead_code, reason = "it includes whole files of other crates")]

#[path = "../../../server/worker/src/files/json/value.rs"]
mod json;
#[path = "../../../server/worker/src/files/types/number.rs"]
mod number;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match json::parse(text) {
        Ok(value) => assert_eq!(value.raw, text.trim_ascii()),
        Err(problem) => assert!(serde_json::from_str::<serde_json::Value>(text).is_err(), "{problem}"),
    }
    for has_decimal_comma in [false, true] {
        if let Some(plain) = number::respell(text, has_decimal_comma) {
            let parsed = number::Number::parse(&plain).unwrap();
            let nearest: f64 = plain.parse().unwrap();
            assert!(parsed.scaled(0).is_none_or(|whole| whole as f64 == nearest));
            _ = (parsed.outgrows_double(), parsed.is_code(), number::double(&plain));
        }
    }
});
