//! Writes a changed file as a patch that `git apply` accepts.

use std::ops::Range;

use crate::model::{ChangedFile, FileDiff, FileMode, FileText, LineKind};

impl ChangedFile {
    /// The file's change as a patch. Returns None if its lines were not loaded, or if it has only
    /// committed lines that the working file lacks. A patch made while ignoring whitespace may not
    /// apply.
    pub fn patch(&self) -> Option<Vec<u8>> {
        let diff = self.diff.as_deref().filter(|_| !self.is_committed_only)?;
        let [old_path, new_path] = self.raw_paths.each_ref().map(|path| &**path);
        let mut patch = PatchWriter(Vec::new());
        match (self.old_mode, self.new_mode) {
            // A patch cannot turn a file into a link, so it deletes one and adds the other.
            (Some(old), Some(new)) if old.is_regular() != new.is_regular() => {
                patch.whole_file(old_path, [Some(old), None], &diff.old);
                patch.whole_file(new_path, [None, Some(new)], &diff.new);
            }
            (old, new) if old == new && old_path == new_path && diff.hunks.is_empty() => {}
            (old, new) => {
                patch.header([old_path, new_path], [old, new], !diff.hunks.is_empty());
                patch.hunks(diff);
            }
        }
        Some(patch.0)
    }
}

/// The text of a patch in Git's format, while it is being written.
struct PatchWriter(Vec<u8>);

impl PatchWriter {
    fn header(&mut self, paths: [&[u8]; 2], modes: [Option<FileMode>; 2], has_lines: bool) {
        let names = [quoted("a/", paths[0]), quoted("b/", paths[1])];
        self.write_line(format!("diff --git {} {}", names[0], names[1]));
        match modes {
            [None, Some(new)] => self.write_line(format!("new file mode {}", new.octal())),
            [Some(old), None] => self.write_line(format!("deleted file mode {}", old.octal())),
            [Some(old), Some(new)] if old != new => {
                self.write_line(format!("old mode {}\nnew mode {}", old.octal(), new.octal()));
            }
            _ => {}
        }
        if paths[0] != paths[1] {
            let [from, to] = paths.map(|path| quoted("", path));
            self.write_line(format!("rename from {from}\nrename to {to}"));
        }
        if has_lines {
            for ((lead, name), mode) in ["---", "+++"].into_iter().zip(&names).zip(modes) {
                let name = if mode.is_some() { name } else { "/dev/null" };
                // A tab tells where a name with spaces ends.
                self.write_line(format!(
                    "{lead} {name}{}",
                    if name.contains(' ') { "\t" } else { "" }
                ));
            }
        }
    }

    fn hunks(&mut self, diff: &FileDiff) {
        for hunk in &diff.hunks {
            self.ranges(&hunk.old, &hunk.new);
            for line in &hunk.lines {
                let (sign, text, number) = match line.kind {
                    LineKind::Context => (b' ', &diff.new, line.new),
                    LineKind::Added => (b'+', &diff.new, line.new),
                    LineKind::Deleted => (b'-', &diff.old, line.old),
                };
                self.line(sign, text.raw_line(number.unwrap_or_default() as usize));
            }
        }
    }

    /// Writes the addition or the deletion of a whole file, depending on which side has a mode.
    fn whole_file(&mut self, path: &[u8], modes: [Option<FileMode>; 2], text: &FileText) {
        self.header([path, path], modes, text.line_count() > 0);
        if text.line_count() > 0 {
            let [old, new] = modes.map(|mode| 0..mode.map_or(0, |_| text.line_count()));
            self.ranges(&old, &new);
            for line in text.raw_lines() {
                self.line(if modes[0].is_some() { b'-' } else { b'+' }, line);
            }
        }
    }

    fn ranges(&mut self, old: &Range<usize>, new: &Range<usize>) {
        let [old, new] = [old, new].map(|range| match range.len() {
            0 => format!("{},0", range.start),
            1 => format!("{}", range.start + 1),
            lines => format!("{},{lines}", range.start + 1),
        });
        self.write_line(format!("@@ -{old} +{new} @@"));
    }

    fn line(&mut self, sign: u8, line: &[u8]) {
        self.0.push(sign);
        self.0.extend(line);
        if !line.ends_with(b"\n") {
            self.0.extend(b"\n\\ No newline at end of file\n");
        }
    }

    fn write_line(&mut self, line: String) {
        self.0.extend(line.bytes().chain([b'\n']));
    }
}

/// A path with its prefix, quoted and escaped as Git does if it has unusual bytes.
fn quoted(prefix: &str, path: &[u8]) -> String {
    let mut text = prefix.to_owned();
    for &byte in path {
        match byte {
            b'"' | b'\\' => text.extend(['\\', char::from(byte)]),
            b' '..=b'~' => text.push(char::from(byte)),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    if text.len() == prefix.len() + path.len() { text } else { format!("\"{text}\"") }
}
