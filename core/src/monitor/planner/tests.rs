//! Tests of the planner's races, each written as a list of events. The jobs read real repositories,
//! but only when a test lets them.

use std::panic::resume_unwind;

use repobs_fixtures::{Repo, Sandbox, claude::ClaudeLog};

use super::*;
use crate::Store;
use crate::model::{AttentionKind, Edit, MergeState, RemovalVerdict, Repository, TaskId};
use crate::monitor::job::RunContext;
use crate::monitor::watch::ChangeSet;
use crate::monitor::{Query, Request};

/// A planner with a fake clock, whose started jobs wait until the test runs them.
struct Bench {
    planner: Planner,
    now: Now,
    data_dir: std::path::PathBuf,
    waiting: Vec<Started>,
}

/// A repository, and a worktree whose branch has landed in it.
fn landed(sandbox: &Sandbox, name: &str) -> (Repo, Repo) {
    repobs_fixtures::hide_home();
    let repo = sandbox.repo(name);
    let topic = repo.worktree(&format!("{name}-topic"));
    topic.commit("new.txt", "topic\n");
    repo.git(&["merge", &format!("{name}-topic")]);
    let register = Edit::Register(crate::locate(&repo.path).unwrap());
    Store::open(&sandbox.data_dir()).unwrap().apply(&[register]).unwrap();
    (repo, topic)
}

impl Bench {
    fn new(sandbox: &Sandbox, now: Now) -> Self {
        let config = Config::new(sandbox.data_dir(), |agent| sandbox.agent_home(agent.id()));
        let user = Store::open(&sandbox.data_dir()).unwrap().user_data().unwrap();
        let planner =
            Planner::new(config.polling_only(), Depth::Everything, user, FirstSeen::default());
        Self { planner, now, data_dir: sandbox.data_dir(), waiting: Vec::new() }
    }

    fn settled(sandbox: &Sandbox) -> Self {
        let mut bench = Self::new(sandbox, Now { wall: Timestamp::now(), mono: Instant::now() });
        bench.finish_all(|_| 0);
        bench
    }

    fn event(&mut self, event: Event) {
        self.planner.step(event, self.now);
    }

    /// Advances the clock past the short delays for file events and snapshots, but not to the next
    /// poll.
    fn wait(&mut self) {
        self.now.mono += Duration::from_millis(130);
        self.planner.snapshot(self.now);
        self.waiting.extend(self.planner.plan(self.now, true));
    }

    /// Runs the waiting job at `index` now, and returns its result without delivering it to the
    /// planner.
    fn read(&mut self, index: usize) -> (Run, Completion) {
        let Started { run, work, hints, interrupt } = self.waiting.remove(index);
        let (data_dir, watch_events) =
            (Arc::new(self.data_dir.clone()), Arc::new(ChangeSet::new(|| {})));
        let (now, started) = (self.now.wall, Instant::now() + Duration::from_secs(3_600));
        (run, work(&RunContext { data_dir, watch_events, interrupt, hints, now, started }))
    }

    /// Runs the next job of this kind, and returns the event for its result without delivering it.
    /// Other jobs are finished first if need be, since they may fill its class.
    fn read_kind(&mut self, kind: &str) -> Event {
        let is_it = |started: &Started| format!("{:?}", started.run.key).starts_with(kind);
        for _ in 0..100 {
            if let Some(index) = self.waiting.iter().position(is_it) {
                let (run, completion) = self.read(index);
                return Event::Finished(run, completion);
            }
            if !self.waiting.is_empty() {
                let (run, completion) = self.read(0);
                self.event(Event::Finished(run, completion));
            }
            self.wait();
        }
        panic!("no {kind} job started");
    }

    fn finish_all(&mut self, mut pick: impl FnMut(usize) -> usize) {
        loop {
            self.planner.snapshot(self.now);
            self.waiting.extend(self.planner.plan(self.now, false));
            if self.waiting.is_empty() {
                return assert!(self.planner.latest().is_settled);
            }
            let (run, completion) = self.read(pick(self.waiting.len()));
            self.event(Event::Finished(run, completion));
        }
    }

    fn repo(&self) -> &Repository {
        &self.planner.latest().repositories[0]
    }

    fn topic(&self) -> WorktreeId {
        self.repo().worktrees[1].checkout.id.clone()
    }

    fn verdict(&self) -> Option<RemovalVerdict> {
        self.repo().worktrees[1].removal.as_ref().map(|removal| removal.verdict)
    }

    /// The topic branch's state, and whether it is refreshing.
    fn merge(&self) -> Option<(MergeState, bool)> {
        let merge = self.repo().merge(self.repo().branch_of(&self.repo().worktrees[1])?)?;
        Some((merge.state, merge.is_refreshing()))
    }

    /// Reports a change to the refs, and lets the job that lists them finish, but no merge verdict.
    fn relist(&mut self) {
        self.event(Event::Watched([WatchEvent::Refs(self.repo().id)].into()));
        self.wait();
        let listed = self.read_kind("Refs");
        self.event(listed);
        self.wait();
        self.wait();
    }
}

#[test]
fn shuffled_job_completions_converge_on_one_snapshot() {
    let sandbox = Sandbox::new();
    for name in ["one", "two"] {
        let (repo, topic) = landed(&sandbox, name);
        topic.commit("a.txt", "topic\n");
        repo.write("a.txt", "main\n");
        ClaudeLog::new(&sandbox, &topic.path).turn().live("idle");
    }
    let now = Now { wall: Timestamp::now(), mono: Instant::now() };
    let settle = |seed| {
        let (mut rng, mut bench) = (fastrand::Rng::with_seed(seed), Bench::new(&sandbox, now));
        bench.finish_all(|waiting| rng.usize(..waiting));
        bench.planner.latest().clone()
    };
    let first = settle(0);
    assert_eq!(
        first.attention.iter().filter(|item| item.kind == AttentionKind::Overlap).count(),
        2
    );
    (1..10).for_each(|seed| assert_eq!(settle(seed), first));
}

