//! Packages, from a folder of wheels that the test makes.

use std::{fs, process::Command};

use serde_json::{Value, json};
use tarn_test_support::Output;

use super::{fails, log_of};
use crate::setup;

const MAKE_WHEEL: &str = r#"
import zipfile
with zipfile.ZipFile("greeting-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("greeting.py", "TEXT = 'hello'")
    wheel.writestr("greeting-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n")
    wheel.writestr("greeting-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("greeting-1.0.dist-info/RECORD", "")
"#;

fn needing(package: &str, code: &str) -> Value {
    json!({"id": "p", "python": {"packages": [package], "code": code}})
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn packages_are_installed_once_and_cannot_be_changed() {
    let setup = setup().await.with_worker();
    let wheels = setup.files().join("wheels");
    fs::create_dir(&wheels).unwrap();
    let mut make = Command::new("python3");
    make.args(["-c", MAKE_WHEEL]).current_dir(&wheels);
    Output::of(make).await.exits(0);
    let mut command = setup.serve(&[]);
    command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", &wheels);
    let tarn = setup.launch(command).await;

    let greet = || needing("greeting==1.0", "import greeting; print(greeting.TEXT)");
    assert_eq!(log_of(&tarn, "first", greet()).await, "hello\n");
    fails(&tarn, "absent", needing("greeting==2.0", "pass"), "cannot install the packages").await;
    fails(&tarn, "option", needing("--pre", "pass"), "is not a package").await;

    fs::remove_dir_all(&wheels).unwrap();
    let overwrite = needing("greeting==1.0", "import greeting; open(greeting.__file__, 'w')");
    fails(&tarn, "overwrites", overwrite, "PermissionError").await;
    assert_eq!(log_of(&tarn, "cached", greet()).await, "hello\n");
}
