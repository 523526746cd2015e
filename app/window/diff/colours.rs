//! Syntax colour, worked out on a thread of its own for the lines that are looked at.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use crossbeam_channel::{Receiver, Sender};
use repobs_core::FileText;

use super::syntax::{Ink, Inks, Parser};

const BATCH_LINES: usize = 64;
/// Further into a file than this from what is parsed, a fresh start beats the wait. It may miss
/// that it is inside a long comment or string.
const MAX_BATCHES_TO_CATCH_UP: usize = 64;

pub struct Colours {
    path: String,
    text: Arc<FileText>,
    batches: Vec<Batch>,
}

#[derive(Default)]
struct Batch {
    is_wanted: AtomicBool,
    lines: OnceLock<Vec<Inks>>,
}

type Order = (Weak<Colours>, usize);

static ORDERS: LazyLock<Sender<Order>> = LazyLock::new(|| {
    let (sender, orders) = crossbeam_channel::unbounded();
    if let Err(error) =
        std::thread::Builder::new().name("syntax".into()).spawn(move || work(&orders))
    {
        log::warn!("code stays uncoloured: {error}");
    }
    sender
});

impl Colours {
    pub fn new(path: &str, text: Arc<FileText>) -> Arc<Self> {
        let batches = (0..text.line_count().div_ceil(BATCH_LINES)).map(|_| Batch::default());
        Arc::new(Self { path: path.into(), batches: batches.collect(), text })
    }

    pub fn known(&self, line: usize) -> Option<&[(usize, Ink)]> {
        let lines = self.batches.get(line / BATCH_LINES)?.lines.get()?;
        Some(lines.get(line % BATCH_LINES).map_or(&[], Vec::as_slice))
    }

    /// Never waits. Returns whether the line is still to come.
    pub fn want(self: &Arc<Self>, line: usize) -> bool {
        let number = line / BATCH_LINES;
        let Some(batch) = self.batches.get(number) else { return false };
        if !batch.is_wanted.swap(true, Ordering::Relaxed)
            && ORDERS.send((Arc::downgrade(self), number)).is_err()
        {
            batch.lines.get_or_init(Vec::new);
        }
        batch.lines.get().is_none()
    }
}

/// How far a text has been parsed.
struct Progress {
    of: Weak<Colours>,
    next_batch: usize,
    parser: Parser,
}

fn work(orders: &Receiver<Order>) {
    let (mut waiting, mut begun) = (Vec::new(), Vec::<Progress>::new());
    // The newest first, as the user may have scrolled past the others.
    while let Some((of, batch)) = waiting.pop().or_else(|| orders.recv().ok()) {
        begun.retain(|progress| progress.of.strong_count() > 0);
        if let Some(colours) = of.upgrade().filter(|it| it.batches[batch].lines.get().is_none()) {
            let own = begun.iter().position(|progress| progress.of.ptr_eq(&of));
            let own = own.map(|index| begun.swap_remove(index));
            begun.extend(catch_unwind(AssertUnwindSafe(|| colour(&colours, batch, own))));
            colours.batches[batch].lines.get_or_init(Vec::new);
        }
        waiting.extend(orders.try_iter());
    }
}

fn colour(colours: &Arc<Colours>, wanted: usize, begun: Option<Progress>) -> Progress {
    let Colours { path, text, batches } = &**colours;
    let within_reach = wanted.saturating_sub(MAX_BATCHES_TO_CATCH_UP)..=wanted;
    let mut progress = match begun {
        Some(progress) if within_reach.contains(&progress.next_batch) => progress,
        _ => Progress {
            of: Arc::downgrade(colours),
            next_batch: if within_reach.contains(&0) { 0 } else { wanted - 1 },
            parser: Parser::new(path, &text.line(0)),
        },
    };
    while progress.next_batch <= wanted {
        let lines = (progress.next_batch * BATCH_LINES..text.line_count()).take(BATCH_LINES);
        let inks = lines.map(|line| progress.parser.inks(&text.line(line))).collect();
        batches[progress.next_batch].lines.get_or_init(|| inks);
        progress.next_batch += 1;
    }
    progress
}
