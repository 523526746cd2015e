//! Pins a few pictures of the window in both themes, so that a change in looks is noticed.
//!
//! The pictures are drawn here from egui's triangles, so they need no graphics driver. After a
//! change that is meant, write them anew with `REPOBS_GOLDEN_WRITE=present` and look at them.

use std::path::Path;

use eframe::egui::epaint::{Primitive, Vertex};
use eframe::egui::{Color32, ColorImage, Key, Pos2, Rect, Role, pos2};
use egui_kittest::kittest::Queryable;
use image::{Rgb, RgbImage};
use repobs_fixtures::claude::ClaudeLog;

use super::driver::Window;
use crate::evidence::{FAILED, TEST};
use crate::support::Product;

/// The width and height of a picture in pixels. It leaves out the status bar, which shows the time.
const SIZE: [u32; 2] = [1280, 694];
/// How many pixels may differ from a pinned picture, since processors round differently.
const MAX_CHANGED_PIXELS: usize = 250;

#[test]
fn the_inbox_and_a_review_look_as_they_did() {
    let (product, repo) = Product::with_repo();
    let session = |name, title| {
        let log = ClaudeLog::new(&product, repo.aged_worktree(name, &[], 400).path).aged(200);
        log.title(title).prompt();
        log
    };
    session("retry", "Retry declined payments").waiting("permission prompt");
    let code = "def total(cart):\n    # Coupons stack.\n    return sum(cart.prices) - cart.discount(\"all\")\n";
    let coupons = session("coupons", "Let coupons stack");
    coupons.write_file("cart.py", code).write_file("a.txt", "Coupons\n").command(TEST, 0, FAILED);
    coupons.finish().live("idle");

    let mut window = Window::open_giving_room(&product);
    let mut changed = Vec::new();
    for theme in ["Light", "Dark"] {
        window.run(&format!("{theme} theme")).run("Go to the inbox").sees("Tests failed: 2 of 41");
        window.keys(&[Key::End]).sees("2 files unseen");
        changed.extend(compare(&mut window, &format!("inbox-{theme}")));
        window.click(Role::TreeItem, "coupons").sees("return sum");
        changed.extend(compare(&mut window, &format!("review-{theme}")));
    }
    assert!(changed.is_empty(), "these look different: {changed:#?}");
}

/// Waits for the window to match the pinned picture `name`. If it never does, saves a picture of
/// the window and returns that file's path.
fn compare(window: &mut Window, name: &str) -> Option<String> {
    let name = format!("{}.png", name.to_lowercase());
    let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/pictures").join(&name);
    let is_writing = std::env::var_os("REPOBS_GOLDEN_WRITE").is_some();
    let right = image::open(&pinned).ok().filter(|_| !is_writing).map(|it| it.into_rgb8());
    // Syntax colours and the last facts arrive a moment after the text that a test can wait for.
    let mut drawn = RgbImage::default();
    for _ in 0..if is_writing { 3 } else { 20 } {
        std::thread::sleep(std::time::Duration::from_millis(500));
        drawn = picture(window.settle());
        let differs = |(one, other): &(&Rgb<u8>, &Rgb<u8>)| {
            one.0.iter().zip(other.0).any(|(a, b)| a.abs_diff(b) > 4)
        };
        let changed = |right: &RgbImage| drawn.pixels().zip(right.pixels()).filter(differs).count();
        if right.as_ref().is_some_and(|right| changed(right) <= MAX_CHANGED_PIXELS) {
            return None;
        }
    }
    let path = if is_writing { pinned } else { Path::new(env!("CARGO_TARGET_TMPDIR")).join(name) };
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    drawn.save(&path).unwrap();
    (!is_writing).then(|| path.display().to_string())
}

fn picture(window: &Window) -> RgbImage {
    let (context, mut image) = (&window.harness.ctx, RgbImage::new(SIZE[0], SIZE[1]));
    context.tessellation_options_mut(|options| options.feathering = false);
    let font = context.fonts(|fonts| fonts.image());
    let whole = Rect::from_min_max(Pos2::ZERO, pos2(SIZE[0] as f32, SIZE[1] as f32));
    for clipped in context.tessellate(window.harness.output().shapes.clone(), 1.0) {
        let Primitive::Mesh(mesh) = clipped.primitive else { continue };
        for triangle in mesh.indices.as_chunks().0 {
            let corners = triangle.map(|index| mesh.vertices[index as usize]);
            fill(&mut image, corners, clipped.clip_rect.intersect(whole), &font);
        }
    }
    // The scope's menu names a commit, whose id is new in every run.
    for scope in window.harness.query_all_by_label_contains("All changes since") {
        let row = scope.rect().with_max_x(whole.center().x).expand(2.0);
        let pixels = image
            .enumerate_pixels_mut()
            .filter(|(x, y, _)| row.contains(pos2(*x as f32, *y as f32)));
        pixels.for_each(|(.., pixel)| *pixel = Rgb([128; 3]));
    }
    image
}

fn fill(image: &mut RgbImage, corners: [Vertex; 3], clip: Rect, font: &ColorImage) {
    let [a, b, c] = corners.map(|corner| corner.pos);
    let cross = |from: Pos2, to: Pos2, at: Pos2| {
        (to.x - from.x) * (at.y - from.y) - (to.y - from.y) * (at.x - from.x)
    };
    let (area, bounds) = (cross(a, b, c), Rect::from_points(&[a, b, c]).intersect(clip));
    for y in bounds.min.y.round() as u32..bounds.max.y.round() as u32 {
        for x in bounds.min.x.round() as u32..bounds.max.x.round() as u32 {
            // The point is off centre, so that it never lies on the edge between two triangles.
            let at = pos2(x as f32 + 0.503, y as f32 + 0.501);
            let weights = [cross(b, c, at) / area, cross(c, a, at) / area, cross(a, b, at) / area];
            if !(weights[0] >= 0.0 && weights[1] >= 0.0 && weights[2] >= 0.0) {
                continue;
            }
            let mix = |of: &dyn Fn(&Vertex) -> f32| {
                of(&corners[0]) * weights[0]
                    + of(&corners[1]) * weights[1]
                    + of(&corners[2]) * weights[2]
            };
            let place = |axis: usize| {
                ((mix(&|it| it.uv[axis]) * font.resolution()[axis] as f32) as usize)
                    .min(font.resolution()[axis] - 1)
            };
            let texel: Color32 = font[(place(0), place(1))];
            let channel =
                |index: usize| mix(&|it| it.color[index].into()) * f32::from(texel[index]) / 255.0;
            let kept = 1.0 - channel(3) / 255.0;
            for (index, value) in image.get_pixel_mut(x, y).0.iter_mut().enumerate() {
                *value = (channel(index) + f32::from(*value) * kept).round() as u8;
            }
        }
    }
}
