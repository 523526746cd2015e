use std::fs;

use tempfile::TempDir;

use super::database::{open, schema};
use super::*;
use crate::cache::{CacheFile, RepoCache};
use crate::model::{
    Annotation, Change, ItemId, Location, Pace, Provider, Review, Setting, Target, TargetOwner,
};

fn opened() -> (TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder.path().join("data")).unwrap();
    (folder, store)
}

fn id() -> SessionId {
    "claude:a".parse().unwrap()
}

fn titled(title: &str) -> LastKnown {
    LastKnown { title: title.into(), ..LastKnown::default() }
}

fn annotate_as(store: &mut Store, last_known: LastKnown, change: Change) {
    store
        .apply(&[Edit::Annotate(
            Target { owner: TargetOwner::Session(id(), last_known), head: None, changes: None },
            change,
        )])
        .unwrap();
}

fn annotate(store: &mut Store, change: Change) {
    annotate_as(store, titled("Title"), change);
}

fn note(text: &str) -> Change {
    Change::Note { text: text.into(), replaces: None }
}

fn stored(store: &mut Store) -> Annotation {
    Annotation::clone(&store.user_data().unwrap().annotations[&id()])
}

fn sql(store: &Store, statements: &str) {
    store.database.connection.execute_batch(statements).unwrap();
}

fn ask(store: &Store, query: &str) -> String {
    store.database.connection.query_row(query, [], |row| row.get(0)).unwrap()
}

fn holds(folder: &Path, text: &str) -> bool {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).any(|path| {
        if path.is_dir() {
            holds(&path, text)
        } else {
            memchr::memmem::find(&fs::read(path).unwrap(), text.as_bytes()).is_some()
        }
    })
}

#[test]
fn what_is_not_understood_is_skipped_and_outlives_edits_of_its_session() {
    let (_folder, mut store) = opened();
    annotate(&mut store, Change::AddItem("first".into()));
    sql(
        &store,
        "INSERT INTO annotations (session, review, note, last_title) VALUES ('other:b', '', 'theirs', '');
         ALTER TABLE annotations ADD colour TEXT DEFAULT 'none';
         ALTER TABLE checklist ADD owner TEXT;
         UPDATE annotations SET review = 'snoozed', review_set_at = 'soon', colour = 'red',
             note = CAST(x'61ff' AS TEXT) || printf('%.*c', 100000, 'x') WHERE session = 'claude:a';
         UPDATE checklist SET created_at = 'once', completed_at = 'later', owner = 'me';
         INSERT INTO tags VALUES ('claude:a', CAST(x'ff' AS TEXT))",
    );
    let strange = "SELECT review || review_set_at || colour || hex(note) || created_at || completed_at \
         || owner || (SELECT min(hex(tag)) FROM tags WHERE tag <> 'new') \
         || (SELECT note FROM annotations WHERE session = 'other:b') \
         FROM annotations JOIN checklist USING (session) WHERE item = 1";
    let before = ask(&store, strange);

    let mut store = Store::open(&store.database.folder).unwrap();
    annotate(&mut store, Change::Tag("new".into()));
    annotate(&mut store, Change::AddItem("second".into()));
    annotate(&mut store, Change::MoveItem(ItemId(1), 1));
    let (user, own) = (store.user_data().unwrap(), stored(&mut store));
    assert_eq!((user.annotations.len(), user.notices.len()), (1, 0));
    assert_eq!((own.review, own.tags.len()), (Review::Unreviewed, 1));
    assert!(own.note.starts_with("a\u{fffd}x") && own.checklist[1].is_done());
    assert!(ask(&store, strange) == before);

    annotate(&mut store, Change::Review(Review::Unreviewed));
    assert_eq!(ask(&store, "SELECT review FROM annotations WHERE colour = 'red'"), "unreviewed");
}

