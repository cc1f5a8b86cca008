//! Thread pools that survive `fork`, and the handle by which long work reports and stops.

use crate::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

const MAX_THREADS: usize = 1024;
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Shared between running work and whoever waits for it.
#[derive(Debug, Default)]
pub struct Job {
    done: AtomicUsize,
    cancelled: AtomicBool,
}

impl Job {
    /// Fails once the job is cancelled. Work calls this at least every few tenths of a second.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Counts finished units, such as series, for a progress bar.
    pub fn advance(&self, units: usize) {
        self.done.fetch_add(units, Relaxed);
    }
}

/// Work on fewer rows is not worth waking another thread.
pub const THREADED_ROWS: usize = 4096;

/// A pool of a given size, in which rayon's parallel iterators run.
#[derive(Clone, Copy)]
pub struct Workers(&'static ThreadPool);

impl Workers {
    /// `None` means every core.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        // Keyed by process id and never dropped: a forked child has none of its parent's threads.
        type Key = (u32, Option<usize>);
        static POOLS: Mutex<Vec<(Key, Workers)>> = Mutex::new(Vec::new());

        if threads.is_some_and(|count| !(1..=MAX_THREADS).contains(&count)) {
            return Err(Error::Option(format!(
                "threads must be from 1 to {MAX_THREADS}, or None for every core"
            )));
        }
        let key = (std::process::id(), threads);
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, workers)) = pools.iter().find(|(known, _)| *known == key) {
            return Ok(*workers);
        }
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or(0))
            .build()
            .map_err(|cause| Error::Limit(format!("cannot start threads ({cause}): lower threads=")))?;
        let workers = Self(Box::leak(Box::new(pool)));
        pools.push((key, workers));
        Ok(workers)
    }

    /// Runs `work` in the pool. Meanwhile this thread calls `watch` with the units done, and
    /// cancels the job when that returns false.
    pub fn run<T: Send>(
        self,
        work: impl FnOnce(&Job) -> Result<T> + Send,
        mut watch: impl FnMut(usize) -> bool,
    ) -> Result<T> {
        let job = &Job::default();
        let (sender, receiver) = channel();
        self.0.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(job))));
            loop {
                match receiver.recv_timeout(WATCH_INTERVAL) {
                    Ok(result) => return result,
                    // The work panicked, and the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Interrupted),
                    Err(RecvTimeoutError::Timeout) => {
                        if job.check().is_ok() && !watch(job.done.load(Relaxed)) {
                            job.cancelled.store(true, Relaxed);
                        }
                    }
                }
            }
        })
    }
}
