//! Detects renames among a task's changed files, including uncommitted ones.
//!
//! It follows Git's rules in Git's order: first files with equal content, then similar files whose
//! file name no other deleted or added file has, then the most similar pairs. gix detects renames
//! only between trees (see `git::renames`), and so cannot see working files.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use gix::bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::content::{Content, Loader};
use super::pairs::FilePair;
use super::read_state::{DiffContext, Memo, key_of};
use crate::error::JobResult;
use crate::git::status::Side;

const SIMILAR: f32 = 0.5;
const SIMILAR_BY_NAME: f32 = 0.75;
/// The default of Git's `diff.renameLimit`. If the number of deleted files times the number of
/// added files exceeds the square of the limit, only files with the same name are compared.
const DEFAULT_LIMIT: usize = 1_000;
const CHUNK_BYTES: usize = 64;

/// The file hashes and similarity scores of the last detection, so that after an edit only the
/// edited file is compared again.
#[derive(Default)]
pub(super) struct RenameMemo {
    infos: Memo<Option<FileInfo>>,
    /// The [`Signature`] of each deleted file, by the file's key. Signatures of added files are not
    /// kept, as there may be very many.
    signatures: HashMap<u64, Signature>,
    /// The similarity of a deleted and an added file, from 0 to 1, by the keys of the two files. A
    /// key is the hash of a [`FilePair`].
    scores: HashMap<[u64; 2], f32>,
    /// The keys of the files in the last detection, if it compared every deleted file with every
    /// added file. A pair of these files that is missing from `scores` is known not to be similar.
    compared: HashSet<u64>,
}

/// What rename detection needs to know of a file before it compares contents.
#[derive(Clone, Copy)]
struct FileInfo {
    id: ObjectId,
    size: usize,
    is_regular: bool,
}

/// A deleted or added file that may be one end of a rename.
struct Candidate<'a> {
    position: usize,
    pair: &'a FilePair,
    key: u64,
    info: FileInfo,
}

impl Candidate<'_> {
    fn name(&self) -> &[u8] {
        self.pair.path.rsplit_str("/").next().unwrap_or_default()
    }
}

/// Detects renames, and replaces the deletion and the addition that make up each rename with a
/// single [`FilePair`].
pub(super) fn join(
    mut pairs: Vec<FilePair>,
    memo: &mut RenameMemo,
    context: &DiffContext,
) -> JobResult<Vec<FilePair>> {
    let is_deleted = |pair: &FilePair| pair.new == Side::Absent;
    let is_added = |pair: &FilePair| pair.old == Side::Absent && !pair.new.is_conflicted();
    let config = context.opened.repo.config_snapshot();
    let is_wanted = config.boolean("diff.renames").unwrap_or(true);
    if !(is_wanted && pairs.iter().any(is_deleted) && pairs.iter().any(is_added)) {
        *memo = RenameMemo::default();
        return Ok(pairs);
    }
    let (positions, one_sided): (Vec<_>, Vec<_>) =
        pairs.iter().enumerate().filter(|(_, pair)| is_deleted(pair) || is_added(pair)).unzip();
    let infos = memo.infos.results(context, &one_sided, |loader, pair| {
        let Content { id, text, mode, .. } = load(loader, pair)?;
        Some(FileInfo { id, size: text.bytes().len(), is_regular: mode.is_regular() })
    })?;
    let candidates =
        positions.into_iter().zip(one_sided).zip(infos).filter_map(|((position, pair), info)| {
            Some(Candidate { position, pair, key: key_of(pair), info: info? })
        });
    let (mut deleted, mut added): (Vec<_>, Vec<_>) =
        candidates.partition(|candidate| is_deleted(candidate.pair));

    let mut renames = equal(&deleted, &added);
    let taken: HashSet<_> = renames.iter().flatten().copied().collect();
    for side in [&mut deleted, &mut added] {
        side.retain(|one| !taken.contains(&one.position) && one.info.is_regular);
    }
    let limit = config.integer("diff.renameLimit").and_then(|limit| usize::try_from(limit).ok());
    let limit = limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_LIMIT);
    let compares_all = deleted.len() * added.len() <= limit.saturating_mul(limit);
    renames.extend(memo.similar(&deleted, &added, compares_all, context)?);

    for [from, to] in renames {
        pairs[to].old = std::mem::replace(&mut pairs[from].old, Side::Absent);
        pairs[to].old_path = Some(pairs[from].path.clone());
    }
    pairs.retain(|pair| [pair.old, pair.new] != [Side::Absent; 2]);
    Ok(pairs)
}

/// Loads the only side that a deleted or added file has.
fn load(loader: &mut Loader, pair: &FilePair) -> Option<Content> {
    let attributes = loader.attributes(pair.path.as_ref());
    let side = if pair.new == Side::Absent { pair.old } else { pair.new };
    loader.load(pair.path.as_ref(), side, &attributes)
}

