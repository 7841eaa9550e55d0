//! `tarn mcp`.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use rcgen::{CertificateParams, KeyPair};
use serde_json::{Value, json};
use tarn_test_support::Output;

use super::{each, outcome};
use crate::{setup, start};

/// It ends when this is dropped, since that closes its input.
struct Bridge {
    process: Child,
    replies: BufReader<ChildStdout>,
    last_id: u32,
}

impl Bridge {
    fn start(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut bridge = Self { process, replies, last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let greeted = bridge.ask("initialize", hello);
        assert!(greeted["result"]["instructions"].as_str().unwrap().starts_with("Tarn is"), "{greeted}");
        bridge.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        bridge
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.send(&request);
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let reply: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(reply["id"], self.last_id);
        reply
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        outcome(&self.ask("tools/call", json!({"name": tool, "arguments": arguments})))
    }
}

#[tokio::test]
async fn it_has_the_commands_certificate_token_and_metalake() {
    let (setup, key) = (setup().await, KeyPair::generate().unwrap());
    let certificate =
        CertificateParams::new(vec!["127.0.0.1".to_owned()]).unwrap().self_signed(&key).unwrap();
    fs::write(setup.files().join("cert.pem"), certificate.pem()).unwrap();
    fs::write(setup.files().join("key.pem"), key.serialize_pem()).unwrap();
    let tarn = setup.start(&["--tls-cert", "cert.pem", "--tls-key", "key.pem"]).await;
    tarn.json("metalake create två --ca-cert cert.pem").await;
    tarn.run("mcp").await.exits(1).saying("--ca-cert");
    tarn.run("mcp --ca-cert cert.pem --token wrong").await.exits(1).saying("refused the token");
    tarn.run("mcp --ca-cert cert.pem --metalake missing").await.exits(1).saying("does not exist");

    let mut bridge = Bridge::start(tarn.command(&["mcp", "--ca-cert", "cert.pem", "--metalake", "två"]));
    assert!(each([&bridge.ask("tools/list", json!({}))["result"]["tools"]], "name").contains(&"search"));
    bridge.call("create_pipeline", json!({"name": "hers"})).unwrap();
    tarn.json("pipeline get hers --ca-cert cert.pem --metalake två").await;
    assert_eq!(bridge.call("get_tap", json!({"name": "missing"})).unwrap_err()["status"], "NOT_FOUND");
    assert_eq!(bridge.ask("tools/call", json!({"name": "made_up"}))["error"]["code"], -32602);
    // Waiting closes its input.
    assert!(bridge.process.wait().unwrap().success());
}

#[tokio::test]
async fn a_revoked_key_or_an_outage_fails_the_call_and_not_the_bridge() {
    let mut tarn = start().await;
    let ann = tarn.user("ann").await;
    assert_eq!(Output::of(ann.command(&["mcp"])).await.exits(0).stdout, "");
    let mut bridge = Bridge::start(ann.command(&["mcp"]));
    assert_eq!(bridge.call("list_taps", json!({})), Ok(json!({"taps": []})));

    tarn.run("key revoke ann --user ann").await.exits(0);
    let refused = bridge.call("list_taps", json!({})).unwrap_err().to_string();
    assert!(refused.contains("401") && refused.contains("revoked"), "{refused}");

    assert_eq!(tarn.stop().await, Some(0));
    let failed = bridge.call("list_taps", json!({})).unwrap_err().to_string();
    assert!(failed.contains("Tarn server"), "{failed}");
    assert!(bridge.process.wait().unwrap().success());
}
