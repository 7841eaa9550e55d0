//! The internal service between a server and its workers, and which reply goes with which command.

use std::fmt;

#[allow(clippy::large_enum_variant)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/tarn.worker.v1.rs"));
}

pub use generated::*;

/// Grows when a server and a worker of different versions would misread each other.
pub const PROTOCOL: u32 = 1;

/// The largest command or event.
pub const MAX_MESSAGE_BYTES: usize = 128 << 20;

/// How much of a job's stream may be on its way, in each direction.
pub const WINDOW_BYTES: u32 = 4 << 20;

/// A worker prints this and its URL when it is ready.
pub const READY_PREFIX: &str = "listening on ";

/// Starts the name of each worker's scratch folder.
pub const SCRATCH_PREFIX: &str = "tarn-scratch-";

/// Leaves out the options, which hold secrets.
impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Location").field("url", &self.url).finish_non_exhaustive()
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Database").finish_non_exhaustive()
    }
}

impl fmt::Debug for Fetcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Fetcher").finish_non_exhaustive()
    }
}

/// A message that a worker carries out.
pub trait Order: Send {
    type Reply: Reply;

    fn into_kind(self) -> command::Kind;
}

/// What a command gives when it succeeds.
pub trait Reply: Sized + Send {
    fn into_done(self) -> Done;

    /// Gives nothing if `done` holds another kind of reply.
    fn from_done(done: Done) -> Option<Self>;
}

macro_rules! orders {
    ($($order:ident -> $reply:ty;)*) => {$(
        impl Order for $order {
            type Reply = $reply;

            fn into_kind(self) -> command::Kind {
                command::Kind::$order(self)
            }
        }
    )*};
}

orders! {
    Begin -> ();
    OpenDelta -> Relation;
    WriteDelta -> Written;
    InspectDelta -> DeltaState;
    ReadHistory -> History;
    DeleteFolder -> ();
    LoadFile -> File;
    StoreFile -> Stored;
    SendFile -> ();
    ReadRows -> Relation;
    OpenParquet -> Relation;
    PlanSql -> Relation;
    Materialize -> Relation;
    Fetch -> Fetched;
    RunNode -> NodeRan;
    InstallPackages -> ();
    TestTap -> TapTested;
    OpenTap -> TapOpened;
    FinishTap -> TapFinished;
    Refine -> Relation;
    ReadRejects -> Rejects;
    CheckSteps -> Relation;
    NoRows -> Relation;
    WritePostgres -> Landed;
    WriteMongo -> Landed;
    EmptyDestination -> ();
    DropDestination -> ();
}

macro_rules! replies {
    ($($variant:ident($reply:ty);)*) => {$(
        impl Reply for $reply {
            fn into_done(self) -> Done {
                Done { result: Some(self).map(done::Result::$variant) }
            }

            fn from_done(done: Done) -> Option<Self> {
                match done.result? {
                    done::Result::$variant(reply) => Some(reply),
                    _ => None,
                }
            }
        }
    )*};
}

replies! {
    Nothing(());
    Relation(Relation);
    File(File);
    Written(Written);
    DeltaState(DeltaState);
    History(History);
    Stored(Stored);
    Fetched(Fetched);
    NodeRan(NodeRan);
    TapTested(TapTested);
    TapOpened(TapOpened);
    TapFinished(TapFinished);
    Rejects(Rejects);
    Landed(Landed);
}
