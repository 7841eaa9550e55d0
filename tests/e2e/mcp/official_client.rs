//! The MCP project's own Python client, over HTTP and standard input and output.

use std::{path::Path, process::Command};

use tarn_test_support::{Output, ScriptedModel, TOKEN, tool};

use crate::setup;

#[tokio::test]
#[ignore = "needs the worker and the MCP client"]
async fn the_official_client_uses_every_tool_over_both_transports() {
    let python = tool("mcp");
    let (setup, model) = (setup().await.with_worker(), ScriptedModel::start().await);
    let mut tarn =
        setup.launch(setup.bare(&["demo", "--listen", "127.0.0.1:0", "--admin-token", TOKEN])).await;
    assert!(tarn.stdout.any(|line| line.starts_with("Serving on")));
    tarn.use_model(&model).await;
    for _ in ["http", "stdio"] {
        model.say(
            r#"{"reply": "One.", "datasets": [{"id": "holidays", "instruction": "List the holidays"}]}"#,
        );
    }

    let mut client = Command::new(python);
    client.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/real/scripts/mcp_client.py"));
    client.args([tarn.url.as_str(), TOKEN, env!("CARGO_BIN_EXE_tarn")]);
    let output = Output::of(client).await.exits(0);
    let expected = [
        "http auto 2026-07-28",
        "http legacy 2025-11-25",
        "stdio auto 2026-07-28",
        "stdio legacy 2025-11-25",
    ];
    assert_eq!(output.stdout.lines().collect::<Vec<_>>(), expected);
}
