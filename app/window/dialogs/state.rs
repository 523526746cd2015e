//! What a dialog is about: a page of Settings, or a path and its purpose.

use repobs_core::{Provider, RepoId};

/// A page of Settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Topic {
    General,
    Agents,
    Alerts,
    Desktop,
    #[strum(to_string = "Your data")]
    Data,
}

/// A path that is typed, pasted or picked. Typing always works; a picker may not exist.
#[derive(Clone, Debug, PartialEq)]
pub struct PathForm {
    pub purpose: Purpose,
    pub text: String,
    pub error: Option<String>,
    pub is_working: bool,
    pub is_picking: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Add,
    Locate(RepoId),
    AgentRoot(Provider),
    Export,
    Import,
    Report { with_notes: bool },
}

impl Purpose {
    /// The dialog's title, its explanation and its button.
    pub fn words(self) -> [String; 3] {
        let fixed = match self {
            Self::Add => [
                "Add repository",
                "Any folder inside it will do. You can also drop a folder on the window.",
                "Add",
            ],
            Self::Locate(_) => [
                "Locate repository",
                "Say where it is now. Its notes and settings stay with it.",
                "Locate",
            ],
            Self::AgentRoot(provider) => {
                let (holds, like) = (provider.spec().sessions_folder, provider.spec().default_home);
                return [
                    format!("Add a {} folder", provider.product_name()),
                    format!("The folder that holds “{holds}”, like {like}."),
                    "Add".into(),
                ];
            }
            Self::Export => {
                ["Export notes", "Writes your notes, tags and checklists as a JSON file.", "Export"]
            }
            Self::Import => [
                "Import notes",
                "Merges an export into your notes. Nothing of yours is replaced.",
                "Import",
            ],
            Self::Report { .. } => [
                "Save report",
                "The present state as one page. End the name in .html or .md.",
                "Save",
            ],
        };
        fixed.map(str::to_owned)
    }

    /// The page of Settings that its form returns to.
    pub fn topic(self) -> Option<Topic> {
        match self {
            Self::AgentRoot(_) => Some(Topic::Agents),
            Self::Export | Self::Import => Some(Topic::Data),
            Self::Add | Self::Locate(_) | Self::Report { .. } => None,
        }
    }
}
