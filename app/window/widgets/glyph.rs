//! Status glyphs and icons. Solid means direct evidence, and outline means inferred.

use eframe::egui::{Align2, Color32, Pos2, Shape, Stroke, Ui, vec2};
use lucide_icons::Icon;
use repobs_core::{AgentGlyph, AttentionKind, CheckOutcome, Confidence, Review, StateKind};

use super::content::Mark;
use crate::window::theme::{Font, Palette, palette};

pub const SIZE: f32 = 16.0;

pub fn icon(ui: &Ui, center: Pos2, icon: Icon, color: Color32) {
    ui.painter().text(center, Align2::CENTER_CENTER, char::from(icon), Font::Icon.id(), color);
}

pub fn paint(ui: &Ui, center: Pos2, mark: Mark) {
    let palette = palette(ui);
    let (symbol, color) = match mark {
        Mark::State(kind, confidence) => {
            return state(ui, center, kind, confidence == Confidence::Direct);
        }
        Mark::Review(Review::Unreviewed) => return,
        Mark::Review(review) => of_review(review, palette),
        Mark::Attention(AttentionKind::NeedsReview) => of_review(Review::NeedsReview, palette),
        Mark::Attention(AttentionKind::Flagged) => of_review(Review::Flagged, palette),
        Mark::Unseen => {
            ui.painter().circle_filled(center, 3.0, palette.accent);
            return;
        }
        Mark::Attention(AttentionKind::SessionError) => {
            return state(ui, center, StateKind::Error, false);
        }
        Mark::Attention(AttentionKind::WaitingApproval) => {
            return state(ui, center, StateKind::WaitingApproval, false);
        }
        Mark::Attention(AttentionKind::WaitingUser) => {
            return state(ui, center, StateKind::WaitingUser, false);
        }
        Mark::Attention(AttentionKind::CutOff) => (Icon::Unplug, palette.error),
        Mark::Attention(AttentionKind::Conflicts) => (Icon::GitMergeConflict, palette.error),
        Mark::Attention(AttentionKind::Operation) => (Icon::GitPullRequestArrow, palette.warning),
        Mark::Attention(AttentionKind::SourceError) => (Icon::CircleAlert, palette.error),
        Mark::Attention(AttentionKind::SharedWorktree) => (Icon::Users, palette.warning),
        Mark::Attention(AttentionKind::Overlap) => (Icon::GitCompareArrows, palette.warning),
        Mark::Attention(AttentionKind::Stranded) => (Icon::Archive, palette.warning),
        Mark::Attention(AttentionKind::TurnFinished) => (Icon::CircleCheck, palette.accent),
        Mark::Attention(AttentionKind::UnseenWork) => (Icon::FileDiff, palette.accent),
        Mark::Attention(AttentionKind::ChangedSinceReview) => (Icon::History, palette.accent),
        Mark::Attention(AttentionKind::EditedElsewhere) => (Icon::TriangleAlert, palette.warning),
        Mark::Attention(AttentionKind::TestsFailed) | Mark::Check(CheckOutcome::Failed) => {
            (Icon::CircleX, palette.error)
        }
        Mark::Check(CheckOutcome::Passed) => (Icon::Check, palette.success),
        Mark::Check(CheckOutcome::Running) => return state(ui, center, StateKind::Running, true),
        Mark::Check(CheckOutcome::Unknown) => return state(ui, center, StateKind::Unknown, false),
        Mark::Comment => (Icon::MessageSquare, palette.muted),
        Mark::Flag => (Icon::FlagTriangleRight, palette.warning),
        Mark::Inbox => (Icon::Inbox, palette.muted),
        Mark::Note => (Icon::StickyNote, palette.muted),
        Mark::Changes => (Icon::FileDiff, palette.muted),
        Mark::Merge => (Icon::GitMerge, palette.success),
        Mark::Removable => (Icon::Archive, palette.neutral),
        Mark::Agent(agent) => match agent.spec().glyph {
            AgentGlyph::Asterisk => (Icon::Asterisk, palette.muted),
            AgentGlyph::Terminal => (Icon::Terminal, palette.muted),
            AgentGlyph::Plane => (Icon::Plane, palette.muted),
            AgentGlyph::Brackets => (Icon::Brackets, palette.muted),
            AgentGlyph::Sparkle => (Icon::Sparkle, palette.muted),
        },
        Mark::Activity => (Icon::History, palette.muted),
        Mark::Board => (Icon::Columns3, palette.muted),
        Mark::Repository => (Icon::FolderGit2, palette.muted),
        Mark::Branch => (Icon::GitBranch, palette.muted),
        Mark::File => (Icon::File, palette.muted),
        Mark::Folder => (Icon::Folder, palette.muted),
    };
    icon(ui, center, symbol, color);
}

