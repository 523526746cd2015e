use super::*;

const FILL: &str =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0;
    CREATE TABLE rows (value, padding);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
    INSERT INTO rows SELECT 0, zeroblob(3000) FROM n;";

fn filled() -> (tempfile::TempDir, Tables, Arc<Database>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("agent.db");
    let writer = Tables::open(&path).unwrap();
    writer.execute_batch(FILL).unwrap();
    (folder, writer, Database::at(&path))
}

fn sum(tables: &Tables) -> rusqlite::Result<i64> {
    tables.query_row("SELECT sum(value) FROM rows", [], |row| row.get(0))
}

#[test]
fn it_agrees_with_the_writer_through_commits_and_checkpoints() {
    let ((_folder, writer, database), mut rng) = (filled(), fastrand::Rng::with_seed(1));
    for _ in 0..150 {
        let (before, known) = (database.revision().unwrap(), sum(&writer).unwrap());
        let statement = match rng.u8(..8) {
            0 => "PRAGMA wal_checkpoint(RESTART)".into(),
            1 => "PRAGMA wal_checkpoint(TRUNCATE)".into(),
            2 => "PRAGMA wal_checkpoint(PASSIVE)".into(),
            3 => "INSERT INTO rows VALUES (3, zeroblob(9000))".into(),
            _ => format!("UPDATE rows SET value = value + 1 WHERE rowid % {} = 0", rng.u8(1..30)),
        };
        writer.execute_batch(&statement).unwrap();
        let right = sum(&writer).unwrap();
        assert_eq!(database.read(sum).unwrap(), right, "{statement}");
        assert!(right == known || database.revision().unwrap() != before, "{statement}");
    }
}

#[test]
fn a_read_that_a_checkpoint_tears_is_tried_again() {
    for checkpoint in ["PASSIVE", "RESTART", "TRUNCATE"] {
        let (_folder, writer, database) = filled();
        writer.execute_batch("PRAGMA wal_checkpoint(RESTART); CREATE TABLE other (x)").unwrap();
        let mut tries = 0;
        let ends = database.read(|tables| {
            let query = "SELECT value FROM rows WHERE rowid = ?";
            let value = |id| tables.query_row(query, [id], |row| row.get::<_, i64>(0));
            let first = value(1)?;
            tries += 1;
            if tries == 1 {
                let change =
                    format!("UPDATE rows SET value = 7; PRAGMA wal_checkpoint({checkpoint})");
                writer.execute_batch(&change).unwrap();
            }
            Ok([first, value(40)?])
        });
        assert_eq!((ends.unwrap(), tries), ([7, 7], 2), "{checkpoint}");
    }
}

#[test]
fn a_commit_counts_only_once_it_is_whole_and_nothing_is_created() {
    let (folder, writer, _) = filled();
    writer.execute_batch("UPDATE rows SET value = 1").unwrap();
    let copy = tempfile::tempdir().unwrap();
    let [main, mut log] =
        ["agent.db", "agent.db-wal"].map(|name| std::fs::read(folder.path().join(name)).unwrap());
    *log.last_mut().unwrap() ^= 1;
    std::fs::write(copy.path().join("agent.db"), main).unwrap();
    std::fs::write(copy.path().join("agent.db-wal"), log).unwrap();
    let database = Database::at(&copy.path().join("agent.db"));
    assert_eq!(database.read(sum).unwrap(), 0);
    assert!(database.read(|tables| tables.execute("DELETE FROM rows", [])).is_err());
    assert_eq!(copy.path().read_dir().unwrap().count(), 2);
}
