//! The threads that run jobs.
//!
//! The schedule limits how many jobs run at once, so the pool never makes one wait: it starts a
//! thread when none is idle, as when a job is stuck on a dead drive. The thread that was idle last
//! is used first, so that the others end and their memory is used again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Sender, bounded};

/// A thread that has been idle for this long ends.
const MAX_IDLE: Duration = Duration::from_secs(10);

/// A piece of work for a thread. It returns a closure, which the thread calls after it has listed
/// itself as idle again.
pub(super) type Task = Box<dyn FnOnce() -> Box<dyn FnOnce() + Send> + Send>;

/// A pool of worker threads that grows on demand, and whose threads end when idle.
#[derive(Clone, Default)]
pub(super) struct Pool {
    /// The inbox of each idle thread.
    idle: Arc<Mutex<Vec<Sender<Task>>>>,
}

impl Pool {
    /// Runs a task on an idle thread, or on a new one. Fails only if the system refuses a new
    /// thread.
    pub fn run(&self, task: Task) -> std::io::Result<()> {
        let mut idle = self.idle();
        if let Some(inbox) = idle.pop() {
            super::post(&inbox, task);
            return Ok(());
        }
        drop(idle);
        let pool = self.clone();
        super::spawn("worker", move || pool.work(task)).map(drop)
    }

    fn work(&self, mut task: Task) {
        let (inbox, tasks) = bounded(1);
        loop {
            let last_step = task();
            self.idle().push(inbox.clone());
            last_step();
            task = match tasks.recv_timeout(MAX_IDLE) {
                Ok(task) => task,
                Err(_) => {
                    // `run` sends under the lock, so a task that came just now is in the inbox.
                    self.idle().retain(|other| !other.same_channel(&inbox));
                    let Ok(task) = tasks.try_recv() else { return };
                    task
                }
            };
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Sender<Task>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::thread::{ThreadId, current};

    use crossbeam_channel::Receiver;

    use super::*;

    fn start(pool: &Pool, wait_for: Receiver<()>) -> Receiver<ThreadId> {
        let (done, thread) = bounded(1);
        let task: Task = Box::new(move || {
            _ = wait_for.recv();
            Box::new(move || done.send(current().id()).unwrap())
        });
        pool.run(task).unwrap();
        thread
    }

    #[test]
    fn a_thread_is_used_again_and_a_stuck_one_blocks_nothing() {
        let pool = Pool::default();
        let run = || {
            let at_once = bounded(0).1;
            start(&pool, at_once).recv().unwrap()
        };
        let first = run();
        assert_eq!(run(), first);

        let (release, stuck) = bounded(0);
        let stuck_thread = start(&pool, stuck);
        assert_ne!(run(), first);
        drop(release);
        assert_eq!(stuck_thread.recv(), Ok(first));
    }
}
