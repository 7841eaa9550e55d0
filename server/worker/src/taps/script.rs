//! A tap's script: the worker's end of tarn_tap.py. What that sends is the script's to forge.

use futures::StreamExt;
use serde::Deserialize;
use serde_json::json;
use tarn_worker_api::{FailureKind, Fetcher};
use tokio::{io::AsyncWriteExt, task::spawn_blocking};
use tokio_util::codec::LengthDelimitedCodec;

use super::{
    fetch::Harvest,
    marshal,
    records::{LARGEST_RECORD, Records},
};
use crate::{
    Error, Job, Result,
    script::{Process, launch},
};

const MAIN: &str = "tarn_tap.py";
const MODULES: [(&str, &str); 5] = [
    (MAIN, include_str!("../script/python/tarn_tap.py")),
    ("tarn_query.py", include_str!("../script/python/tarn_query.py")),
    ("tarn_records.py", include_str!("../script/python/tarn_records.py")),
    ("tarn_script.py", include_str!("../script/python/tarn_script.py")),
    ("tarn_values.py", include_str!("../script/python/tarn_values.py")),
];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Last {
    Done { state: Option<String> },
    Failed { message: String },
}

pub fn garbled() -> Error {
    Error::new(FailureKind::Script, "the script sent the worker something garbled")
}

pub async fn start(job: &mut Job, fetcher: &Fetcher) -> Result<Process> {
    let script = fetcher.script.as_ref().ok_or_else(|| Error::invalid("the tap has no script"))?;
    launch(job, script, MAIN, &MODULES).await
}

pub async fn harvest(
    mut process: Process,
    fetcher: Fetcher,
    limit: Option<u64>,
    records: Records,
) -> Result<Harvest> {
    let Fetcher { script, secrets, parameters, state, server_url, token, metalake, .. } = fetcher;
    let script = script.unwrap_or_default();
    let tap = json!({
        "name": script.name, "code": script.code, "secrets": secrets, "parameters": parameters, "state": state,
        "limit": limit, "server_url": server_url, "token": token, "metalake": metalake,
    });
    // Through the pipe, so that no secret is on disk. If Python has died, its outcome says why.
    _ = process.stdin.write_all(format!("{tap}\n").as_bytes()).await;

    let (records, last) = match listen(&mut process, records).await {
        Ok(heard) => heard,
        Err(error) => return Err(process.abandon(error).await),
    };
    let failure: Option<String> = match &last {
        Some(Last::Failed { message }) => Some(message.clone()),
        _ => None,
    };
    let log = process.finish().await?.check("the script", failure)?;
    let Some(Last::Done { state }) = last else {
        let error = Error::new(FailureKind::Script, "the script exited before fetch() had ended");
        return Err(Error { log, ..error });
    };
    match spawn_blocking(move || records.finish()).await? {
        Ok(totals) => Ok(Harvest { totals, state, log }),
        Err(error) => Err(Error { log, ..error }),
    }
}

/// Goes on until the script has ended.
async fn listen(process: &mut Process, mut records: Records) -> Result<(Records, Option<Last>)> {
    let mut frames =
        LengthDelimitedCodec::builder().max_frame_length(LARGEST_RECORD + 1).new_read(&mut process.stdout);
    let mut last = None;
    while let Some(frame) = frames.next().await {
        let frame = match frame {
            Ok(frame) => frame,
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => return Err(garbled()),
            // It was killed in the middle of a frame, and its outcome says why.
            Err(_) => return Ok((records, None)),
        };
        match frame.first().copied() {
            Some(b'R') if last.is_none() => {
                let decode = move || marshal::read_batch(&frame[1..], &mut records).map(|()| records);
                records = spawn_blocking(decode).await??;
            }
            Some(b'M') => last = Some(serde_json::from_slice::<Last>(&frame[1..]).map_err(|_| garbled())?),
            _ => return Err(garbled()),
        }
    }
    Ok((records, last))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    const REUSING: &str = r"
import marshal
from tarn_records import Sender

def fetch():
    kept = {}
    for n in range(5000):
        kept['n'] = n
        yield kept if n % 3 else {'n': n}

landed = []
Sender(lambda data: landed.extend(marshal.loads(data)), None).send_result(fetch())
assert landed == [{'n': n} for n in range(5000)]
";

    #[test]
    fn a_dict_that_is_changed_and_yielded_again_is_sent_as_it_was() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/script/python");
        let output =
            Command::new("python3").args(["-B", "-c", REUSING]).current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
