//! The words that the warehouse is named and described with.

use fastrand::Rng;

/// What a table or column is about. Each is longer than the prefixes that are searched for.
#[rustfmt::skip]
pub const ENTITIES: [&str; 48] = [
    "customer", "order", "product", "account", "payment", "invoice", "session", "shipment", "campaign",
    "employee", "supplier", "contract", "subscription", "device", "merchant", "ticket", "vendor", "store",
    "warehouse", "promotion", "review", "patient", "claim", "policy", "carrier", "basket", "coupon",
    "partner", "channel", "driver", "vehicle", "booking", "passenger", "flight", "lesson", "student",
    "tenant", "licence", "sensor", "machine", "portfolio", "trade", "ledger", "budget", "applicant", "survey",
    "article", "playlist",
];

/// What a table holds of its entity.
#[rustfmt::skip]
pub const ASPECTS: [&str; 24] = [
    "daily", "events", "history", "summary", "snapshot", "items", "monthly", "details", "metrics", "staging",
    "changes", "totals", "forecast", "archive", "returns", "scores", "segments", "audit", "weekly",
    "features", "mapping", "backlog", "funnel", "retention",
];

/// What a column holds, with its type. None starts a word of a table's name.
#[rustfmt::skip]
pub const ATTRIBUTES: [(&str, &str); 32] = [
    ("key", "bigint"), ("name", "string"), ("status", "string"), ("amount", "decimal(12,2)"),
    ("created", "timestamp"), ("email", "string"), ("count", "bigint"), ("currency", "string"),
    ("updated", "timestamp"), ("region", "string"), ("price", "decimal(12,2)"), ("category", "string"),
    ("quantity", "bigint"), ("phone", "string"), ("latitude", "double"), ("longitude", "double"),
    ("address", "string"), ("discount", "decimal(12,2)"), ("expiry", "timestamp"), ("language", "string"),
    ("weight", "double"), ("priority", "bigint"), ("balance", "decimal(12,2)"), ("postcode", "string"),
    ("duration", "bigint"), ("rating", "double"), ("title", "string"), ("version", "bigint"),
    ("margin", "double"), ("deadline", "timestamp"), ("origin", "string"), ("reason", "string"),
];

/// Only comments have these.
#[rustfmt::skip]
pub const REMARKS: [&str; 20] = [
    "verified", "estimated", "reported", "normalised", "deduplicated", "masked", "imported", "rounded",
    "approved", "derived", "reconciled", "sampled", "corrected", "encrypted", "enriched", "aggregated",
    "translated", "backfilled", "anonymised", "validated",
];

#[rustfmt::skip]
pub const TEAMS: [&str; 20] = [
    "sales", "finance", "marketing", "logistics", "support", "risk", "billing", "growth", "people", "legal",
    "research", "operations", "procurement", "security", "treasury", "quality", "analytics", "retail",
    "compliance", "platform",
];

/// No real word is made of these.
#[rustfmt::skip]
const SYLLABLES: [&str; 16] = [
    "ka", "ke", "ko", "ku", "va", "vi", "vo", "vu", "za", "ze", "zi", "zo", "xa", "xi", "ju", "qo",
];

/// How many code names differ in their last syllable alone.
pub const CODE_NAMES_A_STEM: usize = SYLLABLES.len();

/// A made-up word of four syllables, which is different for each number below 65,536.
pub fn code_name(number: usize) -> String {
    [3, 2, 1, 0].map(|place| SYLLABLES[number / SYLLABLES.len().pow(place) % SYLLABLES.len()]).concat()
}

/// A code name without its last syllable.
pub fn stem(code_name: &str) -> &str {
    &code_name[..code_name.len() - SYLLABLES[0].len()]
}

/// Early words come up far more often than late ones, as in real names.
pub fn skewed(random: &mut Rng, words: &[&'static str]) -> &'static str {
    words[(random.f64().powi(2) * words.len() as f64) as usize]
}
