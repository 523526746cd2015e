//! Finds the lines that an edit left behind in a file that may have changed since.

use std::ops::Range;

use foldhash::HashMap;

use super::line_edit::{LineHash, diff};

/// How many extra lines are searched on each side of a hunk's likely place, on top of a margin that
/// grows with the hunk's length.
const MARGIN: usize = 8;

/// Some lines of a hunk, and the lines of the file that have the same text.
pub(super) struct Match {
    pub hunk: Range<usize>,
    pub file: Range<usize>,
}

/// The result of searching a file for a sequence of consecutive lines.
#[derive(PartialEq, Eq)]
pub(super) enum Occurrence {
    Nowhere,
    At(usize),
    Ambiguous,
}

/// Finds where `file` has exactly these consecutive `lines`. The `expected` positions are tried
/// first. Failing those, the lines must occur only once in the file.
pub(super) fn find_exactly(
    file: &[LineHash],
    lines: &[LineHash],
    expected: &[usize],
) -> Occurrence {
    let fits = |start: &usize| file.get(*start..).is_some_and(|rest| rest.starts_with(lines));
    if let Some(start) = expected.iter().copied().find(fits) {
        return Occurrence::At(start);
    }
    let mut starts = (0..=file.len().saturating_sub(lines.len())).filter(fits);
    match (starts.next(), starts.next()) {
        (None, _) => Occurrence::Nowhere,
        (Some(start), None) => Occurrence::At(start),
        (Some(_), Some(_)) => Occurrence::Ambiguous,
    }
}

/// Matches a hunk's `lines` with lines of `file`, in order, and leaves out any match that is in
/// doubt. This is for a hunk that was partly rewritten or rewrapped by something that no log shows.
pub(super) fn find_roughly(file: &[LineHash], lines: &[LineHash]) -> Vec<Match> {
    let Some(window) = likely_place(file, lines).or_else(|| rewrapped_place(file, lines)) else {
        return Vec::new();
    };
    let near = &file[window.clone()];
    let (mut matches, mut next) = (Vec::new(), (0, 0));
    let same = |from: (usize, usize), count: usize| {
        (0..count).map(move |n| Match {
            hunk: from.0 + n..from.0 + n + 1,
            file: from.1 + n..from.1 + n + 1,
        })
    };
    for run in diff(lines, near) {
        let [hunk, gap] =
            [run.before, run.after].map(|range| range.start as usize..range.end as usize);
        matches.extend(same(next, hunk.start - next.0));
        next = (hunk.end, gap.end);
        match_rewrapped(lines, near, hunk, gap, &mut matches);
    }
    matches.extend(same(next, lines.len() - next.0));

    // A short line such as `}` counts only in an unbroken stretch of matches that also has a
    // distinctive line.
    let stretches = matches.chunk_by(|a, b| {
        let is_blank =
            |side: &[LineHash], gap: Range<usize>| side[gap].iter().all(|line| line.length == 0);
        is_blank(lines, a.hunk.end..b.hunk.start) && is_blank(near, a.file.end..b.file.start)
    });
    let stretches: Vec<_> = stretches.collect();
    let is_sure = |stretch: &[Match]| {
        stretch.iter().any(|it| joined(&lines[it.hunk.clone()]).is_distinctive())
    };
    // A stretch without one also counts if it follows such a stretch after equally many unmatched
    // lines on both sides, as when a line was rewritten in its place.
    let follows = |earlier: &[Match], stretch: &[Match]| {
        let (last, first) = (&earlier[earlier.len() - 1], &stretch[0]);
        is_sure(earlier) && first.hunk.start - last.hunk.end == first.file.start - last.file.end
    };
    let kept = stretches.iter().enumerate().filter(|(index, stretch)| {
        is_sure(stretch)
            || index.checked_sub(1).is_some_and(|before| follows(stretches[before], stretch))
    });
    let shifted = |it: &Match| Match {
        hunk: it.hunk.clone(),
        file: it.file.start + window.start..it.file.end + window.start,
    };
    kept.flat_map(|(_, stretch)| stretch.iter().map(shifted)).collect()
}