#[test]
fn safe_is_withdrawn_from_an_event_until_a_read_that_began_after_it() {
    let sandbox = Sandbox::new();
    let (_, topic) = landed(&sandbox, "repo");
    let mut bench = Bench::settled(&sandbox);
    assert_eq!(bench.verdict(), Some(RemovalVerdict::Safe));
    let touched = |bench: &Bench| Event::Watched([WatchEvent::Files(bench.topic())].into());

    bench.event(touched(&bench));
    bench.wait();
    let too_early = bench.read_kind("Files");
    topic.write("work.txt", "an hour of it\n");
    bench.event(touched(&bench));
    bench.event(too_early);
    bench.wait();
    assert_eq!(bench.verdict(), None);
    bench.finish_all(|_| 0);
    assert_eq!(bench.verdict(), Some(RemovalVerdict::Keep));
}

#[test]
fn a_commit_on_the_base_leaves_the_verdict_on_screen_but_invites_no_removal() {
    let sandbox = Sandbox::new();
    let (repo, topic) = landed(&sandbox, "repo");
    let mut bench = Bench::settled(&sandbox);
    repo.commit("b.txt", "main went on\n");
    bench.relist();
    assert_eq!((bench.merge(), bench.verdict()), (Some((MergeState::Merged, true)), None));
    bench.finish_all(|_| 0);
    assert_eq!(
        (bench.merge(), bench.verdict()),
        (Some((MergeState::Merged, false)), Some(RemovalVerdict::Safe))
    );

    topic.commit("more.txt", "more\n");
    bench.relist();
    assert_eq!(bench.merge(), None, "a new commit is never shown as merged");
}

#[test]
fn a_job_in_flight_cannot_undo_a_rescan() {
    let sandbox = Sandbox::new();
    let (repo, _) = landed(&sandbox, "repo");
    let mut bench = Bench::settled(&sandbox);
    repo.commit("b.txt", "main went on\n");
    bench.relist();
    let before_the_rescan = bench.read_kind("Merges");
    bench.event(Event::Request(Request::Rescan));
    bench.event(before_the_rescan);
    bench.wait();
    bench.wait();
    assert_eq!(bench.merge(), Some((MergeState::Merged, true)));
    bench.finish_all(|_| 0);
    assert_eq!(bench.merge(), Some((MergeState::Merged, false)));
}

#[test]
fn a_result_for_a_repository_that_was_located_anew_is_dropped() {
    let sandbox = Sandbox::new();
    landed(&sandbox, "repo");
    let mut bench = Bench::settled(&sandbox);
    let (id, other) = (bench.repo().id, sandbox.repo("other"));
    bench.planner.want(&Refs(id).key(), Urgency::Needed, bench.now);
    bench.wait();
    let of_the_old_place = bench.read_kind("Refs");
    let mut store = Store::open(&sandbox.data_dir()).unwrap();
    store.apply(&[Edit::Relocate(id, crate::locate(&other.path).unwrap())]).unwrap();
    bench.event(Event::User(store.user_data().unwrap()));
    bench.event(of_the_old_place);
    bench.wait();
    bench.wait();
    assert_eq!(bench.repo().worktrees.len(), 0);
    bench.finish_all(|_| 0);
    assert_eq!(bench.repo().worktrees[0].checkout.path, other.path);
}

#[test]
fn a_removal_is_answered_from_reads_that_began_after_the_asking() {
    let sandbox = Sandbox::new();
    let (_, topic) = landed(&sandbox, "repo");
    let mut bench = Bench::settled(&sandbox);
    bench.event(Event::Request(Request::Select(Some(bench.topic()))));
    bench.wait();
    let too_early = bench.read_kind("Files");
    topic.write(".git-no-event-tells-of-this", "");
    let messages = crossbeam_channel::unbounded().0;
    let (asked, subscription) = Query::removals_of(vec![TaskId::Worktree(bench.topic())])
        .subscribe(1, Arc::new(|| {}), messages);
    bench.event(Event::QueryAdded(asked));
    bench.event(too_early);
    bench.finish_all(|waiting| waiting - 1);
    let answer = subscription.take().unwrap().unwrap().remove(0);
    assert!(matches!(answer, Err(crate::Unremovable::Worktree(_))), "{answer:?}");
}

#[test]
fn a_panic_in_a_query_is_its_answer() {
    struct Panics;
    impl crate::monitor::query::QuerySpec for Panics {
        type Input = ();
        type Memory = ();
        type Answer = ();

        fn input(&self, _: &crate::monitor::job::JobFacts) -> Option<()> {
            Some(())
        }

        fn answer(&self, (): &(), (): &mut (), _: &RunContext) -> Result<(), crate::Error> {
            resume_unwind(Box::new(()))
        }
    }
    let sandbox = Sandbox::new();
    let config = Config::new(sandbox.data_dir(), |agent| sandbox.agent_home(agent.id()));
    let mut scan = crate::Scan::take(&config, Depth::Places).unwrap();
    assert!(scan.ask(Query::new(Panics)).unwrap_err().to_string().contains("repobs failed"));
}
