//! The queries that list, open, search and compare the files of tasks, changed or not.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::task_source::TaskSource;
use crate::Error;
use crate::error::{JobError, JobResult};
use crate::git::changes::{
    ChangeSource, compare_tasks, find_uses, read_file_list, read_whole_file,
};
use crate::git::stacks::StackMemo;
use crate::model::{ComparedFile, FileList, TaskId, Uses, within};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

impl Query<Arc<FileList>> {
    /// Asks once for the paths of all a task's files.
    pub fn file_list(task: TaskId) -> Self {
        let read = |sources: &[ChangeSource], interrupt: &_| read_file_list(&sources[0], interrupt);
        Self::new(FilesQuery { tasks: vec![task], is_live: false, read: Box::new(read) })
    }
}

impl Query<Arc<Uses>> {
    /// Asks once for the lines of a task's files that hold a word.
    pub fn uses(task: TaskId, word: String) -> Self {
        let read = move |sources: &[ChangeSource], interrupt: &_| {
            within("a search", Some(word.chars().count()), Uses::WORD_CHARS, "characters")
                .map_err(|error| JobError(error.to_string()))?;
            if word.is_empty() {
                Ok(Uses::default())
            } else {
                find_uses(&sources[0], &word, interrupt)
            }
        };
        Self::new(FilesQuery { tasks: vec![task], is_live: false, read: Box::new(read) })
    }
}

impl Query<Arc<ComparedFile>> {
    /// Asks for one of a task's files as it is now.
    pub fn whole_file(task: TaskId, path: String) -> Self {
        let read = move |sources: &[ChangeSource], interrupt: &_| {
            read_whole_file(&sources[0], &path, interrupt)
        };
        Self::new(FilesQuery { tasks: vec![task], is_live: true, read: Box::new(read) })
    }
}

impl Query<Arc<Vec<ComparedFile>>> {
    /// Asks how a task differs from another, in the files that either has changed.
    pub fn comparison(task: TaskId, other: TaskId) -> Self {
        let read = |sources: &[ChangeSource], interrupt: &_| {
            compare_tasks([&sources[0], &sources[1]], interrupt)
        };
        Self::new(FilesQuery { tasks: vec![other, task], is_live: true, read: Box::new(read) })
    }
}

type Read<A> = dyn Fn(&[ChangeSource], &AtomicBool) -> JobResult<A> + Send + Sync;

/// A query that runs the function `read` on the files of one or two tasks.
struct FilesQuery<A> {
    tasks: Vec<TaskId>,
    /// Whether the query runs again when the task's files change. A query that reads every file
    /// does not, and keeps its first answer.
    is_live: bool,
    read: Box<Read<A>>,
}

impl<A: PartialEq + Send + Sync + 'static> QuerySpec for FilesQuery<A> {
    type Input = Result<Vec<TaskSource>, Error>;
    /// The last answer, so that an equal one is the same `Arc`.
    type Memory = Option<Arc<A>>;
    type Answer = Arc<A>;

    fn input(&self, known: &JobFacts) -> Option<Self::Input> {
        self.tasks.iter().map(|task| TaskSource::of(task, known)).collect()
    }

    fn answer(
        &self,
        input: &Self::Input,
        last: &mut Self::Memory,
        run: &RunContext,
    ) -> Result<Arc<A>, Error> {
        if let Some(first) = last.as_ref().filter(|_| !self.is_live) {
            return Ok(first.clone());
        }
        let sources = input.as_ref().map_err(Error::clone)?.iter();
        let sources: JobResult<Vec<_>> =
            sources.map(|it| it.read(&mut StackMemo::default(), run)).collect();
        let answer = sources.and_then(|sources| (self.read)(&sources, &run.interrupt));
        let answer = answer.map_err(|JobError(cause)| Error::Refused(cause))?;
        last.take_if(|last| **last != answer);
        Ok(last.get_or_insert_with(|| Arc::new(answer)).clone())
    }
}
