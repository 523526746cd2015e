//! Draws a count as an icon: dark digits on an amber disc, which shows on a light or a dark
//! taskbar.

use windows::Win32::Foundation::{COLORREF, RECT};
use windows::Win32::Graphics::Gdi::{
    ANTIALIASED_QUALITY, BITMAPINFO, BITMAPINFOHEADER, CreateCompatibleDC, CreateDIBSection,
    CreateFontIndirectW, DIB_RGB_COLORS, DT_CENTER, DT_NOCLIP, DT_SINGLELINE, DT_VCENTER, DeleteDC,
    DrawTextW, FW_BOLD, GdiFlush, LOGFONTW, SelectObject, SetBkMode, SetTextColor, TRANSPARENT,
};
use windows::Win32::UI::WindowsAndMessaging::{CreateIcon, HICON};
use windows::core::{Owned, Result};

/// The icon's width and height in pixels. Windows scales it to 16 points.
pub const SIDE: usize = 32;
const DISC: [u8; 3] = [245, 176, 65];
const TEXT_COLOUR: [u8; 3] = [28, 22, 10];

/// Draws the badge, and returns its RGBA pixels row by row.
pub fn pixels(count: usize) -> Result<Vec<u8>> {
    let label = if count > 99 { "99+".into() } else { count.to_string() };
    let mut pixels = Vec::with_capacity(SIDE * SIDE * 4);
    for (index, coverage) in coverage_of(&label)?.into_iter().enumerate() {
        let radius = SIDE as f32 / 2.0;
        let [x, y] = [index % SIDE, index / SIDE].map(|at| at as f32 + 0.5 - radius);
        let cover = (radius - x.hypot(y)).clamp(0.0, 1.0);
        let coverage = f32::from(coverage) / 255.0;
        let mix = |part: usize| {
            f32::from(DISC[part]) * (1.0 - coverage) + f32::from(TEXT_COLOUR[part]) * coverage
        };
        pixels.extend([mix(0), mix(1), mix(2), cover * 255.0].map(|value| value.round() as u8));
    }
    Ok(pixels)
}

pub fn icon(count: usize) -> Result<Owned<HICON>> {
    let mut colours = pixels(count)?;
    for pixel in colours.chunks_exact_mut(4) {
        pixel.swap(0, 2);
    }
    let (side, mask) = (SIDE as i32, [0; SIDE * SIDE / 8]);
    // SAFETY: the mask has one bit a pixel and the colours 32, as the call is told.
    unsafe { Ok(Owned::new(CreateIcon(None, side, side, 1, 32, mask.as_ptr(), colours.as_ptr())?)) }
}

/// How much of each pixel the label covers, from 0 to 255. GDI writes no alpha channel, so the text
/// is drawn white on black.
fn coverage_of(label: &str) -> Result<Vec<u8>> {
    let side = SIDE as i32;
    let header = BITMAPINFOHEADER {
        biSize: size_of::<BITMAPINFOHEADER>() as u32,
        biWidth: side,
        biHeight: -side,
        biPlanes: 1,
        biBitCount: 32,
        ..Default::default()
    };
    let mut font = LOGFONTW {
        lfHeight: -28 + 4 * label.len() as i32,
        lfWeight: FW_BOLD.0.cast_signed(),
        lfQuality: ANTIALIASED_QUALITY,
        ..Default::default()
    };
    for (slot, unit) in font.lfFaceName.iter_mut().zip("Segoe UI".encode_utf16()) {
        *slot = unit;
    }
    let mut text: Vec<_> = label.encode_utf16().collect();
    let mut area = RECT { left: 0, top: -1, right: side, bottom: side - 1 };
    let (layout, mut bits) =
        (BITMAPINFO { bmiHeader: header, ..Default::default() }, std::ptr::null_mut());
    // SAFETY: `bits` points at the bitmap's SIDE × SIDE pixels until it is dropped, which is
    // after the context that it was selected into.
    unsafe {
        let bitmap =
            Owned::new(CreateDIBSection(None, &layout, DIB_RGB_COLORS, &mut bits, None, 0)?);
        let (font, context) = (Owned::new(CreateFontIndirectW(&font)), CreateCompatibleDC(None));
        SelectObject(context, (*bitmap).into());
        SelectObject(context, (*font).into());
        SetBkMode(context, TRANSPARENT);
        SetTextColor(context, COLORREF(0x00ff_ffff));
        DrawTextW(
            context,
            &mut text,
            &mut area,
            DT_CENTER | DT_VCENTER | DT_SINGLELINE | DT_NOCLIP,
        );
        _ = GdiFlush();
        _ = DeleteDC(context);
        let drawn = std::slice::from_raw_parts(bits.cast::<[u8; 4]>(), SIDE * SIDE);
        Ok(drawn.iter().map(|pixel| pixel[1]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_count_up_to_99_has_its_own_picture_on_a_round_ground() {
        let [one, eight, most, more, far_more] = [1, 8, 99, 100, 5_000].map(|n| pixels(n).unwrap());
        assert!(one != eight && most != more && more == far_more);
        let alpha = |x: usize, y: usize| one[(y * SIDE + x) * 4 + 3];
        assert_eq!([alpha(0, 0), alpha(SIDE / 2, SIDE / 2)], [0, 255]);
        assert!(icon(3).is_ok());
    }
}