fn equal(deleted: &[Candidate], added: &[Candidate]) -> Vec<[usize; 2]> {
    /// How many deleted files with the same content as an added file are searched for one that also
    /// has the same name. The limit keeps thousands of empty files from costing quadratic time.
    const SEARCHED_FOR_NAME: usize = 100;
    let mut by_content = HashMap::<_, std::collections::VecDeque<_>>::default();
    for one in deleted {
        by_content.entry((one.info.id, one.info.is_regular)).or_default().push_back(one);
    }
    let renames = added.iter().filter_map(|to| {
        let equals = by_content.get_mut(&(to.info.id, to.info.is_regular))?;
        let named = equals.iter().take(SEARCHED_FOR_NAME).position(|one| one.name() == to.name());
        Some([equals.remove(named.unwrap_or(0))?.position, to.position])
    });
    renames.collect()
}

impl RenameMemo {
    fn similar(
        &mut self,
        deleted: &[Candidate],
        added: &[Candidate],
        compares_all: bool,
        context: &DiffContext,
    ) -> JobResult<Vec<[usize; 2]>> {
        let [deleted_names, added_names] = [deleted, added].map(unique_names);
        let (mut scores, mut found) = (HashMap::default(), Vec::new());
        let mut loader = context.loader()?;
        for to in added {
            context.check_interrupt()?;
            let same_name =
                added_names[to.name()].and(deleted_names.get(to.name()).copied().flatten());
            let sources = if compares_all {
                deleted
            } else {
                same_name.map_or(&[][..], |at| &deleted[at..=at])
            };
            let mut signature = None;
            for from in sources.iter().filter(|from| sizes_allow(from, to)) {
                let keys = [from.key, to.key];
                let score = match self.scores.get(&keys) {
                    Some(known) => *known,
                    None if keys.iter().all(|key| self.compared.contains(key)) => continue,
                    None => {
                        let mut sign = |one: &Candidate| Signature::of(load(&mut loader, one.pair));
                        let old = self.signatures.entry(from.key).or_insert_with(|| sign(from));
                        old.similarity(signature.get_or_insert_with(|| sign(to)))
                    }
                };
                if score >= SIMILAR || !compares_all {
                    scores.insert(keys, score);
                }
                let is_by_name = score >= SIMILAR_BY_NAME
                    && same_name.is_some_and(|at| deleted[at].position == from.position);
                if is_by_name || (compares_all && score >= SIMILAR) {
                    let rank = (is_by_name, score.to_bits(), from.name() == to.name());
                    found.push((Reverse(rank), [from.position, to.position]));
                }
            }
        }
        self.scores = scores;
        self.compared.clear();
        if compares_all {
            self.compared.extend(deleted.iter().chain(added).map(|one| one.key));
        }
        self.signatures
            .retain(|key, _| self.compared.contains(key) && deleted.len() <= DEFAULT_LIMIT);

        found.sort_unstable();
        let (mut taken, mut renames) = (HashSet::default(), Vec::new());
        for (_, rename) in found {
            if !rename.iter().any(|position| taken.contains(position)) {
                taken.extend(rename);
                renames.push(rename);
            }
        }
        Ok(renames)
    }
}

/// Maps each file name to its index in the list, or to None if several files have that name.
fn unique_names<'a>(candidates: &'a [Candidate]) -> HashMap<&'a [u8], Option<usize>> {
    let mut names = HashMap::default();
    for (at, one) in candidates.iter().enumerate() {
        names.entry(one.name()).and_modify(|earlier| *earlier = None).or_insert(Some(at));
    }
    names
}

fn sizes_allow(from: &Candidate, to: &Candidate) -> bool {
    let (old, new) = (from.info.size, to.info.size);
    old.min(new) > 0 && old.min(new) as f32 >= old.max(new) as f32 * SIMILAR
}

/// A file's content for measuring similarity: its lines cut into short chunks, as sorted hashes
/// with their lengths.
struct Signature {
    chunks: Vec<(u32, u8)>,
    size: usize,
}

impl Signature {
    fn of(content: Option<Content>) -> Self {
        let text = content.map(|content| content.text).unwrap_or_default();
        let mut chunks = Vec::new();
        for line in text.raw_lines() {
            for chunk in line.chunks(CHUNK_BYTES) {
                // A change of line endings does not make it another file.
                let bare = chunk.strip_suffix(b"\r\n").or(chunk.strip_suffix(b"\n"));
                let length = bare.map_or(chunk.len(), |bare| bare.len() + 1);
                chunks.push((xxh3_64(bare.unwrap_or(chunk)) as u32, length as u8));
            }
        }
        chunks.sort_unstable();
        Self { chunks, size: text.bytes().len() }
    }

    /// The fraction of the larger file's bytes that the smaller one also holds.
    fn similarity(&self, other: &Self) -> f32 {
        let (mut theirs, mut shared) = (other.chunks.iter().peekable(), 0);
        for chunk in &self.chunks {
            while theirs.next_if(|their| *their < chunk).is_some() {}
            if theirs.next_if_eq(&chunk).is_some() {
                shared += usize::from(chunk.1);
            }
        }
        shared as f32 / self.size.max(other.size).max(1) as f32
    }
}
