//! Previews, which show a changed file as rendered Markdown, a list of packages or an image. They
//! hold the user's content, so they are never stored or logged.

use std::fmt;
use std::ops::Range;

/// What is shown of a file that is not code. Each pair is the old side and the new one.
#[derive(PartialEq, Eq)]
pub enum Preview {
    /// The blocks of a Markdown file that can be rendered, in order.
    Markdown([Vec<ProseBlock>; 2]),
    /// The packages in which the two sides of a lock file differ.
    Packages(Vec<PackageChange>),
    /// An image, or for a side that cannot be shown, a sentence that says why.
    Images([Option<Result<Picture, String>>; 2]),
}

impl fmt::Debug for Preview {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Preview")
    }
}

/// A heading, a paragraph, the text of a list item, or a row of a table.
#[derive(PartialEq, Eq)]
pub struct ProseBlock {
    /// The lines of the Markdown file that the block is written on.
    pub lines: Range<u32>,
    pub kind: ProseKind,
    /// How many lists the block is nested in. `quote_depth` counts block quotations likewise.
    pub list_depth: u8,
    pub quote_depth: u8,
    /// The bullet or number, if the block begins a list item.
    pub marker: Option<String>,
    /// The block's text, by cell. Only a row of a table has more than one cell.
    pub cells: Vec<Vec<TextSpan>>,
}

/// The kind of a block of rendered Markdown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProseKind {
    /// A heading of a level from one to six.
    Heading(u8),
    Paragraph,
    TableHead,
    TableRow,
}

/// A piece of text in one style.
#[derive(PartialEq, Eq)]
pub struct TextSpan {
    pub text: String,
    pub style: SpanStyle,
}

/// The inline Markdown formatting of a piece of text.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct SpanStyle {
    pub is_strong: bool,
    pub is_emphasised: bool,
    pub is_struck: bool,
    pub is_code: bool,
    pub is_link: bool,
    /// Whether a browser would hide the text, as it hides a link's address or an HTML comment.
    pub is_markup: bool,
}

/// A package whose entry in a lock file changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageChange {
    pub kind: PackageChangeKind,
    pub name: String,
    /// The version before and after, which is empty on a side that lacks the package.
    pub versions: [String; 2],
}

/// What happened to a package, from the most notable to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PackageChangeKind {
    /// The package's version is the same, but its source or checksum differs.
    Replaced,
    Added,
    Downgraded,
    Upgraded,
    Removed,
}

/// A decoded image, scaled down to the fixed size of a preview.
#[derive(PartialEq, Eq)]
pub struct Picture {
    /// The width and height of the original image, before it was scaled down.
    pub full_size: [u32; 2],
    /// The width and height of `rgba`.
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

impl Picture {
    /// The most pixels that an image may have. A larger one is refused before it is decoded.
    pub const MAX_PIXELS: u64 = 40_000_000;
}