/// The part of `file` in which a hunk probably lies, judged by those of the hunk's `lines` that are
/// long enough to identify a place and occur exactly once in the file.
fn likely_place(file: &[LineHash], lines: &[LineHash]) -> Option<Range<usize>> {
    // For each distinctive line: its place in the hunk, its place in the file, and how often the
    // file has it.
    let mut places = HashMap::default();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.is_distinctive()) {
        places.insert(*line, (index, 0, 0));
    }
    let distinctive = places.len();
    for (index, line) in file.iter().enumerate().filter(|(_, line)| line.is_distinctive()) {
        if let Some((_, place, count)) = places.get_mut(line) {
            *place = index;
            *count += 1;
        }
    }
    let unique = places.into_values().filter(|(_, _, count)| *count == 1);
    let mut starts: Vec<_> =
        unique.map(|(in_hunk, in_file, _)| in_file.saturating_sub(in_hunk)).collect();
    starts.sort_unstable();
    let middle = *starts.get(starts.len() / 2)?;
    // A line or two of a long hunk may be in the file by chance.
    if starts.len() < 3 && starts.len() * 4 < distinctive {
        return None;
    }
    let reach = 2 * lines.len() + MARGIN;
    starts.retain(|start| start.abs_diff(middle) <= reach.max(100));
    Some(
        starts[0].saturating_sub(MARGIN + lines.len() / 2)
            ..file.len().min(starts[starts.len() - 1] + reach),
    )
}

/// The range of `file` that has the same text as `lines` when white space and line breaks are
/// ignored. Returns None unless there is exactly one such range.
fn rewrapped_place(file: &[LineHash], lines: &[LineHash]) -> Option<Range<usize>> {
    let whole = Some(joined(lines)).filter(|whole| whole.is_distinctive())?;
    let (mut prefixes, mut found, mut start) = (vec![LineHash::default()], None, 0);
    for (end, line) in (1..).zip(file) {
        prefixes.push(prefixes[end - 1].then(*line));
        while prefixes[end].length - prefixes[start + 1].length >= whole.length {
            start += 1;
        }
        if line.length > 0
            && prefixes[start].then(whole) == prefixes[end]
            && found.replace(start..end).is_some()
        {
            return None;
        }
    }
    found
}

/// Adds matches for lines that were only rewrapped, between the range `hunk` of `lines` and the
/// range `gap` of `file`. It works inwards from both ends, until the texts differ.
fn match_rewrapped(
    lines: &[LineHash],
    file: &[LineHash],
    mut hunk: Range<usize>,
    mut gap: Range<usize>,
    matches: &mut Vec<Match>,
) {
    let mut from_end = Vec::new();
    while let Some((own, others)) =
        same_length(lines[hunk.clone()].iter(), file[gap.clone()].iter())
    {
        let found =
            Match { hunk: hunk.start..hunk.start + own, file: gap.start..gap.start + others };
        if joined(&lines[found.hunk.clone()]) != joined(&file[found.file.clone()]) {
            break;
        }
        hunk.start = found.hunk.end;
        gap.start = found.file.end;
        matches.push(found);
    }
    while let Some((own, others)) =
        same_length(lines[hunk.clone()].iter().rev(), file[gap.clone()].iter().rev())
    {
        let found = Match { hunk: hunk.end - own..hunk.end, file: gap.end - others..gap.end };
        if joined(&lines[found.hunk.clone()]) != joined(&file[found.file.clone()]) {
            break;
        }
        hunk.end = found.hunk.start;
        gap.end = found.file.start;
        from_end.push(found);
    }
    matches.extend(from_end.into_iter().rev());
}

/// How many lines to take from each iterator, at least one, so that both groups have the same total
/// length. Returns the smallest such counts, or None if an iterator runs out first.
fn same_length<'a>(
    mut one: impl Iterator<Item = &'a LineHash>,
    mut other: impl Iterator<Item = &'a LineHash>,
) -> Option<(usize, usize)> {
    let (mut counts, mut lengths) = ((1, 1), (one.next()?.length, other.next()?.length));
    while lengths.0 != lengths.1 {
        if lengths.0 < lengths.1 {
            lengths.0 += one.next()?.length;
            counts.0 += 1;
        } else {
            lengths.1 += other.next()?.length;
            counts.1 += 1;
        }
    }
    Some(counts)
}

fn joined(lines: &[LineHash]) -> LineHash {
    lines.iter().fold(LineHash::default(), |all, line| all.then(*line))
}
