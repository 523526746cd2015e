//! Decodes an image and scales it down, unless it is too large.

use std::io::Cursor;

use image::{ImageDecoder, ImageFormat, ImageReader, ImageResult};

use crate::model::Picture;

/// The width and height that a picture is scaled down to fit.
const MAX_SIZE: [u32; 2] = [1_000, 520];

/// Whether a path names an image in a format that can be decoded.
pub(crate) fn is_image(path: &str) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

/// Returns the image's first frame, or a sentence that says why it is not shown.
pub(super) fn decode(bytes: &[u8]) -> Result<Picture, String> {
    try_decode(bytes).unwrap_or_else(|error| Err(format!("It cannot be decoded: {error}")))
}

fn try_decode(bytes: &[u8]) -> ImageResult<Result<Picture, String>> {
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > Picture::MAX_PIXELS {
        let limit = Picture::MAX_PIXELS / 1_000_000;
        return Ok(Err(format!("At {width} × {height} it has over {limit} million pixels")));
    }
    let orientation = decoder.orientation()?;
    let mut image = image::DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    let full_size = [image.width(), image.height()];
    let mut image = image.into_rgba8();
    let scale = (0..2)
        .map(|axis| f64::from(MAX_SIZE[axis]) / f64::from(full_size[axis]))
        .fold(1.0, f64::min);
    if scale < 1.0 {
        let [width, height] = full_size.map(|length| ((f64::from(length) * scale) as u32).max(1));
        image = image::imageops::thumbnail(&image, width, height);
    }
    Ok(Ok(Picture { full_size, size: image.dimensions().into(), rgba: image.into_raw() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        image::RgbImage::new(width, height).write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

    #[test]
    fn a_wide_image_is_scaled_and_a_huge_or_damaged_one_is_refused() {
        let picture = decode(&encoded(2_000, 10, ImageFormat::Png)).ok().unwrap();
        assert_eq!((picture.full_size, picture.size), ([2_000, 10], [1_000, 5]));

        let mut huge = encoded(1, 1, ImageFormat::Bmp);
        huge[18..26].copy_from_slice([9_000_u32; 2].map(u32::to_le_bytes).as_flattened());
        let refusal = decode(&huge).err().unwrap();
        assert_eq!(refusal, "At 9000 × 9000 it has over 40 million pixels");
        assert!(decode(b"\x89PNG\r\n\x1a\n").err().unwrap().starts_with("It cannot be decoded"));
    }
}
