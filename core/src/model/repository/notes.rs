//! Finds an owner's notes, and makes the edits that change them.

use std::sync::Arc;

use crate::model::{
    Annotation, Change, Comment, Edit, FormerId, FormerNotes, LastKnown, Owner, RefName,
    Repository, Session, Snapshot, Target, TargetOwner, TaskId, TaskKey, TaskRef,
};

impl Repository {
    /// The notes on the repository itself.
    pub fn annotation(&self) -> &Arc<Annotation> {
        self.annotation_at(&TaskRef::Repository)
    }

    /// None if there is no such task.
    pub fn task_annotation(&self, task: &TaskId) -> Option<&Arc<Annotation>> {
        Some(self.annotation_at(&self.task_ref(task)?))
    }

    /// The tasks that have notes, marks or comments.
    pub fn noted_tasks(&self) -> impl Iterator<Item = TaskId> {
        self.notes_index.current.keys().filter_map(|task_ref| self.task_at(task_ref))
    }

    /// The latest first.
    pub fn former_notes(&self) -> &[FormerNotes] {
        &self.notes_index.former
    }

    /// Oldest first.
    pub fn comments(&self, task: &TaskId) -> &[Comment] {
        let notes =
            self.task_ref(task).and_then(|task_ref| self.notes_index.current.get(&task_ref));
        notes.map_or(&[], |notes| &notes.comments)
    }

    pub fn open_comments(&self, task: &TaskId) -> usize {
        self.comments(task).iter().filter(|comment| !comment.is_resolved()).count()
    }

    /// The branch that the user chose to compare the task with. It may be gone.
    pub fn compared_with(&self, task: &TaskId) -> Option<&RefName> {
        self.notes_index.current.get(&self.task_ref(task)?)?.compared_with.as_ref()
    }

    /// No branch returns to the automatic choice. None for the task's own branch, which would hide
    /// all its commits.
    pub fn compare_with(&self, task: &TaskId, branch: Option<&RefName>) -> Option<Edit> {
        let is_own = branch.is_some() && self.task_ref(task)?.branch() == branch;
        (!is_own).then_some(Edit::CompareWith(self.task_key(task)?, branch.cloned()))
    }

    /// Adds the comment, or rewords it. It also brings back one that was deleted.
    pub fn save_comment(&self, task: &TaskId, comment: &Comment) -> Option<Edit> {
        Some(Edit::SaveComment(self.task_key(task)?, comment.clone()))
    }

    pub(crate) fn task_key(&self, task: &TaskId) -> Option<TaskKey> {
        Some(self.key_at(self.task_ref(task)?))
    }

    pub(crate) fn task_at(&self, task_ref: &TaskRef) -> Option<TaskId> {
        match task_ref {
            TaskRef::Repository => None,
            TaskRef::Branch(name) => Some(self.task_of(name)),
            TaskRef::Detached(_) => {
                let own =
                    self.worktrees.iter().find(|one| TaskRef::of(&one.checkout) == *task_ref)?;
                Some(TaskId::Worktree(own.checkout.id.clone()))
            }
        }
    }

    pub(crate) fn task_ref(&self, task: &TaskId) -> Option<TaskRef> {
        match task {
            TaskId::Worktree(id) => Some(TaskRef::of(&self.worktree(id)?.checkout)),
            TaskId::Branch(..) => Some(TaskRef::Branch(self.task_branch(task)?.name.clone())),
        }
    }

    fn annotation_at(&self, task_ref: &TaskRef) -> &Arc<Annotation> {
        self.notes_index
            .current
            .get(task_ref)
            .map_or(Annotation::blank(), |notes| &notes.annotation)
    }

    fn key_at(&self, task_ref: TaskRef) -> TaskKey {
        let mut key =
            self.notes_index.key(self.id, task_ref, self.worktrees.iter().map(|it| &it.checkout));
        if key.identity.task_ref == TaskRef::Repository {
            Arc::make_mut(&mut key.identity).name = self.registration.name();
        }
        key
    }

    fn former(&self, id: FormerId) -> Option<&FormerNotes> {
        self.notes_index.former.iter().find(|former| former.id == id)
    }

    fn task_target(&self, task: &TaskId) -> Option<Target> {
        let head = match self.task_worktree(task) {
            Some(worktree) => worktree.checkout.head.clone(),
            None => self.task_branch(task).map(|branch| branch.tip.clone()),
        };
        let changes = self.baseline(task);
        Some(Target { owner: TargetOwner::Task(self.task_key(task)?), head, changes })
    }
}

impl Snapshot {
    /// Blank where nothing is written, and none if there is no such owner.
    pub fn annotation(&self, owner: &Owner) -> Option<&Arc<Annotation>> {
        match owner {
            Owner::Session(id) => Some(&self.session(id)?.annotation),
            Owner::Task(task) => self.repository(task.repo())?.task_annotation(task),
            Owner::Repository(id) => Some(self.repository(*id)?.annotation()),
            Owner::Former(repo, id) => Some(&self.repository(*repo)?.former(*id)?.annotation),
        }
    }

    /// None if there is no such owner.
    pub fn annotate(&self, owner: &Owner, change: Change) -> Option<Edit> {
        let plain = |key| Target { owner: TargetOwner::Task(key), head: None, changes: None };
        let target = match owner {
            Owner::Session(id) => self.target(self.session(id)?),
            Owner::Task(task) => self.repository(task.repo())?.task_target(task)?,
            Owner::Repository(id) => plain(self.repository(*id)?.key_at(TaskRef::Repository)),
            Owner::Former(repo, id) => {
                let identity = self.repository(*repo)?.former(*id)?.identity.clone().into();
                plain(TaskKey { repo: *repo, notes: Some(id.0), identity, reflog: None })
            }
        };
        Some(Edit::Annotate(target, change))
    }

    fn target(&self, session: &Session) -> Target {
        let worktree = session.worktree.as_ref().and_then(|id| self.worktree(id));
        let head = worktree.and_then(|(_, worktree)| worktree.checkout.head.clone());
        let changes = worktree.and_then(|(repo, worktree)| {
            repo.baseline(&TaskId::Worktree(worktree.checkout.id.clone()))
        });
        Target {
            owner: TargetOwner::Session(session.id.clone(), LastKnown::of(session)),
            head,
            changes,
        }
    }
}
