//! Threads of discovery's own. A page takes milliseconds to digest, and no call should queue behind one.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::{Error, Result};

/// Lasts as long as the process, since pooled connections to sources outlive the run that made them.
static THREADS: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().thread_name("discovery").on_thread_start(give_way).enable_all().build()
});

/// Lets calls go first, and the store's writer, which is what a first run waits for. Only Linux gives a
/// thread a priority of its own.
fn give_way() {
    #[cfg(target_os = "linux")]
    {
        const NICENESS: i32 = 10;
        _ = rustix::process::setpriority_process(None, NICENESS);
    }
}

/// Does the work on those threads, and stops it when dropped.
pub(crate) async fn aside(work: impl Future<Output = Result<()>> + Send + 'static) -> Result<()> {
    let threads =
        THREADS.as_ref().map_err(|error| Error::internal(format!("cannot start threads: {error}")))?;
    AbortOnDropHandle::new(threads.spawn(work.in_current_span())).await?
}
