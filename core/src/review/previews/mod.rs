//! Makes the previews of files that are not code. A preview is made only from the file's old and
//! new content. Nothing that the file refers to, such as a linked image, is loaded.

mod images;
mod lock_files;
pub(super) mod markdown;

pub(crate) use images::is_image;
pub(crate) use lock_files::is_lock_file;

use crate::model::{FileText, Preview};

/// The preview of a Markdown file or a lock file. A side that does not exist is empty.
pub(crate) fn of_text(path: &str, sides: [&FileText; 2]) -> Option<Preview> {
    if markdown::is_markdown(path) {
        let [old, new] = sides.map(markdown::blocks);
        Some(Preview::Markdown([old?, new?]))
    } else {
        lock_files::changes(path, sides.map(FileText::bytes)).map(Preview::Packages)
    }
}

/// The preview of a binary file, given each side that exists.
pub(crate) fn of_binary(path: &str, sides: [Option<&[u8]>; 2]) -> Option<Preview> {
    is_image(path).then(|| Preview::Images(sides.map(|side| side.map(images::decode))))
}
