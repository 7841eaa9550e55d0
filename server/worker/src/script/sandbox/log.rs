//! Keeping the end of what a process prints.

use tokio::io::{AsyncRead, AsyncReadExt};

const KEPT_BYTES: usize = 16 << 10;
/// Starts a log whose beginning is missing.
pub const LOG_IS_CUT: &str = "[earlier output is left out]\n";

pub struct Printed {
    pub tail: String,
    pub is_too_much: bool,
}

/// Past `limit` bytes it closes the pipe, so that printing fails. `on_more` gets the tail as it grows.
pub async fn read(mut pipe: impl AsyncRead + Unpin, limit: u64, on_more: impl Fn(String)) -> Printed {
    let (mut kept, mut chunk, mut total) = (Vec::new(), vec![0; 64 << 10], 0);
    while total <= limit {
        let Ok(count @ 1..) = pipe.read(&mut chunk).await else { break };
        total += count as u64;
        kept.extend_from_slice(&chunk[..count]);
        kept.drain(..kept.len().saturating_sub(KEPT_BYTES));
        on_more(tail(&kept, total));
    }
    Printed { tail: tail(&kept, total), is_too_much: total > limit }
}

fn tail(kept: &[u8], total: u64) -> String {
    let cut = if total > kept.len() as u64 { LOG_IS_CUT } else { "" };
    format!("{cut}{}", String::from_utf8_lossy(kept))
}