pub fn of_review(review: Review, palette: &Palette) -> (Icon, Color32) {
    match review {
        Review::Unreviewed => (Icon::CircleDashed, palette.muted),
        Review::NeedsReview => (Icon::Eye, palette.warning),
        Review::Reviewed => (Icon::Check, palette.neutral),
        Review::Complete => (Icon::CheckCheck, palette.success),
        Review::Flagged => (Icon::Flag, palette.warning),
    }
}

fn state(ui: &Ui, center: Pos2, kind: StateKind, is_direct: bool) {
    let (palette, painter) = (palette(ui), ui.painter());
    let color = match kind {
        StateKind::Running | StateKind::RunningSubagents => palette.success,
        StateKind::WaitingApproval | StateKind::WaitingUser => palette.waiting,
        StateKind::Error => palette.error,
        StateKind::IdleOrTurnFinished | StateKind::Ended | StateKind::Unknown => palette.neutral,
    };
    let (fill, stroke) =
        (if is_direct { color } else { Color32::TRANSPARENT }, Stroke::new(1.5, color));
    let at = |(x, y): &(f32, f32)| center + vec2(*x, *y);
    let polygon = |points: &[(f32, f32)], stroke: Stroke| {
        _ = painter.add(Shape::convex_polygon(points.iter().map(at).collect(), fill, stroke))
    };
    let bar = |left: f32, right: f32, half: f32| {
        [(left, -half), (right, -half), (right, half), (left, half)]
    };
    match kind {
        StateKind::Running if is_direct => _ = painter.circle_filled(center, 4.5, color),
        StateKind::Running => _ = painter.circle(center, 3.75, fill, stroke),
        StateKind::RunningSubagents => [(-3.25, -2.0), (3.25, 2.0)]
            .iter()
            .for_each(|point| _ = painter.circle(at(point), 2.0, fill, stroke)),
        StateKind::WaitingApproval => polygon(&[(0.0, -4.25), (4.75, 4.0), (-4.75, 4.0)], stroke),
        StateKind::WaitingUser => {
            polygon(&[(0.0, -4.75), (4.75, 0.0), (0.0, 4.75), (-4.75, 0.0)], stroke)
        }
        StateKind::IdleOrTurnFinished => {
            [bar(-4.5, -1.5, 4.5), bar(1.5, 4.5, 4.5)]
                .iter()
                .for_each(|bar| polygon(bar, Stroke::new(1.0, color)));
        }
        StateKind::Ended => polygon(&bar(-3.25, 3.25, 3.25), stroke),
        StateKind::Error => {
            let stroke = Stroke::new(if is_direct { 2.5 } else { 1.25 }, color);
            [-4.0, 4.0]
                .into_iter()
                .for_each(|x| _ = painter.line_segment([at(&(x, -4.0)), at(&(-x, 4.0))], stroke));
        }
        StateKind::Unknown => {
            const DASHES: u8 = 6;
            let on_ring = |turns: f32| {
                center
                    + 4.5
                        * eframe::egui::Vec2::angled(
                            turns * std::f32::consts::TAU / f32::from(DASHES),
                        )
            };
            for dash in (0..DASHES).map(f32::from) {
                painter.line([0.0, 0.3, 0.6].map(|part| on_ring(dash + part)).to_vec(), stroke);
            }
        }
    }
}