#[test]
fn any_run_of_changes_is_stored_as_it_was_made() {
    let (_folder, store) = opened();
    let (connection, mut rng) = (&store.database.connection, fastrand::Rng::with_seed(7));
    sql(&store, "BEGIN");
    let mut before = Annotation::default();
    for second in 0..1_000 {
        let (word, item) = (rng.char('a'..='e').to_string(), ItemId(rng.i64(1..8)));
        let change = match rng.u8(..10) {
            0 => Change::Tag(word),
            1 => Change::Untag(word),
            2 => Change::Note { text: word, replaces: Some(String::new()) },
            3 => Change::DiscardKeptNote(word),
            4 if before.checklist.len() < 6 => Change::AddItem(word),
            4 | 5 => Change::RemoveItem(item),
            6 => Change::RenameItem(item, word),
            7 => Change::CheckItem(item, rng.bool()),
            _ => Change::MoveItem(item, rng.usize(..6)),
        };
        let mut after = before.clone();
        if after.apply(&change, Timestamp::from_second(second).unwrap()).is_ok() {
            annotations::save(connection, &id(), &before, &after).unwrap();
            assert_eq!(annotations::load_one(connection, &id()).unwrap(), after, "{change:?}");
            before = after;
        }
    }
}

#[test]
fn a_setting_that_is_not_understood_is_kept_and_told() {
    let (_folder, mut store) = opened();
    let json =
        r#"{"pace":"turbo","poll_only":true,"later":[1],"codex":{"extra_roots":[7,"/a"],"x":2}}"#;
    set_value(&store.database.connection, "settings", json).unwrap();
    let settings = store.settings().unwrap();
    assert_eq!((settings.pace, settings.poll_only), (Pace::Normal, true));
    assert!(store.notices().unwrap()[0].contains("pace"));

    let notifications = Setting::Notifications(true);
    let root = Setting::AddRoot(Provider::Codex, "/b".into());
    store.apply(&[Edit::Set(notifications), Edit::Set(root), Edit::DismissNotices]).unwrap();
    let saved = ask(&store, "SELECT json FROM preferences WHERE name = 'settings'");
    assert_eq!(
        saved.parse::<serde_json::Value>().unwrap(),
        serde_json::json!({
            "pace": "turbo", "poll_only": true, "later": [1], "notifications": true,
            "codex": {"extra_roots": [7, "/a", "/b"], "x": 2},
        })
    );
    assert_eq!(store.notices().unwrap(), [""; 0]);

    set_value(&store.database.connection, "settings", "pace = eager").unwrap();
    assert_eq!(store.notices().unwrap().len(), 1);
    store.apply(&[Edit::Set(Setting::Pace(Pace::Relaxed))]).unwrap();
    assert_eq!(store.settings().unwrap().pace, Pace::Relaxed);
    assert_eq!(
        ask(&store, "SELECT json FROM preferences WHERE name GLOB 'settings at*'"),
        "pace = eager"
    );
}

#[test]
fn a_review_is_never_dated_after_the_edit_that_made_it() {
    let (_folder, mut store) = opened();
    let ahead = LastKnown { activity_at: Some(Timestamp::MAX), ..titled("Title") };
    annotate_as(&mut store, ahead, Change::Review(Review::Reviewed));
    let made_at = stored(&mut store).updated_at;
    assert_eq!(stored(&mut store).review_set_at, made_at);
    sql(&store, "UPDATE annotations SET review_set_at = '2999-01-01T00:00:00Z'");
    annotate(&mut store, note("later"));
    assert_eq!(stored(&mut store).review_set_at, made_at);
}

#[test]
fn annotating_forgets_nothing_that_was_known() {
    let (_folder, mut store) = opened();
    let known = LastKnown {
        cwd: Some("/code".into()),
        activity_at: Some(Timestamp::UNIX_EPOCH),
        ..titled("Real")
    };
    annotate_as(&mut store, known.clone(), note("one"));
    annotate_as(&mut store, titled(&id().plain_title()), note("two"));
    assert_eq!(stored(&mut store).last_known, known);
}

#[test]
fn a_replaced_title_leaves_no_bytes_and_the_backups_still_restore() {
    let (folder, mut store) = opened();
    let data = store.database.folder.clone();
    let _other_client = Store::open(&data).unwrap();
    for text in ["one", &"two".repeat(3_000), "three"] {
        annotate_as(&mut store, titled("words of the prompt"), note(text));
        store.back_up().unwrap();
    }
    let age = || data.join("backups/notes-000000000001.db").metadata().unwrap().modified().unwrap();
    let (made_at, fallback) = (age(), titled(&id().plain_title()));
    store.remember(&[(id(), fallback.clone())]).unwrap();
    assert!(!holds(folder.path(), "words of the prompt"));
    assert_eq!(age(), made_at);

    drop((store, _other_client));
    fs::remove_file(data.join(FILE)).unwrap();
    let restored = stored(&mut Store::open(&data).unwrap());
    assert_eq!((restored.note.as_str(), restored.last_known), ("three", fallback));
}

