//! Language models, against an endpoint that says what each test tells it to.

mod asking;
mod settings;

const READY: &str = r#"{"ready": true}"#;
const SCRIPT: &str = "def fetch():\n    yield {'id': 1}\n";
