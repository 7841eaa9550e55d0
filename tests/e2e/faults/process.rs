//! A server's process, seen from outside.

use std::{ffi::OsStr, fs, process::Command};

use tarn_test_support::{TOKEN, Tarn};

use crate::eventually;

pub const MIB: usize = 1 << 20;

/// Those that were set for the command, and not those that it would inherit.
pub fn variables_of(command: &Command) -> impl Iterator<Item = (&OsStr, &OsStr)> {
    command.get_envs().filter_map(|(name, value)| Some((name, value?)))
}

/// In bytes. `field` is one of `/proc/PID/status`, such as `VmHWM`.
pub fn memory(tarn: &Tarn, field: &str) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", tarn.pid())).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() * 1024
}

pub fn descriptors(tarn: &Tarn) -> usize {
    fs::read_dir(format!("/proc/{}/fd", tarn.pid())).unwrap().count()
}

/// The status and the body, such as `200 ready`.
async fn get(tarn: &Tarn, path: &str) -> String {
    let response = tarn.http.get(format!("{}{path}", tarn.url)).bearer_auth(TOKEN).send().await.unwrap();
    let status = response.status().as_u16();
    format!("{status} {}", response.text().await.unwrap().trim_end())
}

/// The value of a series, spelled as it is served.
pub async fn metric(tarn: &Tarn, series: &str) -> usize {
    let all = get(tarn, "/metrics").await;
    let value = all.lines().find_map(|line| line.strip_prefix(series));
    value.unwrap_or_else(|| panic!("{series} is not served")).trim().parse::<f64>().unwrap() as usize
}

pub async fn is_ready(tarn: &Tarn) -> bool {
    get(tarn, "/readyz").await == "200 ready"
}

pub async fn until_ready(tarn: &Tarn) {
    eventually("the server is ready again", async || is_ready(tarn).await).await;
}

/// It is still alive, so nothing has a reason to restart it.
pub async fn assert_not_ready(tarn: &Tarn, reason: &str) {
    assert_eq!(get(tarn, "/readyz").await, format!("503 not ready: {reason}"));
    assert_eq!(get(tarn, "/healthz").await, "200 ok");
}