#[test]
fn a_replaced_title_leaves_the_backups_of_both_formats() {
    let folder = tempfile::tempdir().unwrap();
    let first = open::open_checked(folder.path(), &schema::MIGRATIONS[..1]).unwrap();
    let row = "INSERT INTO annotations (session, review, note, last_title) \
               VALUES ('claude:a', 'flagged', 'mine', 'words of the prompt')";
    first.execute_batch(row).unwrap();
    drop(first);
    let mut store = Store::open(folder.path()).unwrap();
    annotate_as(&mut store, titled("words of the prompt"), Change::Tag("tag".into()));
    store.back_up().unwrap();
    store.remember(&[(id(), titled("Real"))]).unwrap();
    assert!(!holds(folder.path(), "words of the prompt"));
    let backup = Connection::open(folder.path().join("backups/format-1.db")).unwrap();
    let kept = backup.query_row("SELECT note FROM annotations", [], |row| row.get::<_, String>(0));
    assert_eq!((schema::version(&backup).unwrap(), kept.unwrap()), (1, "mine".into()));
}

#[test]
fn only_a_dismissal_with_the_same_evidence_is_ended() {
    let (_folder, mut store) = opened();
    sql(&store, "INSERT INTO dismissals (item, evidence) VALUES ('old', 1), ('renewed', 2)");
    let on = |evidence| Dismissal { evidence, until: None };
    store.end_dismissals(&[("old".into(), on(1)), ("renewed".into(), on(1))]).unwrap();
    let user = store.user_data().unwrap();
    assert_eq!((user.dismissals, user.revision), ([("renewed".into(), on(2))].into(), Revision(1)));
}

#[cfg(unix)]
#[test]
fn a_running_client_puts_back_what_was_deleted() {
    let deletions: [fn(&Path); 3] = [
        |data| fs::remove_dir_all(data).unwrap(),
        |data| fs::remove_file(data.join(FILE)).unwrap(),
        |data| {
            fs::remove_dir_all(data).unwrap();
            Store::open(data).unwrap();
        },
    ];
    for delete in deletions {
        let (_folder, mut store) = opened();
        let data = store.database.folder.clone();
        let mut other = Store::open(&data).unwrap();
        annotate(&mut store, note("mine"));
        delete(&data);
        assert!(store.revision().unwrap() > Revision(1));
        annotate(&mut other, Change::Tag("after".into()));
        drop((store, other));

        let mut later = Store::open(&data).unwrap();
        let (own, notices) = (stored(&mut later), later.notices().unwrap());
        assert_eq!((own.note.as_str(), own.tags.len()), ("mine", 1));
        assert!(matches!(&notices[..], [only] if only.contains("put back")), "{notices:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_deleted_database_is_kept_beside_one_that_was_written_since() {
    let (_folder, mut store) = opened();
    let data = store.database.folder.clone();
    annotate(&mut store, note("the earlier note"));
    fs::remove_dir_all(&data).unwrap();
    annotate(&mut Store::open(&data).unwrap(), note("the later note"));
    assert_eq!(stored(&mut store).note, "the later note");
    assert!(store.notices().unwrap()[0].contains("repobs-replaced-"));
    assert!(holds(&data, "the earlier note"));
}

#[test]
fn removing_a_repository_deletes_its_cache_files_and_no_others() {
    let (folder, mut store) = opened();
    let data_dir = folder.path().join("data");
    for name in ["removed", "kept"] {
        let path = folder.path().join(name);
        store.apply(&[Edit::Register(Location { common_dir: path.join(".git"), path })]).unwrap();
    }
    let ids: Vec<_> = store.repositories().unwrap().iter().map(|repo| repo.id).collect();
    let files_of = |repo| {
        [RepoCache::Merges, RepoCache::Relatives, RepoCache::PullsByRemote]
            .map(|kind| CacheFile::of_repository(&data_dir, kind, repo))
    };
    let (removed, kept) = (files_of(ids[0]), files_of(ids[1]));
    let unrelated = CacheFile::new(&data_dir, &format!("logs-{}", ids[0].0));
    for file in removed.iter().chain(&kept).chain([&unrelated]) {
        file.save(&true);
    }

    store.apply(&[Edit::Unregister(ids[0])]).unwrap();

    assert!(removed.iter().all(|file| file.load::<bool>().is_none()));
    assert!(kept.iter().chain([&unrelated]).all(|file| file.load() == Some(true)));
}
